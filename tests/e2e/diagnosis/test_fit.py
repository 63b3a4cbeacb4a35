"""Whether any nodes fit the job: no such node, out of service, or only busy."""

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab


def take_nodes_out(_cluster):
    lab.sh("scontrol update NodeName=c2 State=DRAIN Reason=fan && scontrol update NodeName=g2 State=DOWN Reason=psu")


idle = Scene()
outage = Scene(before=take_nodes_out, **lab.NO_ACCOUNTING)


@idle
def test_more_nodes_than_exist(me):
    job, _ = me.submit_before("-N5", "Nodes=c[1-4]")
    return Stuck(job, "never", says=(r"\b4\b", r"\b5\b"), unblock=f"{UPDATE}{job} NumNodes=4")


@idle
def test_more_cpus_than_exist(me):
    job, _ = me.submit_before("-n100", "Nodes=c[1-4]")
    return Stuck(job, "never", says=(r"\b64\b", r"\b100\b"))


@idle
def test_task_larger_than_any_node(me):
    job, _ = me.submit_before("-c 24", "Nodes=c[1-4]")
    says = (r"\b24\b", r"\b16\b")
    return Stuck(job, "never", says, unblock=f"{UPDATE}{job} Partition=bigmem", first_fix="bigmem")


@idle
def test_more_memory_than_any_node(me):
    job, _ = me.submit_before("--mem 200G", "Nodes=c[1-4]")
    says = ("200 ?G", "memory")
    return Stuck(job, "never", says, unblock=f"{UPDATE}{job} Partition=bigmem", first_fix="bigmem")


@idle
def test_memory_per_cpu_adds_up(me):
    job, _ = me.submit_before("-c 10 --mem-per-cpu 10G", "Nodes=c[1-4]")
    return Stuck(job, "never", ("memory",), never_says=("Partition=gpu",), unblock=f"{UPDATE}{job} Partition=bigmem")


@idle
def test_no_gpus_in_the_partition(me):
    job, _ = me.submit_before("--gres gpu:1", "Nodes=c[1-4]")
    return Stuck(job, "never", says=("GPU",), unblock=f"{UPDATE}{job} Partition=gpu", first_fix="Partition=gpu")


@idle
def test_gpu_model_is_elsewhere(me):
    job, _ = me.submit_before("--gpus a100:2", "Nodes=g2")
    return Stuck(job, "never", says=("a100",), unblock=f"{UPDATE}{job} Partition=gpu", first_fix="Partition=gpu")


@idle
def test_gpus_per_task_add_up(me):
    job, _ = me.submit_before("-n3 --gpus-per-task 2", "Nodes=g1")
    return Stuck(job, "never", says=("GPU",), unblock=f"{UPDATE}{job} Partition=gpu")


@idle
def test_feature_is_elsewhere(me):
    job, _ = me.submit_before("-C amd", "Nodes=c[1-4]")
    return Stuck(job, "never", says=("amd",), unblock=f"{UPDATE}{job} Partition=bigmem", first_fix="bigmem")


@idle
def test_each_requirement_is_met_but_not_together(me):
    """Slurm holds the job as BadConstraints, and the owner's `scontrol release` is denied."""
    job, _ = me.submit_before("-C 'intel|amd' --mem 100G", "Nodes=c[1-4],g[1-2]")
    me.await_reason(job, "BadConstraints")
    says = ("intel", "memory", r"\b4\b", r"\b2\b")
    return Stuck(job, "never", says, never_says=("scontrol release",), unblock=f"{UPDATE}{job} Partition=bigmem")


@idle
def test_excluded_nodes_leave_too_few(me):
    job, _ = me.submit_before("-N3 -x c[1-2]", "Nodes=c[1-4]")
    return Stuck(job, "never", says=("exclu",), unblock=f"{UPDATE}{job} ExcNodeList=")


@idle
def test_named_node_left_the_partition(me):
    job, _ = me.submit_before("-w m1", "Nodes=c[1-4]")
    return Stuck(job, "never", says=("m1",), unblock=f"{UPDATE}{job} Partition=bigmem")


@idle
def test_partition_caps_cpus_on_a_node(me):
    job, _ = me.submit_before("-c 12", "Nodes=c[1-4] MaxCPUsPerNode=8")
    return Stuck(job, "never", says=(r"\b12\b", r"\b8\b"), unblock=f"{UPDATE}{job} Partition=batch")


@outage
def test_named_node_drained(me):
    job = me.submit("-w c2")
    return Stuck(job, "blocked", says=("c2", "fan"), unblock=f"{UPDATE}{job} ReqNodeList=")


@outage
def test_needs_every_node_and_one_is_drained(me):
    return Stuck(me.submit("-N4"), "blocked", says=("c2",), never_says=("g2",))


@outage
def test_only_node_of_that_gpu_model_is_down(me):
    return Stuck(me.submit("-p gpu --gres gpu:t4:1"), "blocked", says=("g2",), never_says=("c2",))


@outage
def test_drained_node_and_too_long(me):
    job = me.submit("-w c2 -t 3-0")
    return Stuck(job, "never", says=("c2", "batch"), unblock=f"{UPDATE}{job} ReqNodeList= TimeLimit=2-0")


@outage
def test_named_node_is_only_busy(me):
    """Slurm lists the drained node as unavailable, though the job does not need it."""
    me.stranger.running("-w c1 -c 4")
    return Stuck(me.submit("-w c1 --exclusive"), "waiting", never_says=("fan",))
