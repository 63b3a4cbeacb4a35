"""A cluster that does not hand out memory, and whose nodes hold no round number of tasks."""

from diagnosis.judge import UPDATE, Scene, Stuck, before_24_11
from harness import lab

small = Scene(
    twins=3,
    before=lambda cluster: lab.sh("scontrol update NodeName=big State=DRAIN Reason=fan"),
    nodes=[
        lab.Node("four", "CPUs=4 RealMemory=8000"),
        lab.Node("five", "CPUs=5 RealMemory=8000"),
        lab.Node("six", "CPUs=6 RealMemory=8000"),
        lab.Node("big", "CPUs=32 RealMemory=8000"),
    ],
    partitions=[
        "PartitionName=batch Nodes=four,five,six,big Default=YES DefaultTime=60",
        "PartitionName=pair Nodes=four,five DefaultTime=60",
        "PartitionName=brief Nodes=four,five,six,big MaxTime=60 DefaultTime=60",
    ],
    SelectTypeParameters="CR_Core",
)


@before_24_11
@small
def test_slurm_may_hand_out_fewer_cpus_than_asked(me):
    """Of the nine CPUs, the three tasks get seven."""
    job = me.submit(f"-p pair -n 3 -c 3 --begin now+1hour -q {me.qos('MaxTRESPerJob=cpu=8')}")
    return Stuck(job, "scheduled", says=("9 CPUs", "fewer CPUs than it asks for"), deferred=True)


@small
def test_but_not_once_slurm_has_refused_it(me):
    job = me.submit(f"-p brief -n 3 -c 3 -x four -q {me.qos('MaxTRESMinsPerJob=cpu=480')}")
    me.await_reason(job, "MinutesPerJob")
    return Stuck(job, "never", says=("540 CPU-minutes", "TimeLimit="), unblock=f"{UPDATE}{job} TimeLimit=30")


@small
def test_but_not_a_whole_task_fewer(me):
    job = me.submit(f"-H -n 3 -c 3 -q {me.qos('MaxTRESPerJob=cpu=6')}")
    return Stuck(job, "never", says=("9 CPUs",), unblock=f"{UPDATE}{job} QOS=normal && scontrol release {job}")


@small
def test_no_job_meets_a_minimum_of_memory(me):
    job = me.submit_before_staff(f"--mem 4000 -q {(qos := me.qos())}", f"modify qos {qos} set MinTRES=mem=2000")
    return Stuck(job, "never", says=("does not hand out memory",), unblock=f"{UPDATE}{job} QOS=normal")


@small
def test_parts_are_not_moved_where_they_need_a_node_out_of_service(me):
    job = me.submit("-p brief -t 120 -n 10 : -p brief -t 120 -n 7")
    return Stuck(job, "never", never_says=("Partition=batch",))
