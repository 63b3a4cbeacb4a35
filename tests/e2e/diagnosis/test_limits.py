"""QOS and association limits: over one alone, or kept out by the jobs that fill it."""

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab

alone = Scene()
filled = Scene(twins=2)


@alone
def test_time_over_qos(me):
    qos = me.qos("MaxWall=1:00:00")
    job = me.submit(f"-q {qos} -t 2:00:00")
    return Stuck(job, "never", says=(qos,), unblock=f"{UPDATE}{job} QOS=normal", first_fix="QOS=normal")


@alone
def test_time_over_account(me):
    account = me.account("MaxWall=1:00:00")
    job = me.submit(f"-A {account} -t 2:00:00")
    return Stuck(job, "never", says=(account,), unblock=f"{UPDATE}{job} TimeLimit=60")


@alone
def test_gpus_alone_over_user_cap(me):
    qos = me.qos("MaxTRESPU=gres/gpu=2")
    job = me.submit(f"-p gpu -q {qos} --gres gpu:3")
    return Stuck(job, "never", says=(qos, r"\b2\b", r"\b3\b"), unblock=f"{UPDATE}{job} Gres=gpu:2")


@alone
def test_gpus_of_an_array_that_slurm_has_split(me):
    job = me.submit(f"-p gpu -q {me.qos('MaxTRESPU=gres/gpu=2')} --gres gpu:3 --array=1-4")
    me.sh(f"{UPDATE}{job}_1 Comment=split")
    return Stuck(job, "never", says=("Gres=gpu:2",))


@alone
def test_gpus_for_the_job_over_partition_qos(me):
    qos = me.stranger.qos("MaxTRESPerJob=gres/gpu=4")
    job = me.submit(f"-p {me.partition(f'Nodes=g[1-2] QOS={qos}')} --gpus 6")
    return Stuck(job, "never", says=(qos, r"\b4\b", r"\b6\b"), unblock=f"{UPDATE}{job} Partition=gpu")


@alone
def test_gpus_on_each_node_add_up(me):
    qos = me.qos("MaxTRESPerJob=gres/gpu=4")
    job = me.submit(f"-p gpu -q {qos} -N2 --gpus-per-node 3")
    return Stuck(job, "never", says=(r"\b4\b", r"\b6\b"), unblock=f"{UPDATE}{job} QOS=normal")


@alone
def test_gpu_model_not_named(me):
    """Slurm refuses to add a model to a queued job."""
    qos = me.qos("MinTRES=gres/gpu:a100=1")
    me.staff(f"modify user {me.user} set qos={qos} defaultqos={qos}")
    return Stuck(me.submit("-p gpu --gres gpu:1"), "never", says=("gpu:a100", "#SBATCH"))


@alone
def test_no_gpu_where_one_is_required(me):
    qos = me.stranger.qos("MinTRES=gres/gpu=1")
    job = me.submit(f"-p {me.partition(f'Nodes=g[1-2] QOS={qos}')}")
    return Stuck(job, "never", says=(qos, "GPU"), unblock=f"{UPDATE}{job} Partition=batch")


@alone
def test_exclusive_job_counts_the_whole_node(me):
    qos = me.qos("MaxTRESPU=cpu=8")
    job = me.submit(f"-q {qos} -n1 --exclusive")
    return Stuck(job, "never", says=(r"\b8\b", r"\b16\b", "exclusive"), unblock=f"{UPDATE}{job} QOS=normal")


@alone
def test_default_memory_counts(me):
    qos = me.qos("MaxTRESPerJob=mem=5000")
    job = me.submit(f"-q {qos} -c 8")
    return Stuck(job, "never", says=(qos, "memory"), unblock=f"{UPDATE}{job} MinMemoryNode=4000")


@alone
def test_nodes_over_qos(me):
    qos = me.qos("MaxTRESPerJob=node=2")
    job = me.submit(f"-q {qos} -N3")
    return Stuck(job, "never", says=(qos, r"\b2\b", r"\b3\b"), unblock=f"{UPDATE}{job} QOS=normal")


@alone
def test_cpus_on_a_node_over_qos(me):
    qos = me.qos("MaxTRESPerNode=cpu=4")
    job = me.submit(f"-q {qos} -c 6")
    return Stuck(job, "never", says=(qos, r"\b4\b", r"\b6\b"), unblock=f"{UPDATE}{job} QOS=normal")


@alone
def test_cpu_minutes_of_one_job(me):
    qos = me.qos("MaxTRESMinsPerJob=cpu=600")
    job = me.submit(f"-q {qos} -n4 -t 4:00:00")
    return Stuck(job, "never", says=(qos,), unblock=f"{UPDATE}{job} TimeLimit=150")


@alone
def test_run_minutes_alone(me):
    account = me.account("GrpTRESRunMins=cpu=600")
    job = me.submit(f"-A {account} -n4 -t 4:00:00")
    return Stuck(job, "never", says=(account,), unblock=f"{UPDATE}{job} TimeLimit=150")


@alone
def test_limit_of_a_parent_account(me):
    faculty = me.stranger.account("GrpTRES=cpu=6")
    job = me.submit(f"-A {me.account(parent=faculty)} -n8")
    return Stuck(job, "never", says=(faculty, r"\b6\b", r"\b8\b"), unblock=f"{UPDATE}{job} Account=astro")


@alone
def test_no_jobs_allowed(me):
    account = me.account("GrpJobs=0")
    job = me.submit(f"-A {account}")
    return Stuck(job, "never", says=(account,), unblock=f"{UPDATE}{job} Account=astro")


@alone
def test_licences_over_qos(me):
    qos = me.qos("MaxTRESPU=license/matlab=1")
    job = me.submit(f"-q {qos} -L matlab:2")
    return Stuck(job, "never", says=(qos, "matlab"), unblock=f"{UPDATE}{job} QOS=normal")


@alone
def test_limit_lowered_after_submission(me):
    qos = me.qos()
    job = me.submit(f"-q {qos} -n8 -H")
    me.staff(f"modify qos {qos} set MaxTRESPerJob=cpu=4")
    return Stuck(job, "never", says=(qos,), unblock=f"{UPDATE}{job} QOS=normal && scontrol release {job}")


@alone
def test_lowered_limit_turns_the_owners_hold_into_staffs(me):
    qos = me.qos("Flags=DenyOnLimit")
    job = me.submit(f"-q {qos} -n8 -H")
    me.staff(f"modify qos {qos} set MaxTRESPerJob=cpu=4")
    return Stuck(job, "never", says=(qos,))


@alone
def test_qos_taken_away(me):
    qos = me.qos()
    job = me.submit_before_staff(f"-q {qos}", f"modify user {me.user} set qos-={qos}")
    return Stuck(job, "never", says=(qos,), unblock=f"{UPDATE}{job} QOS=normal")


@alone
def test_partition_qos_comes_first(me):
    strict, loose = me.stranger.qos("MaxTRESPerJob=cpu=4"), me.qos("MaxTRESPerJob=cpu=16")
    job = me.submit(f"-p {me.partition(f'QOS={strict}')} -q {loose} -n8")
    return Stuck(job, "never", says=(strict, r"\b4\b"), unblock=f"{UPDATE}{job} Partition=batch")


@Scene(partitions=[lab.PARTITIONS[0], f'{lab.PARTITIONS[3]} TRESBillingWeights="CPU=1,Mem=1G"'])
def test_billing_depends_on_the_partition(me):
    qos = me.qos("MaxTRESPerJob=billing=20")
    me.staff(f"modify user {me.user} set qos={qos} defaultqos={qos}")
    job = me.submit("-p bigmem -c 2 --mem 40G")
    says = (r"\b42\b", r"\b20\b", "billing")
    return Stuck(job, "never", says, unblock=f"{UPDATE}{job} Partition=batch", first_fix="Partition=batch")


@filled
def test_gpus_in_use_fill_user_cap(me):
    qos = me.qos("MaxTRESPU=gres/gpu=2")
    mine = me.running(f"-p gpu -q {qos} --gres gpu:2")
    return Stuck(me.submit(f"-p gpu -q {qos} --gres gpu:1"), "waiting", says=(qos, r"\b2\b", mine))


@filled
def test_running_jobs_fill_user_cap(me):
    qos = me.qos("MaxJobsPU=2")
    mine = me.running(f"-q {qos}"), me.running(f"-q {qos}")
    return Stuck(me.submit(f"-q {qos}"), "waiting", says=(qos, r"\b2\b", *mine))


@filled
def test_running_jobs_fill_association_cap(me):
    account = me.account("MaxJobs=1")
    me.running(f"-A {account}")
    return Stuck(me.submit(f"-A {account}"), "waiting", says=(account, r"\b(1|one)\b"))


@filled
def test_colleagues_fill_a_parent_account(me):
    faculty = me.stranger.account("GrpTRES=cpu=7")
    theirs = me.stranger.running(f"-A {faculty} -n5")
    job = me.submit(f"-A {me.account(parent=faculty)} -n3")
    return Stuck(job, "waiting", says=(faculty, r"\b7\b", r"\b5\b"), never_says=(theirs,))


@filled
def test_running_jobs_fill_run_minutes(me):
    account = me.account("GrpTRESRunMins=cpu=200")
    me.running(f"-A {account} -n2 -t 60")
    return Stuck(me.submit(f"-A {account} -n2 -t 60"), "waiting", says=(account,))


@filled
def test_running_jobs_claim_the_budget(me):
    account = me.account("GrpTRESMins=cpu=200")
    me.running(f"-A {account} -n2 -t 60")
    return Stuck(me.submit(f"-A {account} -n2 -t 60"), "waiting", says=(account, "running"))


@filled
def test_looser_qos_limit_replaces_the_accounts(me):
    account, qos = me.account("GrpTRES=cpu=1"), me.qos("GrpTRES=cpu=4 MaxJobsPU=1")
    me.running(f"-A {account} -q {qos}")
    return Stuck(me.submit(f"-A {account} -q {qos} -n3"), "waiting", says=(qos,))


@filled
def test_qos_that_overrides_the_partitions(me):
    strict, loose = me.stranger.qos("MaxWall=10"), me.qos("MaxWall=600 MaxJobsPU=1 Flags=OverPartQOS")
    options = f"-p {me.partition(f'QOS={strict}')} -q {loose} -t 120"
    me.running(options)
    return Stuck(me.submit(options), "waiting", says=(loose,))
