"""The queue as Slurm sees it, and a way to know that Slurm has had its chance to start every job.

That a job did not start means nothing until the scheduler has tried it, which on a busy machine can take
any time. So these functions count backfill cycles, not seconds.
"""

import collections
import dataclasses
import re
import time

from harness import lab

# Backfill counts a cycle only if some job was waiting, so one of root's always waits here.
CLOCK_NODE = lab.Node("clock", "CPUs=1 RealMemory=100")
CLOCK_PARTITION = "PartitionName=clock Nodes=clock RootOnly=YES Hidden=YES AllowGroups=root"
HETEROGENEOUS_RETRIES = 3
BUSY = {"RUNNING", "COMPLETING", "CONFIGURING"}


@dataclasses.dataclass(frozen=True)
class Record:
    id: str  # of one task or part
    partition: str
    state: str
    ran: bool
    held: bool
    reason: str


class Queue:
    """One look at the jobs. An array or a heterogeneous job goes by its first id."""

    def __init__(self) -> None:
        self.records: dict[str, list[Record]] = collections.defaultdict(list)
        self.paused: list[str] = []  # those that wait only for a begin time
        for line in lab.sh("squeue -a -h -r -t all -o '%i|%P|%T|%N|%Q|%r'").splitlines():
            job, partition, state, nodes, priority, reason = line.split("|", 5)
            state = "PENDING" if state in ("REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD", "REQUEUED") else state
            if partition != "clock":
                record = Record(job, partition, state, bool(nodes) and state != "PENDING", priority == "0", reason)
                self.paused += [job] * (reason == "BeginTime" and state == "PENDING")
                self.records[re.match(r"\d+", job).group()].append(record)
        everything = [record for records in self.records.values() for record in records]
        states = [record.state for record in everything]
        self.pending = states.count("PENDING")
        self.busy = not BUSY.isdisjoint(states)
        self.changing = not {"COMPLETING", "CONFIGURING"}.isdisjoint(states)
        self.running = frozenset(record.id for record in everything if record.state == "RUNNING")
        self.short_of_budget = any(re.search("Grp.*(Minutes|Wall)", record.reason) for record in everything)

    def waits(self, job: str) -> bool:
        return any(record.state == "PENDING" for record in self.records[job])

    def started(self, job: str) -> bool:
        return any(record.ran for record in self.records[job])

    def is_held(self, job: str) -> bool:
        return any(record.held and record.state == "PENDING" for record in self.records[job])

    def describe(self, job: str) -> str:
        words = (record.state + f" {record.reason}" * (record.state == "PENDING") for record in self.records[job])
        return ", ".join(dict.fromkeys(words))


def sizes(job: str) -> list[str]:
    """What Slurm has made of the request, for each record of the job."""
    field = r"\b(?:Partition|NodeList|Num\w+|CPUs/Task|TRES|Min\w+Node|MinMemoryCPU|TimeLimit|OverSubscribe)=\S+"
    records = lab.attempt(f"scontrol -o show job {job}").stdout.splitlines()
    return [" ".join(re.findall(field, record)) for record in records]


def start_clock(cluster: lab.Cluster) -> None:
    """For a cluster that has CLOCK_NODE and CLOCK_PARTITION."""
    for _ in range(2):
        cluster.submit("-p clock --mem=1 -t 120", None, "exec sleep infinity")


def stop_planning(cluster: lab.Cluster) -> None:
    """Backfill keeps nodes for some jobs that cannot start, and so hides others behind them that can."""
    names = ",".join(lab.sh("sacctmgr -n -P show qos format=name").split())
    cluster.account(f"modify qos {names} set Flags+=NoReserve")


def _backfill_cycles() -> int:
    # Backfill sleeps until something changes.
    report = lab.sh("scontrol update PartitionName=clock Hidden=YES && sdiag")
    return int(re.search(r"Backfilling stats.*?Total cycles: (\d+)", report, re.DOTALL).group(1))


def await_backfill() -> None:
    """Returns once a whole cycle has begun and ended."""
    goal = _backfill_cycles() + 2
    if not lab.until(lambda: _backfill_cycles() >= goal, 120, 0.4):
        raise RuntimeError("backfill does not run")


def drain(seconds: float = 900) -> Queue:
    """Wait until nothing runs and nothing more will start."""
    deadline = time.monotonic() + seconds
    retries: collections.Counter = collections.Counter()
    while time.monotonic() < deadline:
        before = lab.until(lambda: not (now := Queue()).busy and now, seconds, 0.5)
        await_backfill()
        after = Queue()
        # A heterogeneous job that loses a race for its nodes is put back for two minutes.
        if put_back := [job for job in after.paused if "+" in job and retries[job] < HETEROGENEOUS_RETRIES]:
            retries[put_back[0]] += 1  # one at a time, or they would race each other
            lab.attempt(f"scontrol update JobId={put_back[0]} StartTime=now")
        elif before and not after.busy and after.pending == before.pending:
            return after
    raise RuntimeError("the queue did not come to rest")
