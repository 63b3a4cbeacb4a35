"""The everyday wait, and jobs that look stuck on a busy cluster but are not."""

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab


def fill(cluster, *requests):
    jobs = [cluster.submit(f"{options} -J secret-thesis", "ben") for options in requests]
    lab.expect(lambda: all(map(cluster.started, jobs)), "the cluster did not fill")


def fill_batch(cluster):
    fill(cluster, "-N4 --exclusive")


def fill_all(cluster):
    fill(cluster, "-N4 --exclusive", "-p bigmem --exclusive", "-p gpu -N2 --exclusive")


def queue_seven(cluster):
    fill_all(cluster)
    for _ in range(7):
        cluster.submit("-N4 --exclusive -J secret-thesis", "ben", "true")
    for _ in range(4):  # not ahead: held, or for other nodes
        cluster.submit("-H", "cho"), cluster.submit("-p bigmem", "cho", "true")


def take_one_thing_each(cluster):
    fill(cluster, "-N4 --mem 63000", "-p gpu -N2 --gres gpu:4", "-p bigmem --exclusive -L matlab:2")


OTHERS = ("secret-thesis", r"\bben\b")
full = Scene(before=fill_all, twins=2)
short = Scene(before=take_one_thing_each, twins=1, **lab.NO_ACCOUNTING)
batch_full = Scene(before=fill_batch, twins=2, **lab.NO_ACCOUNTING)


@full
def test_cluster_full(me):
    return Stuck(me.submit("-N2"), "waiting", never_says=OTHERS)


@full
def test_time_min_fits(me):
    return Stuck(me.submit("-t 3-0 --time-min 1-0"), "waiting")


@full
def test_one_of_its_partitions_will_do(me):
    return Stuck(me.submit("-p batch,long -t 3-0"), "waiting")


@full
def test_one_of_its_partitions_is_down(me):
    return Stuck(me.submit(f"-p {me.partition('State=DOWN')},batch"), "waiting")


@full
def test_qos_lifts_the_partitions_time_limit(me):
    return Stuck(me.submit(f"-q {me.qos('Flags=PartitionTimeLimit')} -t 3-0"), "waiting")


@full
def test_draining_partition_still_starts_jobs(me):
    partition = me.partition()
    job = me.submit(f"-p {partition}")
    lab.sh(f"scontrol update PartitionName={partition} State=DRAIN")
    return Stuck(job, "waiting")


@full
def test_memory_cap_only_adds_cpus(me):
    return Stuck(me.submit(f"-p {me.partition('MaxMemPerCPU=2000')} --mem-per-cpu 8000"), "waiting")


@full
def test_staff_exempted_it(me):
    job = me.submit("-t 60")
    lab.sh(f"{UPDATE}{job} TimeLimit=3-0")
    return Stuck(job, "waiting", says=("allows only 2 days", "exempted"), never_says=("Nothing is wrong",))


@full
def test_heterogeneous_job_waits(me):
    return Stuck(me.submit("-n2 : -p gpu --gres gpu:1"), "waiting")


@full
def test_limit_hidden_behind_priority(me):
    qos = me.qos("MaxTRESPerJob=cpu=4")
    job = me.submit(f"-q {qos} -n8 --nice=1000")
    return Stuck(job, "never", says=(qos,), unblock=f"{UPDATE}{job} QOS=normal")


@Scene(before=queue_seven, twins=1, **lab.NO_ACCOUNTING)
def test_others_are_ahead(me):
    return Stuck(me.submit("-N4 --exclusive"), "waiting", says=(r"\b(7|8th)\b",), never_says=OTHERS)


def queue_for_single_nodes(cluster):
    fill_all(cluster)
    for options in ("-w c1", "-w c2", "-w c2", "-x c1", "-n2 : -n2"):
        cluster.submit(options, "ben", "true")


@Scene(before=queue_for_single_nodes, twins=1, **lab.NO_ACCOUNTING)
def test_only_jobs_for_its_own_node_are_ahead(me):
    return Stuck(me.submit("-w c1"), "waiting", says=("2 jobs are ahead",))


def run_three_and_lose_five(cluster):
    fill(cluster, *["-N1 --exclusive"] * 2, "-N2 --exclusive", "-p bigmem --exclusive")
    lab.sh(f"scancel {' '.join(cluster.submit() for _ in range(4))}")
    assert lab.attempt("sbatch --mem 1T --wrap true", "ana").returncode != 0


@Scene(before=run_three_and_lose_five, twins=1, **lab.NO_ACCOUNTING)
def test_typical_wait_is_of_jobs_that_ran(me):
    return Stuck(me.submit(), "waiting", says=(r"\b3 jobs that recently started",))


@Scene(before=fill_all, twins=1, PriorityWeightQOS=100000)
def test_weak_priority_factor_is_named(me):
    me.stranger.submit(f"-N4 --exclusive -q {me.stranger.qos('Priority=100')}")
    return Stuck(me.submit("-N4 --exclusive"), "waiting", says=("QOS|quality of service",))


@short
def test_memory_is_short(me):
    return Stuck(me.submit("-N2 --mem 8000"), "waiting", says=("memory",), never_says=OTHERS)


@short
def test_gpus_are_short(me):
    return Stuck(me.submit("-p gpu --gres gpu:a100:1"), "waiting", says=("GPU", "a100"), never_says=OTHERS)


@short
def test_gpus_in_use_are_counted(me):
    job = me.submit("-p gpu --gres gpu:1")
    return Stuck(job, "waiting", says=("8 of 8", "4/4 a100", "4/4 t4"), never_says=("start soon", "room now"))


@short
def test_licences_in_use(me):
    return Stuck(me.submit("-p gpu -L matlab:1"), "waiting", says=("matlab",), never_says=OTHERS)


@Scene(before=lambda cluster: fill(cluster, "-w c[1-2] --exclusive"), twins=2, **lab.NO_ACCOUNTING)
def test_another_partition_is_idle(me):
    job = me.submit(f"-p {me.partition('Nodes=c1')} -c 4")
    return Stuck(job, "waiting", sooner=f"{UPDATE}{job} Partition=batch", first_fix="Partition=(batch|long),")


@batch_full
def test_idle_gpu_and_big_memory_nodes_are_left_to_others(me):
    return Stuck(me.submit("-c 8"), "waiting", no_fix="Partition=")


@batch_full
def test_idle_partition_does_not_fit(me):
    return Stuck(me.submit("-C intel"), "waiting", never_says=("Partition=",))
