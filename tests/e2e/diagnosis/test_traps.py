"""Jobs on which the obvious verdict, or the obvious command, is wrong."""

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab

traps = Scene()


@traps
def test_failed_task_of_an_array_that_still_runs(me):
    script = f"[ $SLURM_ARRAY_TASK_ID = 1 ] && exit 1; exec flock --shared {me.cluster.run}/finish true"
    array = me.cluster.submit("-a 1-2", me.user, script)
    lab.expect(lambda: set(me.cluster.field(array, "%T").split()) == {"RUNNING", "FAILED"}, "no task failed")
    job = me.submit(f"-d afterok:{array}")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} Dependency=afterany:{array}", keeps_waiting=True)


@traps
def test_stepped_array_with_a_task_gone(me):
    job = me.submit("-a 1-7:2 -t 3-0")
    me.sh(f"{UPDATE}{job}_1 Comment=split && scancel {job}_1")
    return Stuck(job, "never", unblock=f"{UPDATE}'{job}_[3,5,7]' Partition=long", first_fix="3,5,7")


@traps
def test_group_shut_out_behind_a_hold(me):
    job, _ = me.submit_before("-H", "AllowGroups=root")
    return Stuck(job, "never", says=("root",), unblock=f"{UPDATE}{job} Partition=batch && scontrol release {job}")


@traps
def test_one_part_over_a_limit_whatever_the_reason(me):
    qos = me.qos("MaxTRESPerJob=cpu=2")
    job = me.submit(f"-q {qos} -c4 : -q {qos} -n1")
    return Stuck(job, "never", says=(qos,), unblock=f"{UPDATE}{job}+0 QOS=normal")


@traps
def test_per_node_limit_on_an_idle_cluster(me):
    qos = me.qos("MaxTRESPerNode=cpu=4")
    job = me.submit(f"-q {qos} -n8")
    me.await_reason(job, "PerNode")
    return Stuck(job, "never", says=(qos, r"\b4\b"), unblock=f"{UPDATE}{job} QOS=normal")
