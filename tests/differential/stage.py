"""A Centre on a real Slurm: filled, so that jobs queue, and then emptied, so that all start that can.

Nothing here knows what qbot has said, so every job gets the same treatment. See docs/measurements.md for why each
of the three aids is there: stop_planning(), skip_pauses() and refund().
"""

import collections
import random
import re
import subprocess

from differential import dump
from differential.centre import PREEMPTIBLE_QOS
from differential.jobs import RUNNING, Job
from differential.rules import ACCOUNTS, JOB_QOS, PARENTS, PARTITION_QOS, Rules
from harness import lab, scheduler

# The main scheduler runs when something has happened, and backfill runs each second after that. So a queue in which
# nothing happens stands still, and can be compared with what qbot says of it.
SCHEDULER = "bf_interval=1,sched_interval=3600,batch_sched_delay=0,default_queue_depth=10000,bf_window=43200"
STAFF_QOS = "staff"  # so that the clock's jobs count against no limit
MOST_SKIPS = 4
HOUR = 3600


class ClusterWithAccounts(lab.Cluster):
    """Slurm works out fair shares when it starts, and then only every five minutes."""

    def start_accounting(self) -> None:
        super().start_accounting()
        all_qos = ",".join(JOB_QOS)
        accounts = [name for name in PARENTS if name not in ("phys", "astro")]
        self.account(
            f"add qos {','.join([*JOB_QOS[1:], PARTITION_QOS, STAFF_QOS])}",
            "modify qos q1 set Priority=10",
            *[f"modify qos normal,q1 set Preempt={PREEMPTIBLE_QOS}"] * (self.settings["PreemptType"] == "preempt/qos"),
            f"modify user root set qos={STAFF_QOS} defaultqos={STAFF_QOS}",
            *(f"add account {name} parent={PARENTS[name]}" for name in accounts),
            *(f"add user {','.join(u for u in ACCOUNTS if name in ACCOUNTS[u])} account={name}" for name in accounts),
            "modify account optics set FairShare=0",  # with no usage yet, all others are level
            f"modify account phys,bio set qos={all_qos}",
            f"modify user {','.join(ACCOUNTS)} set qos={all_qos}",
        )


class Stage:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.centre = rules, rules.centre
        self.ids: dict[str, str] = {}
        self.skips: collections.Counter = collections.Counter()
        centre = self.centre
        settings = {
            "MinJobAge": HOUR,
            "SchedulerParameters": SCHEDULER + ",bf_max_job_test=5000" * centre.has("backfill_depth"),
        }
        self.cluster = ClusterWithAccounts(
            [*(machine.node for machine in centre.machines.values()), scheduler.CLOCK_NODE],
            [*centre.partition_lines.values(), scheduler.CLOCK_PARTITION],
            files=centre.files,
            submit_rule=centre.submit_rule,
            **centre.settings | settings,
        )
        self.asked = self.cluster.run / "asked"

    def close(self) -> None:
        self.cluster.close()

    def prepare(self) -> None:
        """The partitions' QOS, and the jobs that others can depend on."""
        for name in self.rules.with_qos:
            lab.sh(f"scontrol update PartitionName={name} QOS={PARTITION_QOS}")
        scheduler.start_clock(self.cluster)
        small = "-t 30 --mem=100"
        scripts = {"succeeded": "true", "failed": "exit 3", "partly_failed": "exit $((SLURM_ARRAY_TASK_ID == 2))"}
        for key, script in scripts.items():
            self.ids[key] = self.cluster.submit(small + " --array=1-3" * (key == "partly_failed"), "ana", script)
        self.ids["cancelled"] = self.cluster.submit(f"{small} --hold")
        lab.sh(f"scancel {self.ids['cancelled']}", "ana")
        lab.expect(lambda: not (now := scheduler.Queue()).busy and not now.pending, "the first jobs did not end")
        for user, (key, exit_code) in zip(ACCOUNTS, RUNNING.items(), strict=False):
            self.submit(Job(key, user, small.split(), exit_code=exit_code))

    def apply_rules(self, *, late: bool) -> None:
        for rule in self.rules.all:
            if rule.late == late:
                # Slurm refuses some combinations, and a change that changes nothing. That is a centre too.
                lab.attempt(rule.command.replace("sacctmgr", "sacctmgr -i"))
        self.cluster.account()

    def submit(self, job: Job) -> bool:
        """Whether Slurm took it. If it starts before the questions it runs on, and else it ends at once."""
        if not all(parent in self.ids for parent in job.parents):
            return False
        # Jobs do not all end in the same moment.
        linger = random.Random(f"{self.centre.seed}/{job.key}").randint(0, 3)
        script = f"[ -e {self.asked} ] || {{ flock --shared {self.cluster.run}/finish true; sleep {linger}; }}"
        command = ["sbatch", "--parsable", "-o", "/dev/null", *job.arguments(self.ids)]
        command += ["--wrap", f"{script}; exit {job.exit_code}"]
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

    @staticmethod
    def settle(lasting: frozenset[str] | None = None) -> scheduler.Queue:
        """Wait until a whole backfill cycle changes nothing, and no job runs but the lasting ones; None is any."""

        def calm(now: scheduler.Queue) -> bool:
            return not now.changing and (lasting is None or now.running <= lasting)

        for _ in range(200):
            before = lab.until(lambda: calm(now := scheduler.Queue()) and now, 300, 1)
            if not before:
                raise RuntimeError(f"jobs do not end:\n{lab.sh('squeue -t R,CG,CF,S')}")
            scheduler.await_backfill()
            after = scheduler.Queue()
            if calm(after) and (after.pending, after.running) == (before.pending, before.running):
                return after
        raise RuntimeError("the queue did not come to rest")

    def stop_planning(self) -> None:
        """No job keeps nodes from those behind it any longer."""
        # Slurm heeds the threshold only where it enforces limits. With preemption, NoReserve would also let jobs run
        # into reservations.
        change = "MinPrioThresh=2000000000" + " Flags+=NoReserve" * (not self.centre.has("preemption"))
        names = ",".join([*JOB_QOS, PARTITION_QOS])
        self.cluster.account(f"modify qos {names} set {change}")

    def refund(self) -> None:
        """Give back what jobs have spent of the budgets."""
        if self.centre.has("limits") and any(re.search("GrpTRESMins|GrpWall", r.command) for r in self.rules.all):
            self.cluster.account(
                "modify account phys,bio set RawUsage=0",
                f"modify qos {','.join([*JOB_QOS, PARTITION_QOS])} set RawUsage=0",
            )

    def skip_pauses(self, now: scheduler.Queue) -> bool:
        """End the waits that only minutes would end: for a begin time, after a requeue, for one switch."""
        changes = dict.fromkeys(self._awaiting_switches(), "Wait-for-switch=1")
        # Heterogeneous jobs go one at a time, since Slurm puts back again those that lose a race for their nodes.
        paused = [job for job in now.paused if self.skips[job] < MOST_SKIPS]
        whole = [job for job in paused if "+" in job]
        changes |= {job: "StartTime=now" for job in paused if job not in whole[1:]}
        for job, change in changes.items():
            self.skips[job] += 1
            lab.attempt(f"scontrol update JobId={job.split('+')[0]} {change}")
        return bool(changes)

    def _awaiting_switches(self) -> list[str]:
        def holds_out(job: dump.Record) -> bool:
            return "Switches" in job and not job["Switches"].endswith("00:00:01") and not self.skips[job["JobId"]]

        jobs = dump.records("scontrol -o show job") if self.centre.has("topology") else []
        return [j["JobId"] for j in jobs if j["JobState"] == "PENDING" and j["Priority"] != "0" and holds_out(j)]

    def drain(self) -> scheduler.Queue:
        """Let every job run that can."""
        left = None
        self.skips.clear()
        while True:
            self.refund()
            now = self.settle(frozenset())
            may_need_refund = now.pending != left and now.short_of_budget
            if not self.skip_pauses(now) and not may_need_refund:
                return now
            left = now.pending

    def begin_reservation(self) -> bool:
        """The day comes for which users have a reservation. Returns whether there is one."""
        return lab.attempt("scontrol update ReservationName=later StartTime=now").returncode == 0

    def restore_service(self) -> bool:
        """Staff bring back nodes and partitions, and their reservations pass. Returns whether there were any."""
        commands = [
            *(f"update NodeName={name} State=UNDRAIN" for name in set(lab.sh("sinfo -h -N -t drain -o %N").split())),
            *(
                f"update PartitionName={line.split()[0]} State=UP"
                for line in lab.sh("sinfo -h -o '%R %a'").splitlines()
                if line.split()[1] in ("down", "inact")
            ),
        ]
        for reservation in dump.records("scontrol -o show reservation"):
            name, flags = reservation["ReservationName"], reservation.get("Flags", "")
            if period := {"DAILY": 24, "WEEKLY": 7 * 24}.get(next(iter(re.findall("DAILY|WEEKLY", flags)), "")):
                commands.append(f"update ReservationName={name} StartTime=now+{period - 1}hours Duration=60")
            elif reservation["Users"] == "root" and "TIME_FLOAT" not in flags:
                commands.append(f"delete ReservationName={name}")
        for command in commands:
            lab.sh(f"scontrol {command}")
        return bool(commands)

    def end_reservations(self) -> bool:
        """Users' reservations end. Slurm deletes none that a job names. Returns whether there were any."""
        for name in self.rules.reservations:
            lab.attempt(f"scontrol update ReservationName={name} EndTime=now+1")
        return bool(self.rules.reservations)
