"""Checks of what is said about the everyday wait."""

import collections
import functools
import re

from differential import dump
from differential.dump import Job, Record, devices
from differential.facts.case import Between, Case, Holds
from differential.facts.request import Request, in_service, request_in, request_of

MOST_AHEAD_FOR_ESTIMATE = 20
LATELY = 2 * 86400


def tier(c: Case, partition: str) -> int:
    return int(c.dump.partitions[partition]["PriorityTier"])


@functools.lru_cache(maxsize=4000)
def names(request: Request, *, surely: bool) -> set[str]:
    nodes = {node["NodeName"] for node in request.suitable(surely=surely) if in_service(node) or not surely}
    # A job that names all the nodes that it takes wants no others.
    return nodes & set(request.named) if len(request.named) >= request.max_nodes else nodes


def partitions_awaited(c: Case, job: Job, *, surely: bool) -> list[str]:
    """Those in which another job waits only for its turn, by qbot's answer on that job, which has its own checks."""
    answer = c.answers.get(job.family)
    if not job.pending or not answer or job.get("HetJobId") == c.job.family:
        return []
    first, reason = answer["findings"][0], job.get("Reason")
    in_line = first["cause"] == "queue" and answer["verdict"] == "waiting"
    if surely:
        # The answer on a heterogeneous job is of one part, and another may wait at a limit.
        plain = in_line and not job.get("HetJobId") and (job.user == c.job.user or not reason.startswith("Assoc"))
        return [first["facts"]["partition"]] if plain else []
    # What stands against another person's account shows only once Slurm gives it as the reason.
    by_account = "holder_account" in first["facts"] or first["cause"] == "invalid-qos"
    unseen = job.user != c.job.user and by_account and (len(job.partitions) > 1 or not reason.startswith("Assoc"))
    return job.partitions if in_line or (unseen and job.number("Priority") and not job.get("Dependency")) else []


def competes(c: Case, rival: Job, partition: str, mine: set[str], *, surely: bool) -> bool:
    if (tier(c, partition), rival.rank) <= (tier(c, c.partition_name), c.job.rank):
        return False
    if rival.get("Reservation") != c.job.get("Reservation"):
        return False
    return not mine.isdisjoint(names(request_in(c.dump, rival, partition), surely=surely))


def ahead(c: Case) -> Between:
    """The tasks that outrank it, and wait only for their turn on nodes that it could use."""
    counts = []
    for surely in (True, False):
        mine, count = names(request_of(c), surely=surely), collections.Counter()
        for rival in c.dump.jobs:
            if any(
                competes(c, rival, name, mine, surely=surely) for name in partitions_awaited(c, rival, surely=surely)
            ):
                tasks = min(len(rival.tasks), rival.number("ArrayTaskThrottle") or len(rival.tasks))
                count[rival.get("HetJobId", rival["JobId"])] = tasks
        counts.append(count.total())
    return Between(*counts)


def open_nodes(c: Case, *, surely: bool) -> list[Record]:
    request = request_of(c)
    return [n for n in request.candidates() if in_service(n) and not (surely and request.reservations_in_the_way(n))]


def needs_in_use(c: Case, *taken: str) -> tuple[str, ...]:
    """A CPU that jobs may share is not gone for being in use."""
    return tuple(need for need in taken if need != "cpus" or not re.match("FORCE|YES", c.partition["OverSubscribe"]))


def may_fit(c: Case, *taken: str) -> bool:
    return request_of(c).fits(open_nodes(c, surely=False), needs_in_use(c, *taken))


def surely_fits(c: Case, *taken: str) -> bool:
    return request_of(c).fits(open_nodes(c, surely=True), taken, surely=True)


def short_of_gres(c: Case) -> set[str]:
    short = may_fit(c, "cpus") and not surely_fits(c, "cpus", "gres")
    kinds = {name.split(":")[0] for name in request_of(c).gres} | ({"gpu"} if c.job.get("NtasksPerTRES") else set())
    return {word for kind in kinds if short for word in (kind, f"{kind.upper()}s", f"GPU {kind}s")}


def free_but_reserved(c: Case) -> bool:
    request = request_of(c)
    reserved = any(request.reservations_in_the_way(node) for node in request.suitable())
    return reserved and may_fit(c, "cpus", "gres", "memory") and not surely_fits(c, "cpus", "gres", "memory")


def count_nodes(c: Case, kind: str) -> int:
    def kind_of(node: Record) -> str:
        return "allocated" if int(node["CPUAlloc"]) else "idle" if in_service(node) else "other"

    return [kind_of(node) for node in c.nodes].count(kind)


def gpus(c: Case, key: str) -> collections.Counter:
    """By model, over the partition."""
    totals: collections.Counter = collections.Counter()
    for node in c.nodes:
        totals.update({n[4:]: count for n, count in devices(node.get(key)).items() if n.split(":")[0] == "gpu"})
    return totals


def gpus_in_use(c: Case) -> Holds:
    used = gpus(c, "GresUsed")
    shown = {f"{used[model]}/{count} {model}".strip() for model, count in gpus(c, "Gres").items()}
    return Holds(set(c.facts["gpus_in_use"].split(", ")) == shown, shown)


def jobs_in_partition(c: Case) -> list[Job]:
    return [job for job in c.dump.jobs if job["Partition"] == c.partition_name and not job.pending]


def next_end(c: Case) -> int:
    return min(job.number("EndTime") for job in jobs_in_partition(c) if job.running)


def waits(c: Case) -> list[int]:
    """Of the jobs that have lately run in the partition, in order."""
    ran = [
        job for job in jobs_in_partition(c) if job.get("NodeList") and job.number("StartTime") > c.now.least - LATELY
    ]
    return sorted(job.number("StartTime") - (job.number("EligibleTime") or job.number("SubmitTime")) for job in ran)


def estimate(c: Case) -> Between:
    shown = [c.job.get("StartTime"), c.dump.last_estimates[c.job["JobId"]]]
    return Between.around(int(moment) for moment in shown if moment.isdigit())


def scheduler_setting(c: Case, name: str, otherwise: int) -> int:
    return int(dict(re.findall(r"(\w+)=(\d+)", c.dump.config["SchedulerParameters"])).get(name, otherwise))


def is_new(c: Case) -> bool:
    """Backfill has not had two cycles since the job could first start."""
    return c.now.least - c.job.number("EligibleTime") < 2 * scheduler_setting(c, "bf_interval", 30)


def too_far_down(c: Case) -> bool:
    most = min(MOST_AHEAD_FOR_ESTIMATE + 1, scheduler_setting(c, "bf_max_job_test", 500))
    return c.other_finding("queue")["ahead"] >= most


def fair_share(c: Case) -> float:
    own = c.dump.chain(c.job.user, c.job["Account"], c.job["Partition"])[0]
    fields = ("Account", "User", "Partition")
    return next(float(one["FairShare"]) for one in c.dump.shares if all(one.get(f) == own.get(f) for f in fields))


def costs_most(c: Case, factor: str) -> bool:
    """Whether it is this factor of the job's priority that is most points short of its weight."""
    config = c.dump.config
    highest = max(int(qos["Priority"]) for qos in c.dump.qos.values())
    age = (c.now.least - c.job.number("EligibleTime")) / dump.seconds(config["PriorityMaxAge"])
    factors = {
        "FairShare": fair_share(c),
        "QOS": int(c.dump.qos[c.job["QOS"]]["Priority"]) / highest if highest else 0,
        "Age": min(age, 1),
    }
    missing = {name: int(config[f"PriorityWeight{name}"]) * (1 - value) for name, value in factors.items()}
    return missing[factor] >= max(missing.values()) - 1
