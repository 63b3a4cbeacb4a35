"""Jobs on which the obvious verdict, or the obvious command, is wrong."""

from diagnosis.judge import UPDATE, Scene, Stuck, before_24_11
from harness import lab, scheduler


def drain_one_and_fill_another(cluster):
    lab.sh("scontrol update NodeName=c4 State=DRAIN Reason=fan")
    cluster.running("-p bigmem --exclusive")


traps = Scene()
odd = Scene(
    twins=3,
    nodes=[
        *lab.NODES,
        lab.Node("t1", "Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=64000"),
        lab.Node("t2", "Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=64000", 2, "t4"),
    ],
    partitions=[
        *lab.PARTITIONS,
        "PartitionName=bare Nodes=c[1-4] MaxTime=240",
        "PartitionName=mixed Nodes=c1,t1 DefaultTime=60",
        "PartitionName=pairs Nodes=c1,t1,t2 DefaultTime=60",
        "PartitionName=assorted Nodes=c1,t1,t2,m1 DefaultTime=60",
        "PartitionName=threaded Nodes=t2 DefaultTime=60",
        "PartitionName=uneven Nodes=t1,m1 DefaultTime=60",
        "PartitionName=staff Nodes=c[1-4] AllowGroups=root",
    ],
)
strict = Scene(
    twins=3,
    before=drain_one_and_fill_another,
    partitions=[
        *lab.PARTITIONS,
        "PartitionName=bare Nodes=c[1-3]",
        "PartitionName=brief Nodes=m1 MaxTime=240",
        "PartitionName=endless Nodes=m1 DefaultTime=60",
        "PartitionName=both Nodes=g1,m1 DefaultTime=60",
    ],
    EnforcePartLimits="ANY",
)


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
    qos = me.qos("MaxTRESPerJob=cpu=8")
    job = me.submit(f"-H -q {qos} -c4 : -q {qos} -n1")
    me.staff(f"modify qos {qos} set MaxTRESPerJob=cpu=2")
    me.sh(f"scontrol release {job}")
    return Stuck(job, "never", says=(qos,), unblock=f"{UPDATE}{job}+0 QOS=normal")


@traps
def test_per_node_limit_on_an_idle_cluster(me):
    qos = me.qos("MaxTRESPerNode=cpu=4")
    job = me.submit(f"-q {qos} -n8")
    me.await_reason(job, "PerNode")
    return Stuck(job, "never", says=(qos, r"\b4\b"), unblock=f"{UPDATE}{job} QOS=normal")


@odd
def test_slurm_loses_the_count_of_nodes(me):
    """Slurm 22.05 does that if the first partition of the list is closed to the owner's groups."""
    job = me.submit("-p staff,batch -n 3 -t 60 -H")
    says = ("fault of Slurm",) if lab.slurm_release() == (22, 5) else ()
    return Stuck(job, "never", says=says, unblock=f"{UPDATE}{job} Partition=batch NumNodes=1 && scontrol release {job}")


@odd
def test_no_time_counts_as_endless(me):
    job = me.submit_before_staff(
        f"-p bare -q {(qos := me.qos())}", f"modify qos {qos} set MaxTRESMinsPerJob=cpu=1000"
    )
    me.await_reason(job, "MinutesPerJob")
    return Stuck(job, "never", says=("without --time",), unblock=f"{UPDATE}{job} TimeLimit=240", first_fix="4:00:00")


@odd
def test_fix_gives_a_time_to_a_job_without_one(me):
    job = me.submit(f"-H -p bare -q {(qos := me.qos())}")
    me.staff(f"modify qos {qos} set MaxTRESMinsPerJob=cpu=1000")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} TimeLimit=240 && scontrol release {job}", first_fix="TimeLimit")


@odd
def test_one_of_its_nodes_rounds_up_to_a_core(me):
    job = me.submit(f"-p mixed -N 2 -q {me.qos('MaxTRESPerJob=cpu=2')}")
    return Stuck(job, "never", says=("3 CPUs",), unblock=f"{UPDATE}{job} QOS=normal")


@odd
def test_no_node_serves_both_counted_features(me):
    job, _ = me.submit_before("-H -C '[intel*1&amd*1]'", "MaxNodes=1")
    return Stuck(job, "never", says=("intel",), never_says=("Partition=batch",))


@odd
def test_cpus_for_memory_round_up_for_each_task(me):
    """60000 MB takes 15 CPUs there, which for 10 tasks is 2 each, and no node has 20."""
    job, _ = me.submit_before("-H -N 1 --ntasks-per-node 10 --mem 60000", "Nodes=c[1-4] MaxMemPerCPU=4000")
    return Stuck(job, "never", says=("20 CPUs",), unblock=f"{UPDATE}{job} Partition=batch && scontrol release {job}")


@odd
def test_dead_dependency_with_time_min_over_the_partition(me):
    job = me.submit(f"-d afterok:{me.ended(1)} -t 3-0 --time-min 60")
    me.await_reason(job, "DependencyNeverSatisfied")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} Partition=long Dependency=")


@odd
def test_every_part_stops_waiting_for_a_stuck_job(me):
    parent = me.stranger.submit("-t 3-0")
    job = me.submit(f"-d afterok:{parent} -t 3-0 : -p gpu --gres gpu:1 -t 2-0")
    return Stuck(job, "never", says=("Dependency=.*Dependency=",), first_fix_never="Dependency=")


@odd
def test_minimum_that_mixed_nodes_cannot_reach(me):
    job = me.submit_before_staff(f"-p mixed -N 1-2 -q {(qos := me.qos())}", f"modify qos {qos} set MinTRES=cpu=4")
    return Stuck(job, "never", says=("3 CPUs",), unblock=f"{UPDATE}{job} QOS=normal")


@odd
def test_devices_and_tasks_that_split_a_core(me):
    """Only `threaded` allows the time, and of its 16 CPUs Slurm would offer 15."""
    job = me.submit("-p gpu -t 3-0 -N 1 -n 2 -c 3 --gres gpu:1")
    return Stuck(job, "never", never_says=("Partition=threaded",), unblock=f"{UPDATE}{job} TimeLimit=1-0")


@odd
def test_a_whole_node_takes_memory_for_threads_that_no_task_uses(me):
    job = me.submit("-p threaded --exclusive --ntasks-per-core 1 --mem-per-cpu 6000")
    return Stuck(job, "never", says=("memory",), unblock=f"{UPDATE}{job} MinMemoryCPU=4000")


@odd
def test_no_move_to_a_node_that_slurm_picks_and_cannot_fill(me):
    """In `uneven` it would pick t1 every time, and t1 has memory for only one thread of each core."""
    job = me.submit("-p bigmem -t 3-0 --exclusive --ntasks-per-core 1 --mem-per-cpu 10000")
    return Stuck(job, "never", never_says=("Partition=uneven",), unblock=f"{UPDATE}{job} TimeLimit=1-0")


@odd
def test_no_move_to_a_node_on_which_slurm_holds_the_job(me):
    job = me.submit("-p gpu -t 3-0 --threads-per-core 1 --gres gpu:1 --cpus-per-gpu 2")
    return Stuck(job, "never", never_says=("Partition=threaded",), unblock=f"{UPDATE}{job} TimeLimit=1-0")


@before_24_11
@odd
def test_mincpus_is_not_held_to_the_cap_on_cpus(me):
    job, _ = me.submit_before("--begin now+1hour --mincpus 6 --gres gpu:1", "MaxCPUsPerNode=4")
    return Stuck(job, "scheduled", deferred=True)


@before_24_11
@odd
def test_spare_cpus_bring_more_devices(me):
    qos = me.qos("MaxTRESMinsPerJob=gres/gpu=480")
    job = me.submit(f"-p gpu -q {qos} -t 600 -N 2 -n 2 -c 2 --mincpus 3 --gpus-per-task 1")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} TimeLimit=60")


@odd
def test_counted_features_are_added_to_named_nodes(me):
    job, _ = me.submit_before("-H -N 2 -C 'intel*2' -w c4", "MaxNodes=1")
    return Stuck(job, "never", never_says=("Partition=batch",))


@odd
def test_fix_undoes_cpus_that_slurm_has_yet_to_add(me):
    """It adds them once the job's turn comes, and an update of the nodes would then keep them."""
    options = "--begin now+1hour -N 4 --ntasks-per-node 2 --mem 32000 -t 30-0"
    job, _ = me.submit_before(options, "Nodes=c[1-4] MaxMemPerCPU=4000 MaxNodes=2")
    says = ("NumNodes=2-2 .*CPUsPerTask=1 MinCPUsNode=2",)
    return Stuck(job, "never", says=says, unblock=f"{UPDATE}{job} NumNodes=2-2 NumTasks=4", deferred=True)


@odd
def test_a_limit_counts_memory_for_idle_threads(me):
    qos = me.qos("MaxTRESMinsPerJob=mem=480000")
    job = me.submit(f"-p threaded -q {qos} -t 600 --exclusive --threads-per-core 1 --mem-per-cpu 1000")
    return Stuck(job, "never", says=("TimeLimit=0:30:00",), unblock=f"{UPDATE}{job} TimeLimit=30")


@odd
def test_a_fix_allows_for_every_small_node(me):
    """The tasks fit on two nodes, and Slurm may take three."""
    job = me.submit(f"-p assorted -n 40 --mem 30000 -q {me.qos('MaxTRESPerJob=mem=12000')}")
    return Stuck(job, "never", says=("MinMemoryNode=4000",), unblock=f"{UPDATE}{job} MinMemoryNode=4000")


@odd
def test_a_named_node_leaves_fewer_cores_to_round_up(me):
    options = f"-p pairs -N 2 -w c1 -q {(qos := me.qos())}"
    job = me.submit_before_staff(options, f"modify qos {qos} set MinTRES=cpu=4")
    return Stuck(job, "never", says=("3 CPUs",), unblock=f"{UPDATE}{job} QOS=normal")


@strict
def test_a_move_counts_as_having_no_memory(me):
    qos = me.qos("Flags=DenyOnLimit MinTRES=mem=2000")
    job, _ = me.submit_before(f"-H -q {qos} -t 120 --mem 4000", "MaxTime=60")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} TimeLimit=60 && scontrol release {job}")


@strict
def test_cpus_added_in_one_partition_are_not_needed_in_another(me):
    """It shows 25 CPUs for each task, and takes 3 in `bigmem`."""
    capped = me.partition()
    job = me.submit(f"-p bigmem,{capped} -N 1 --ntasks-per-node 2 -c 3 --mem 200000")
    lab.sh(f"scontrol update PartitionName={capped} MaxMemPerCPU=4000")
    return Stuck(job, "waiting")


@strict
def test_slurm_forgets_unlimited_time_when_staff_change_a_limit(me):
    job = me.submit(f"-p endless -t 0 -q {(qos := me.qos())}")
    scheduler.await_backfill()
    me.staff(f"modify qos {qos} set MaxTRESMinsPerJob=cpu=1000 MaxTRESPerJob=cpu=8")
    return Stuck(job, "waiting", says=("unlimited time",), unblock=f"{UPDATE}{job} TimeLimit=60")


@strict
def test_unlimited_time_is_refused_on_free_nodes(me):
    job = me.submit(f"-p both -t 0 -q {me.qos('MaxTRESMinsPerJob=cpu=1000')}")
    me.await_reason(job, "MinutesPerJob")
    return Stuck(job, "never", says=("unlimited time",), unblock=f"{UPDATE}{job} TimeLimit=60")


@strict
def test_a_move_is_tested_without_time_min(me):
    job, _ = me.submit_before("-H -t 3-0 --time-min 60 -N 3", "AllowGroups=root")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} Partition=bare && scontrol release {job}")


@strict
def test_no_time_is_that_of_the_partition_it_runs_in(me):
    """It shows the endless time of the last, where no node has its feature."""
    return Stuck(me.submit("-p brief,bare -C amd"), "waiting")


@strict
def test_parts_need_more_nodes_than_are_in_service(me):
    job = me.submit("-N 2 : -N 2")
    return Stuck(job, "blocked", says=("c4",))


@strict
def test_each_kind_of_node_breaks_another_limit(me):
    job = me.submit(f"-H -p both --exclusive -q {me.qos('MaxTRESPerJob=cpu=16,gres/gpu=1')}")
    unblock = f"{UPDATE}{job} QOS=normal && scontrol release {job}"
    return Stuck(job, "never", says=("32 CPUs", "4 GPUs", "another limit"), unblock=unblock)


@strict
def test_a_minimum_counts_the_cpus_as_typed(me):
    qos = me.qos()
    options = f"-p {me.partition('MaxMemPerCPU=4000')} --mem-per-cpu 8000 -q {qos}"
    job = me.submit_before_staff(options, f"modify qos {qos} set MinTRES=cpu=4")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} QOS=normal")


@strict
def test_a_qos_lifts_max_nodes_only_for_a_count_that_is_asked(me):
    job, _ = me.submit_before(f"-H -n 20 -C intel -q {me.qos('Flags=PartitionMaxNodes')}", "MaxNodes=1")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} Partition=batch && scontrol release {job}")


@strict
def test_memory_for_each_cpu_comes_back_in_another_partition(me):
    """It shows 4000 MB for each of 4 CPUs; elsewhere it is 8000 MB for each CPU of a whole node."""
    job, _ = me.submit_before("-c 2 --mem-per-cpu 8000 --exclusive", "MaxMemPerCPU=4000 MaxCPUsPerNode=8")
    lab.until(lambda: "CPUs/Task=4" in me.sh(f"scontrol show job {job}"), 10)
    return Stuck(
        job,
        "never",
        says=("none can be had whole with at least 4 CPUs;",),
        no_fix="Partition=batch$",
        unblock=f"{UPDATE}{job} Partition=bigmem",
    )


@strict
def test_default_memory_is_tested_beside_memory_for_each_gpu(me):
    job, _ = me.submit_before("--gres gpu:1 --mem-per-gpu 1000 --exclusive", "DefMemPerCPU=1000 MaxMemPerNode=12000")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} Partition=gpu")


@strict
def test_a_list_of_partitions_does_not_go_with_an_account_held_by_partition(me):
    small = me.account("GrpTRES=cpu=1")
    job = me.submit(f"-A {small} -p batch,long -n 2")
    me.staff(f"add user {me.user} account=astro partition=long")
    return Stuck(job, "never", unblock=f"{UPDATE}{job} NumTasks=1 NumCPUs=1")
