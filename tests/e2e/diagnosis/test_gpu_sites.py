"""A GPU centre: two threads a core, GPUs that are bound to cores or shared out, and defaults for each GPU."""

import pytest

from diagnosis.actor import why
from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab

THREADS = "Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=64000"
SOCKETS = "Sockets=2 CoresPerSocket=8 RealMemory=128000"


def from_release(year, month):
    return pytest.mark.skipif(f"lab.slurm_release() < ({year}, {month})", reason="this Slurm has no such thing")


centre = Scene(
    twins=3,
    nodes=[
        lab.Node("c1", THREADS),
        lab.Node("c2", THREADS),
        lab.Node("g1", SOCKETS, 4, "a100", gpu_cores=("0-7", "8-15")),
        lab.Node("g2", SOCKETS, 4, "t4", shards=8),
    ],
    partitions=[
        "PartitionName=DEFAULT DefaultTime=60",
        "PartitionName=batch Nodes=c[1-2] Default=YES",
        "PartitionName=sockets Nodes=c[1-2] SelectTypeParameters=CR_Socket_Memory",
        "PartitionName=forced Nodes=c[1-2] OverSubscribe=FORCE:2",
        "PartitionName=gpu Nodes=g[1-2]",
        "PartitionName=shards Nodes=g2",
        "PartitionName=bundled Nodes=g[1-2] DefCpuPerGPU=6 DefMemPerGPU=40000",
    ],
    GresTypes="gpu,shard",
)


def moved(me, options, partition):
    """Slurm refuses at submission what no node can hold, but not a job that is moved there later."""
    job = me.submit(f"-H {options}")
    me.sh(f"{UPDATE}{job} {partition} && scontrol release {job}")
    return job


@centre
def test_a_core_counts_as_two_cpus(me):
    job = me.submit(f"-q {me.qos('MaxTRESPU=cpu=8')} -n 6 --hint=nomultithread")
    return Stuck(job, "never", says=("12 CPUs", "2 threads", "nomultithread"), unblock=f"{UPDATE}{job} QOS=normal")


@centre
def test_a_whole_core_doubles_the_memory(me):
    job = me.submit(f"-q {me.qos('MaxTRESPU=mem=3000')} --mem-per-cpu=2000")
    return Stuck(job, "never", says=("4000 MB", "2 threads"), unblock=f"{UPDATE}{job} QOS=normal")


@centre
def test_idle_threads_leave_a_node_too_small(me):
    job = moved(me, "-p gpu -c 12 --threads-per-core=1", "Partition=batch")
    return Stuck(job, "never", says=("2 threads",), unblock=f"{UPDATE}{job} Partition=gpu")


@centre
def test_a_partition_hands_out_whole_sockets(me):
    job = me.submit(f"-p sockets -q {me.qos('MaxTRESPU=cpu=4')}")
    return Stuck(job, "never", says=("8 CPUs", "whole socket"), unblock=f"{UPDATE}{job} Partition=batch")


@centre
def test_forced_sharing_hides_that_a_job_is_exclusive(me):
    job = me.submit(f"-p forced -q {me.qos('MaxTRES=cpu=8')} --exclusive")
    me.await_reason(job, "QOSMaxCpuPerJob")
    return Stuck(job, "never", says=("16 CPUs", "--exclusive"), unblock=f"{UPDATE}{job} QOS=normal")


@centre
def test_forced_sharing_hides_that_a_part_is_exclusive(me):
    qos = me.qos("MaxTRESPerNode=cpu=8")
    job = me.submit(f"-p gpu -q {qos} : -p forced -q {qos} --exclusive")
    me.await_reason(job, "PerNode")
    return Stuck(job, "never", says=("16 CPUs", "--exclusive"), unblock=f"{UPDATE}{job}+1 QOS=normal")


@centre
def test_tasks_per_gpu_pass_the_cap(me):
    qos = me.qos("MaxTRESPU=gres/gpu=2")
    job = me.submit(f"-p gpu -q {qos} -n 4 --ntasks-per-gpu=1")
    return Stuck(job, "never", says=("4 GPUs", "ntasks-per-gpu", "NumTasks=2"), unblock=f"{UPDATE}{job} QOS=normal")


@centre
def test_too_few_tasks_for_one_gpu_get_none(me):
    qos = me.qos("MaxTRESPU=gres/gpu=0")
    return Stuck(me.submit(f"-p gpu -q {qos} -n 2 --ntasks-per-gpu=4 -d afterany:{me.running('')}"), "scheduled")


@centre
def test_memory_that_was_asked_for_counts_beside_a_default_for_each_gpu(me):
    qos = me.qos("MaxTRESPerJob=mem=100000")
    job = me.submit(f"-p bundled -q {qos} --gres=gpu:1 --mem=70000 --begin=now+1hour")
    me.staff(f"modify qos {qos} set MaxTRESPerJob=mem=50000")
    return Stuck(job, "never", says=("70000 MB",), deferred=True, unblock=f"{UPDATE}{job} QOS=normal")


@centre
def test_a_model_of_gpu_has_a_cap_of_its_own(me):
    job = me.submit(f"-p gpu -q {me.qos('MaxTRESPU=gres/gpu:a100=1')} --gres=gpu:a100:2")
    return Stuck(job, "never", says=("2 a100 GPUs",), unblock=f"{UPDATE}{job} Gres=gpu:a100:1")


@centre
def test_the_cpus_that_come_with_gpus_pass_the_cap(me):
    job = me.submit(f"-p bundled -q {me.qos('MaxTRESPU=cpu=8')} --gres=gpu:2")
    return Stuck(job, "never", says=("12 CPUs", "DefCpuPerGPU"), unblock=f"{UPDATE}{job} QOS=normal")


@centre
def test_those_cpus_stay_with_a_job_that_is_moved_or_cut(me):
    account = me.account("MaxTRES=cpu=8")
    job = me.submit(f"-p bundled -A {account} --gres=gpu:2")
    return Stuck(job, "never", site="never_change = account", no_fix="Partition=gpu")


@centre
def test_the_memory_that_comes_with_gpus_fits_no_node(me):
    job = moved(me, "-p gpu --gres=gpu:4 -c 2", "Partition=bundled")
    return Stuck(job, "never", says=("40000 MB", "DefMemPerGPU"), unblock=f"{UPDATE}{job} Gres=gpu:3")


@centre
def test_one_cpu_a_task_turns_the_default_off(me):
    return Stuck(me.submit("-p bundled --gres=gpu:3 -c 1 --begin=now+1hour"), "scheduled", deferred=True)


@centre
def test_gpus_for_the_whole_job_may_span_nodes(me):
    return Stuck(me.submit("-p gpu --gpus=6 --begin=now+1hour"), "scheduled", deferred=True)


@centre
def test_a_number_of_tasks_is_no_range_of_nodes(me):
    job = me.submit(f"-q {me.qos('MaxTRES=cpu=16')} -n 8 --exclusive --begin=now+1hour")
    return Stuck(job, "scheduled", never_says=("range",), deferred=True)


@centre
def test_more_shards_than_one_gpu_has(me):
    job = me.submit("-p shards --gres=shard:3")
    return Stuck(job, "never", says=("3 GPU shards", "on one GPU"), unblock=f"{UPDATE}{job} Gres=shard:2")


@centre
def test_too_few_cpus_lie_beside_one_gpu(me):
    job = moved(me, "-p gpu --gres=gpu:1 -c 12 --gres-flags=enforce-binding", "ExcNodeList=g2")
    me.await_reason(job, "BadConstraints")
    return Stuck(job, "never", says=("enforce-binding",), unblock=f"{UPDATE}{job} ExcNodeList=")


@from_release(23, 2)
@centre
def test_a_partition_may_use_part_of_each_socket(me):
    job = moved(me, "-c 10", f"Partition={me.partition('Nodes=c[1-2] MaxCPUsPerSocket=4')}")
    return Stuck(job, "never", says=("only 8 CPUs of each node",), unblock=f"{UPDATE}{job} Partition=batch")


@pytest.mark.parametrize("parameters", ["CR_CPU_Memory", "CR_CPU", "CR_Core,CR_ONE_TASK_PER_CORE"])
def test_cpus_are_counted_as_slurm_hands_them_out(host, parameters):
    requests = ["-n 3", "-n 2 --hint=nomultithread", "-c 3"]
    partition = "PartitionName=batch Nodes=c1 Default=YES DefaultTime=60"
    with lab.Cluster([lab.Node("c1", THREADS)], [partition], SelectTypeParameters=parameters) as cluster:
        given = [cluster.field(cluster.running(options), "%C") for options in requests]
        cluster.qos("tiny", "MaxTRES=cpu=1")
        for options, cpus in zip(requests, given, strict=True):
            finding = why(cluster.submit(f"-q tiny {options}"), "ana")[0]["findings"][0]
            assert finding["facts"]["asked"] == f"{cpus} CPUs"
            assert ("2 threads" in finding["text"]) == parameters.startswith("CR_Core")


@from_release(25, 5)
def test_gpus_are_billed_on_top_of_the_largest_resource(host):
    partition = "PartitionName=gpu Nodes=g1 Default=YES TRESBillingWeights=CPU=1,Mem=1G,GRES/gpu=5"
    request = "-t 5 -c 4 --mem=3G --gres=gpu:2"
    with lab.Cluster([lab.Node("g1", SOCKETS, 4, "a100")], [partition], PriorityFlags="MAX_TRES_GRES") as cluster:
        assert "billing=14," in lab.sh(f"scontrol show job {cluster.running(request)}")
        cluster.qos("tiny", "MaxTRES=billing=13")
        assert why(cluster.submit(f"-q tiny {request}"), "ana")[0]["findings"][0]["facts"]["asked"].startswith("14 ")
