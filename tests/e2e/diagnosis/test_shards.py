"""GPU shards on whole nodes, which Slurm accepts but can hand out only where a node has one GPU."""

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab

SHAPE = "CPUs=8 RealMemory=16000"
sharded = Scene(
    before=lambda cluster: cluster.running("-p single --exclusive"),
    twins=3,
    nodes=[lab.Node("g1", SHAPE, 4, "a100", shards=16), lab.Node("g2", SHAPE, 1, "t4", shards=4)],
    partitions=[
        "PartitionName=DEFAULT DefaultTime=60",
        "PartitionName=gpu Nodes=g1 Default=YES",
        "PartitionName=whole Nodes=g1 OverSubscribe=EXCLUSIVE",
        "PartitionName=single Nodes=g2",
    ],
    GresTypes="gpu,shard",
    **lab.NO_ACCOUNTING,
)


@sharded
def test_shards_with_exclusive(me):
    return Stuck(me.submit("--gres=shard:1 --exclusive"), "never", says=("--exclusive",))


@sharded
def test_shards_in_a_partition_of_whole_nodes(me):
    job = me.submit("-p whole --gres=shard:1")
    return Stuck(job, "never", says=("whole nodes",), unblock=f"{UPDATE}{job} Partition=single")


@sharded
def test_shards_of_a_whole_node_with_one_gpu(me):
    return Stuck(me.submit("-p single --gres=shard:1 --exclusive"), "waiting")
