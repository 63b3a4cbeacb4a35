"""Nodes that look free and yet cannot take the job. Each case has a partition and nodes of its own."""

import pytest

from diagnosis.judge import UPDATE, Scene, Stuck, before_24_11
from harness import lab

FALSE_HOPE = ("room now", r"start soon\b", "too little memory")
SMALL = "CPUs=4 RealMemory=8000"
SOCKETS = "Sockets=2 CoresPerSocket=4 RealMemory=16000"
BOUND = "--gres-flags=enforce-binding"
TOPOLOGY = """\
SwitchName=s1 Nodes=n[1-2]
SwitchName=s2 Nodes=n[3-4]
SwitchName=top Switches=s[1-2]
SwitchName=far Nodes=far[1-2]
SwitchName=rest Nodes=bound,split,owned,capped,twice,mixed,willing,clock
"""


def take_what_does_not_show(cluster):
    requests = [
        "-p tree -w n2,n3 -N2 --exclusive -t 2-0",
        "-p islands -w far2 --exclusive",
        f"-p bound -c 4 --gres=gpu:1 {BOUND}",
        "-p split --gres=shard:1",
        "-p owned --exclusive=user",
        "-p capped -c 2",
        "-p twice -c 4 --mem=7000",
        "-p lax",
        "-p willing",
    ]
    jobs = [cluster.submit(options, "ben") for options in requests]
    lab.expect(lambda: all(map(cluster.started, jobs)), "the cluster did not fill")


busy = Scene(
    before=take_what_does_not_show,
    twins=2,
    nodes=[
        *(lab.Node(name, SMALL) for name in ("n1", "n2", "n3", "n4", "far1", "far2")),
        *(lab.Node(name, SMALL) for name in ("owned", "capped", "twice", "mixed", "willing", "forgotten")),
        lab.Node("bound", SOCKETS, 2, gpu_cores=("0-3",)),
        lab.Node("split", SOCKETS, 2, "t4", shards=4),
    ],
    partitions=[
        "PartitionName=DEFAULT DefaultTime=60 Hidden=YES",
        "PartitionName=tree Nodes=n[1-4] Default=YES",
        "PartitionName=islands Nodes=n1,far[1-2]",
        *(f"PartitionName={name} Nodes={name}" for name in ("bound", "split", "owned", "forgotten")),
        "PartitionName=capped Nodes=capped MaxCPUsPerNode=2",
        "PartitionName=twice Nodes=twice OverSubscribe=FORCE:2",
        "PartitionName=lax Nodes=mixed OverSubscribe=FORCE:2",
        "PartitionName=strict Nodes=mixed",
        "PartitionName=willing Nodes=willing OverSubscribe=YES:2",
    ],
    files={"topology.conf": TOPOLOGY},
    TopologyPlugin="topology/tree",
    GresTypes="gpu,shard",
    **lab.NO_ACCOUNTING,
)


def waiting(job, *says):
    return Stuck(job, "waiting", says=says, never_says=(*FALSE_HOPE, r"\bben\b"))


@busy
def test_it_holds_out_for_one_switch(me):
    return waiting(me.submit("-N2 --switches=1"), "--switches=1", "more than 1 of them", "up to 5 minutes")


@busy
def test_the_free_nodes_are_not_neighbours(me):
    return waiting(me.submit("-N2 --contiguous"), "--contiguous", "longest row of them is 1")


@busy
def test_the_free_nodes_have_no_common_switch(me):
    return waiting(me.submit("-p islands -N2"), "no common switch has more than 1")


@busy
def test_no_island_is_large_enough(me):
    job = me.submit("-H -N3")
    me.sh(f"{UPDATE}{job} Partition=islands && scontrol release {job}")
    return Stuck(job, "never", says=("at most 2 lie under a common switch",), unblock=f"{UPDATE}{job} NumNodes=2-2")


@before_24_11
@busy
def test_its_node_is_on_no_switch(me):
    job = me.submit("-H")
    me.sh(f"{UPDATE}{job} Partition=forgotten && scontrol release {job}")
    me.await_reason(job, "BadConstraints")
    return Stuck(job, "never", says=("none is listed under any switch", "topology.conf"))


@busy
def test_no_row_is_long_enough(me):
    job = me.submit("-H -N3 --contiguous")
    me.sh(f"{UPDATE}{job} ExcNodeList=n2 && scontrol release {job}")
    return Stuck(job, "never", says=("at most 2 lie in one row",), unblock=f"{UPDATE}{job} Contiguous=no")


@busy
def test_the_cores_beside_the_gpus_are_taken(me):
    return waiting(me.submit(f"-p bound --gres=gpu:1 {BOUND}"), "same socket")


@busy
def test_a_shard_keeps_its_gpu_from_being_handed_out(me):
    return waiting(me.submit("-p split --gres=gpu:2"), "hold parts of them")


@busy
def test_another_user_keeps_the_node(me):
    return waiting(me.submit("-p owned"), "keep a node to one user")


@busy
def test_the_partition_has_used_its_part_of_the_node(me):
    return waiting(me.submit("-p capped"), "only 2 CPUs of each node")


@busy
def test_shared_cpus_do_not_bring_memory(me):
    return Stuck(me.submit("-p twice --mem=2000"), "waiting", says=("up to 2 jobs", "Too little memory"))


@busy
def test_it_cannot_join_jobs_that_share_cpus(me):
    return waiting(me.submit("-p strict"), "OverSubscribe")


@busy
def test_it_cannot_share_cpus_beside_a_job_that_does_not(me):
    return waiting(me.submit("-p willing --oversubscribe"), "OverSubscribe")


@busy
def test_the_deadline_may_pass_first(me):
    return waiting(me.submit("-N3 -t 60 --deadline=now+3hours"), "deadline", "Slurm cancels it")


@busy
def test_it_begins_too_late_for_its_deadline(me):
    job = me.submit("-H -t 60 --deadline=now+3hours")
    me.sh(f"{UPDATE}{job} StartTime=now+150minutes && scontrol release {job}")
    fix = f"{UPDATE}{job} TimeLimit=20"
    return Stuck(job, "never", says=("deadline", "TimeLimit=0:2"), unblock=fix, unreachable=True)


def reserve(me, terms):
    name = f"for-{me.user}"
    lab.sh(f"scontrol create reservation Reservation={name} StartTime=now Duration=600 Flags=OVERLAP {terms}")
    return name


reserved = Scene(twins=3)


@reserved
def test_the_reservation_is_in_another_partition(me):
    name = reserve(me, f"Nodes=m1 PartitionName=bigmem Users={me.user}")
    job = me.submit(f"-p bigmem --reservation={name} -H")
    me.sh(f"{UPDATE}{job} Partition=batch && scontrol release {job}")
    return Stuck(job, "never", says=("nodes are in partition bigmem",), unblock=f"{UPDATE}{job} Partition=bigmem")


@pytest.mark.skipif("lab.slurm_release() < (25, 11)", reason="this Slurm has no such reservations")
@reserved
def test_the_reservation_is_for_another_qos(me):
    qos = me.qos()
    job = me.submit(f"-H -q {qos} -p bigmem --reservation={reserve(me, f'Nodes=m1 QOS={qos}')}")
    me.sh(f"{UPDATE}{job} QOS=normal && scontrol release {job}")
    return Stuck(job, "never", says=("not open to QOS normal", qos), unblock=f"{UPDATE}{job} QOS={qos}")


@reserved
def test_its_failed_parent_has_been_requeued(me):
    parent = me.cluster.submit("--requeue", me.user, '[ -n "$SLURM_RESTART_COUNT" ]')
    job = me.submit(f"-d afterok:{parent}")
    me.await_reason(job, "DependencyNeverSatisfied")
    lab.expect(lambda: me.cluster.field(parent, "%T") == "FAILED", "the parent did not end")
    me.sh(f"scontrol requeue {parent}")
    me.await_reason(parent, "BeginTime")
    me.sh(f"{UPDATE}{parent} StartTime=now")
    lab.expect(lambda: me.cluster.field(parent, "%T") == "COMPLETED", "the parent did not run again")
    fix = f"Dependency=afterok:{parent}"
    return Stuck(job, "never", says=("since been requeued",), unblock=f"{UPDATE}{job} {fix}", first_fix=fix)
