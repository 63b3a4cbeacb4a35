"""A Centre on a real Slurm: filled, so that jobs queue, and then emptied, so that all start that can."""

import random
import re
import subprocess

from differential.centre import ACCOUNTS, JOB_QOS, PARENTS, PARTITION_QOS, Centre
from differential.jobs import ENDED, RUNNING, Job
from harness import lab, scheduler

SETTINGS = {
    "MinJobAge": 3600,
    # Backfill tries every job, and spends no time on planning.
    "SchedulerParameters": "bf_interval=1,sched_interval=1,sched_min_interval=50000,batch_sched_delay=0,"
    "bf_max_job_test=100000,default_queue_depth=10000,bf_min_age_reserve=2000000,bf_window=43200",
}
MOST_TURNS = 8
PASSED_OVER = "Priority|None|Nodes required.*|ReqNodeNotAvail.*"  # what a job behind the first is told
STAFF_QOS = "staff"  # so that the test's own jobs count against no limit
STAFF_ONLY = "RootOnly=YES Hidden=YES AllowAccounts=root"


class Stage:
    def __init__(self, centre: Centre) -> None:
        self.centre = centre
        self.ids: dict[str, str] = {}
        lines = [*centre.partition_lines, f"PartitionName=fill Nodes={','.join(centre.names)} {STAFF_ONLY}"]
        self.cluster = lab.Cluster(
            [*centre.nodes, scheduler.CLOCK_NODE], [*lines, scheduler.CLOCK_PARTITION], **centre.settings | SETTINGS
        )

    def close(self) -> None:
        self.cluster.close()

    def fill(self) -> None:
        """Some users' jobs, which count against the limits, and then root's on every CPU that is left."""
        self._add_accounts()
        scheduler.start_clock(self.cluster)
        for key, exit_code in ENDED.items():
            self.ids[key] = self.cluster.ended(exit_code, "-t 30 --mem=100")
        self._start_users_jobs()
        fillers = []
        for line in lab.sh("sinfo -h -N -p fill -o '%N %C'").splitlines():
            node, _, idle, *_ = line.replace("/", " ").split()
            if int(idle):
                fillers.append(self.cluster.submit(f"-p fill -w {node} -n {idle} --mem=100 -t 30", None))
        lab.expect(lambda: scheduler.all_started(fillers), "the cluster did not fill")

    def _add_accounts(self) -> None:
        all_qos = ",".join(JOB_QOS)
        accounts = [name for name in PARENTS if name not in ("phys", "astro")]
        self.cluster.account(
            f"add qos {','.join([*JOB_QOS[1:], PARTITION_QOS, STAFF_QOS])}",
            f"modify user root set qos={STAFF_QOS} defaultqos={STAFF_QOS}",
            *(f"add account {name} parent={PARENTS[name]}" for name in accounts),
            *(f"add user {','.join(u for u in ACCOUNTS if name in ACCOUNTS[u])} account={name}" for name in accounts),
            f"modify account phys,bio set qos={all_qos}",
            f"modify user {','.join(ACCOUNTS)} set qos={all_qos}",
        )
        for name in self.centre.with_qos:
            lab.sh(f"scontrol update PartitionName={name} QOS={PARTITION_QOS}")

    def _start_users_jobs(self) -> None:
        chance = random.Random(self.centre.seed)
        places = {node: name for name, nodes in self.centre.partitions.items() for node in nodes}
        gpus = {node.name: node.gpus for node in self.centre.nodes}
        keys = [*RUNNING, "third", "fourth"]
        for key, (node, partition) in zip(keys, places.items(), strict=False):
            user = chance.choice(list(ACCOUNTS))
            options = f"-A {chance.choice(ACCOUNTS[user])} -q {chance.choice(JOB_QOS)} -p {partition} -w {node}"
            options += f" -n {chance.choice([1, 2, 4])} --mem=2000 -t 30 {chance.choice(['', '-L matlab:1'])}"
            script = f"flock --shared {self.cluster.run}/finish true; exit {RUNNING.get(key, 0)}"
            self.ids[key] = self.cluster.submit(options + " --gres=gpu:1" * bool(gpus[node]), user, script)
        lab.expect(lambda: scheduler.all_started(self.ids.values()), "the users' first jobs did not start")

    def apply_rules(self, *, late: bool) -> None:
        commands = [rule.command for rule in self.centre.rules if rule.late == late]
        for command in commands:
            # Slurm refuses some combinations, and a change that changes nothing. That is a centre too.
            lab.attempt(command.replace("sacctmgr", "sacctmgr -i"))
        self.cluster.account()

    def submit(self, job: Job) -> bool:
        """Whether Slurm took it."""
        if not all(parent in self.ids for parent in job.parents):
            return False
        command = job.command(self.ids)
        done = subprocess.run(command, check=False, capture_output=True, text=True, **lab.identity(job.user))
        if done.returncode == 0:
            self.ids[job.key] = job.id = done.stdout.strip()
            if job.held_by_staff:
                lab.attempt(f"scontrol hold {job.id}")  # it may hold the job and complain of the partition
        return done.returncode == 0

    def complaints(self, job: Job) -> list[str]:
        """The last errors that slurmctld logged of it: they say why it held a job."""
        log = (self.cluster.run / "slurmctld.log").read_text(errors="replace")
        return re.findall(rf"error: .*JobId={job.id}\b.*", log)[-2:]

    def empty(self) -> None:
        scheduler.stop_planning(self.cluster)
        self.cluster.let_jobs_finish()

    @staticmethod
    def skip_begin_times(jobs: list[Job]) -> None:
        for job in jobs:
            if job.begins_later:
                lab.attempt(f"scontrol update JobId={job.id} StartTime=now", job.user)

    def refund(self) -> None:
        """Give back what the test's own jobs have spent of the budgets."""
        self.cluster.account(
            "modify account phys,bio set RawUsage=0",
            f"modify qos {','.join([*JOB_QOS, PARTITION_QOS])} set RawUsage=0",
        )

    def drain(self, expected: list[Job]) -> scheduler.Queue:
        """Let every job run that can. Those expected to get every chance that the test itself may have cost."""
        now = scheduler.drain()
        while late := [job.id for job in expected if now.waits(job.id)]:
            self.refund()
            # Setting a priority would lift a hold.
            if unheld := [job for job in late if not now.is_held(job)]:
                lab.attempt(f"scontrol update JobId={','.join(unheld)} Priority=1000000")
            before, now = now, scheduler.drain()
            if now.pending == before.pending:
                if not self._try_each_first(late, now):
                    return scheduler.Queue()
                now = scheduler.drain()
        return now

    def _try_each_first(self, jobs: list[str], now: scheduler.Queue) -> bool:
        """The main scheduler starts a few jobs that backfill cannot, but only at the head of the queue."""
        untried = [job for job in jobs if re.fullmatch(f"PENDING ({PASSED_OVER})", now.describe(job))]
        for name in self.centre.partitions if untried else ():
            lab.sh(f"scontrol update PartitionName={name} PriorityTier=1")
        for place, job in enumerate(untried[:MOST_TURNS], 1):
            lab.attempt(f"scontrol update JobId={job} Priority={1000000 + place}")
            scheduler.await_backfill()
        return scheduler.Queue().pending < now.pending
