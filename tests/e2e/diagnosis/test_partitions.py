"""A partition's limits, state and access, and lists of partitions."""

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab

idle = Scene()


@idle
def test_time_over_partition(me):
    job = me.submit("-t 3-0")
    says = ("batch", "3 days", "2 days", "14 days")
    return Stuck(job, "never", says, unblock=f"{UPDATE}{job} Partition=long", first_fix="Partition=long")


@idle
def test_time_zero_means_unlimited(me):
    job = me.submit("-t 0")
    return Stuck(job, "never", says=("unlimited|no time limit",), unblock=f"{UPDATE}{job} TimeLimit=2-0")


@idle
def test_time_over_every_partition(me):
    job = me.submit("-t 20-0")
    return Stuck(job, "never", says=("20 days",), unblock=f"{UPDATE}{job} TimeLimit=2-0", first_fix="TimeLimit")


@idle
def test_time_min_too_long_as_well(me):
    job, partition = me.submit_before("-t 25-0 --time-min 20-0", "Nodes=c[1-4] MaxTime=1-0")
    return Stuck(job, "never", says=(partition,), unblock=f"{UPDATE}{job} TimeMin=1-0 TimeLimit=1-0")


@idle
def test_long_partition_has_too_few_nodes(me):
    job = me.submit("-N3 -t 3-0")
    return Stuck(job, "never", says=("batch",), unblock=f"{UPDATE}{job} TimeLimit=2-0")


@idle
def test_array_too_long(me):
    job = me.submit("-a 1-3 -t 3-0")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} Partition=long", first_fix="Partition=long")


@idle
def test_one_heterogeneous_part_too_long(me):
    job = me.submit("-t 10 -n1 : -t 3-0 -n1")
    return Stuck(job, "never", says=("batch",), unblock=f"{UPDATE}{job}+1 Partition=long")


@idle
def test_too_long_for_both_partitions(me):
    job = me.submit("-p batch,bigmem -t 3-0")
    return Stuck(job, "never", says=("batch|bigmem",), unblock=f"{UPDATE}{job} Partition=long")


@idle
def test_more_nodes_than_allowed(me):
    job = me.submit(f"-p {me.partition('MaxNodes=2')} -N3")
    return Stuck(job, "never", says=(r"\b2\b", r"\b3\b"), unblock=f"{UPDATE}{job} Partition=batch")


@idle
def test_range_of_nodes_ends_over_the_limit(me):
    job = me.submit(f"-p {me.partition('MaxNodes=2')} -N1-4")
    return Stuck(job, "never", says=(r"\b2\b", r"\b4\b"), unblock=f"{UPDATE}{job} NumNodes=1-2")


@idle
def test_fewer_nodes_than_required(me):
    job = me.submit(f"-p {me.partition('MinNodes=2')} -N1")
    return Stuck(job, "never", says=(r"\b2\b",), unblock=f"{UPDATE}{job} Partition=batch")


@idle
def test_memory_over_partition_cap(me):
    job = me.submit(f"-p {me.partition('MaxMemPerNode=32000')} --mem 48000")
    return Stuck(job, "never", says=("memory",), unblock=f"{UPDATE}{job} Partition=long")


@idle
def test_partition_down(me):
    partition = me.partition("Nodes=g[1-2] State=DOWN")
    job = me.submit(f"-p {partition} --gres gpu:1")
    return Stuck(job, "blocked", says=(partition,), unblock=f"{UPDATE}{job} Partition=gpu")


@idle
def test_partition_inactive(me):
    partition = me.partition("State=DOWN")
    job = me.submit(f"-p {partition}")
    lab.sh(f"scontrol update PartitionName={partition} State=INACTIVE")
    return Stuck(job, "blocked", says=(partition,), unblock=f"{UPDATE}{job} Partition=batch")


@idle
def test_down_and_too_long(me):
    job = me.submit(f"-p {me.partition('State=DOWN MaxTime=60')} -t 120")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} Partition=batch")


@idle
def test_account_shut_out(me):
    job, partition = me.submit_before("", "DenyAccounts=astro")
    return Stuck(job, "never", says=(partition, "astro"), unblock=f"{UPDATE}{job} Partition=batch")


@idle
def test_qos_shut_out(me):
    qos = me.qos()
    job, partition = me.submit_before(f"-q {qos}", "AllowQos=normal")
    return Stuck(job, "never", says=(partition, qos), unblock=f"{UPDATE}{job} QOS=normal")


@idle
def test_partition_needs_a_reservation(me):
    job, partition = me.submit_before("", "ReqResv=YES")
    return Stuck(job, "never", says=(partition, "reservation"), unblock=f"{UPDATE}{job} Partition=batch")


@idle
def test_closed_partitions_are_not_suggested(me):
    others = me.stranger.partition("MaxTime=30-0")
    draining = me.partition("MaxTime=30-0 State=DRAIN")
    job = me.submit("-t 20-0")
    return Stuck(job, "never", never_says=(others, draining), unblock=f"{UPDATE}{job} TimeLimit=2-0")


@Scene(**lab.NO_ACCOUNTING)
def test_no_accounting(me):
    job = me.submit("-t 3-0")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} Partition=long", first_fix="Partition=long")


@Scene(
    partitions=[*lab.PARTITIONS[:1], "PartitionName=scavenger Nodes=c[1-4] PriorityTier=0 PreemptMode=CANCEL"],
    PreemptType="preempt/partition_prio",
    PreemptMode="CANCEL",
    **lab.NO_ACCOUNTING,
)
def test_preemptible_partition_is_not_suggested(me):
    job = me.submit("-t 3-0")
    return Stuck(job, "never", never_says=("scavenger",), unblock=f"{UPDATE}{job} TimeLimit=2-0")
