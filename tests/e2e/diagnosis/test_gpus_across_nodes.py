"""Jobs whose GPUs are counted for the whole job or for each task, and take several nodes."""

import pytest

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab

SHAPE = "Sockets=2 CoresPerSocket=4 RealMemory=32000"
LATER = "--begin=now+1hour"
before_23_02 = pytest.mark.skipif("lab.slurm_release() >= (23, 2)", reason="this Slurm no longer does so")

idle = Scene(
    twins=3,
    nodes=[
        *(lab.Node(f"g{number}", SHAPE, 4, "a100", gpu_cores=("0-3",)) for number in (1, 2, 3, 4)),
        *(lab.Node(f"wide{number}", "CPUs=16 RealMemory=32000", 6, "a100") for number in (1, 2)),
    ],
    partitions=[
        "PartitionName=DEFAULT DefaultTime=60",
        "PartitionName=gpu Nodes=g[1-4] Default=YES",
        "PartitionName=gap Nodes=g[1-2],g4",
        "PartitionName=wide Nodes=wide[1-2] Hidden=YES",
    ],
    **lab.NO_ACCOUNTING,
)


def moved(me, options, partition):
    job = me.submit(f"-H -p wide {options}")
    me.sh(f"{UPDATE}{job} Partition={partition} && scontrol release {job}")
    return job


@before_23_02
@idle
def test_binding_leaves_it_both_sockets_of_a_node_with_too_few_gpus(me):
    return Stuck(me.submit(f"-c 8 --gpus=6 --gres-flags=enforce-binding {LATER}"), "scheduled", deferred=True)


@idle
def test_a_range_of_nodes_need_not_lie_in_one_row(me):
    return Stuck(me.submit(f"-p gap -N 3-5 --contiguous --gpus=6 {LATER}"), "scheduled", deferred=True)


@before_23_02
@idle
def test_each_node_must_have_cpus_for_all_tasks_per_gpu(me):
    job = moved(me, "-n 12 --ntasks-per-gpu=1", "gpu")
    fix = "NumNodes=3-3"
    return Stuck(job, "never", says=("CPUs for 12 tasks",), unblock=f"{UPDATE}{job} {fix}", first_fix=fix)


@before_23_02
@idle
def test_tasks_per_gpu_that_no_number_of_nodes_divides(me):
    job = moved(me, "-n 11 --ntasks-per-gpu=1", "gpu")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} NumTasks=8 NumCPUs=8 TresPerJob=gres:gpu:8")


@pytest.mark.skipif("lab.slurm_release() == (24, 11)", reason="this Slurm shows 2-2 nodes, so qbot offers no move")
@idle
def test_cpus_are_of_no_use_without_the_gpus_of_their_tasks(me):
    job = moved(me, "-n 12 --gpus-per-task=1", me.partition("Nodes=g[1-2]"))
    says = ("12 CPUs and 12 GPUs", "8 CPUs in all", "Each task needs 1 GPU")
    return Stuck(job, "never", says=says, unblock=f"{UPDATE}{job} Partition=gpu")
