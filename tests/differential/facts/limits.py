"""Checks of what is said about a limit of a QOS or an account. sacctmgr shows limits, and squeue what uses them."""

import math
import re

from differential import dump
from differential.dump import Job, Record
from differential.facts.case import Between, Case, Holds
from differential.facts.request import request_in, request_of

MOST_LISTED = 5


def qos_order(c: Case) -> list[str]:
    """The first of them to set a limit is the one that counts."""
    names = [c.partition.get("QoS"), c.job.get("QOS")]
    own_first = "OverPartQOS" in c.dump.qos.get(c.job.get("QOS"), {}).get("Flags", "")
    return [name for name in (names[::-1] if own_first else names) if name]


def chain(c: Case, job: Job | None = None) -> list[Record]:
    job = job or c.job
    return c.dump.chain(job.user, job.get("Account"), job["Partition"])


def holder(c: Case) -> Record:
    if "qos" in c.facts:
        return c.dump.qos[c.facts["qos"]]
    personal = bool(c.facts.get("personal"))
    return next(one for one in chain(c) if one["Account"] == c.facts["holder_account"] and ("User" in one) == personal)


def limit_of(record: Record, setting: str, resource: str) -> float | None:
    """Times are in seconds."""
    if setting not in record:
        return None
    if "TRES" in setting:
        return dump.tres(record[setting]).get(resource)
    return dump.seconds(record[setting]) if "Wall" in setting else int(record[setting])


def governing_qos(c: Case) -> str | None:
    setting = {"MaxTRES": "MaxTRESPerJob", "MaxTRESMins": "MaxTRESMinsPerJob", "MaxJobs": "MaxJobsPerUser"}.get(
        c.facts["setting"], c.facts["setting"]
    )
    return next((n for n in qos_order(c) if limit_of(c.dump.qos[n], setting, c.facts["resource"]) is not None), None)


def governing_accounts(c: Case) -> set[str]:
    """No account's limit counts where a QOS sets the same."""
    return set() if governing_qos(c) else {one["Account"] for one in chain(c)}


def settings_of_holder(c: Case) -> set[str]:
    return {key for key in holder(c) if re.match("Grp|Max|Min", key)}


def resources(c: Case) -> set[str]:
    return set(dump.tres(holder(c)[c.facts["setting"]])) if "TRES" in c.facts["setting"] else {"job"}


def allowed(c: Case) -> float:
    limit = limit_of(holder(c), c.facts["setting"], c.facts["resource"])
    factors = [float(c.dump.qos[name]["LimitFactor"]) for name in qos_order(c) if "LimitFactor" in c.dump.qos[name]]
    if "qos" not in c.facts and c.facts["setting"] in ("GrpTRES", "MaxTRES") and factors:
        return math.floor(limit * factors[0])
    return limit


def scope(c: Case) -> str:
    setting = c.facts["setting"]
    if setting.startswith("Grp"):
        return "per_user" if c.facts.get("personal") else "shared"
    ends = {"PerUser": "per_user", "MaxJobs": "per_user", "PerAccount": "per_account", "PerNode": "per_node"}
    return next((name for end, name in ends.items() if setting.endswith(end)), "per_job")


def shares_limit(c: Case, job: Job) -> bool:
    if "qos" not in c.facts:
        return any(one["ID"] == holder(c)["ID"] for one in chain(c, job))
    under = c.facts["qos"] in (job.get("QOS"), c.dump.partitions.get(job["Partition"], {}).get("QoS"))
    same = {"per_user": job.user == c.job.user, "per_account": job.get("Account") == c.job.get("Account")}
    return under and same.get(scope(c), True)


def users_of_limit(c: Case) -> list[Job]:
    """The running jobs that hold some of it."""
    resource = c.facts["resource"]
    return [j for j in c.dump.jobs if j.running and shares_limit(c, j) and (resource == "job" or j.tres.get(resource))]


def own_jobs(c: Case) -> list[Job]:
    return [job for job in users_of_limit(c) if job.user == c.job.user]


def counter(c: Case, setting: str) -> float:
    """The figure in brackets that `scontrol show assoc_mgr` has beside a shared limit."""
    if "qos" in c.facts:
        usage = next(one for one in c.dump.usage if one.get("QOS", "").startswith(f"{c.facts['qos']}("))
    else:
        usage = next(one for one in c.dump.usage if one.get("ID") == holder(c)["ID"])
    if setting == "GrpWall":
        return math.floor(float(re.search(r"\((.*)\)", usage[setting]).group(1))) * 60
    return int(re.search(rf"(?:^|,){re.escape(c.facts['resource'])}=\w+\((\d+)\)", usage[setting]).group(1))


def used(c: Case) -> float:
    resource, jobs = c.facts["resource"], users_of_limit(c)
    if "RunMins" in c.facts["setting"]:
        return counter(c, "GrpTRESRunMins")
    if c.facts["setting"] in ("GrpTRESMins", "GrpWall"):
        return counter(c, c.facts["setting"]) + (0 if resource == "job" else counter(c, "GrpTRESRunMins"))
    if resource == "node":
        return len({name for job in jobs for name in dump.hosts(job["NodeList"])})
    return len(jobs) if resource == "job" else sum(job.tres[resource] for job in jobs)


def rate(c: Case) -> Between:
    """The amount that the limit counts for one record of the job."""
    request, resource = request_of(c), c.facts["resource"]
    if resource == "job":
        return Between(1, 1)
    charge = request.charge(resource)
    if scope(c) == "per_node":
        return Between(charge.least // request.charge("node").most, charge.most // request.min_nodes)
    return charge


def shown_times(c: Case) -> set[float]:
    """A job with no time of its own shows the most of one partition, and has that of the one that it runs in."""
    most = {dump.seconds(c.dump.partitions[name]["MaxTime"]) for name in c.job.partitions}
    return {*c.job.times, *([dump.seconds(c.partition["MaxTime"])] if c.job.time in most else [])}


def time_factor(c: Case) -> float:
    qos = c.dump.qos.get(c.job.get("QOS"), {})
    return float(qos["UsageFactor"]) if "UsageFactorSafe" in qos.get("Flags", "") else 1


def asked(c: Case) -> Between | set[float]:
    if "Wall" in c.facts["setting"]:
        return {time * time_factor(c) for time in shown_times(c)}
    minutes = c.facts["time"] / 60 * time_factor(c) if "Mins" in c.facts["setting"] else 1
    own = (Between.around([c.facts["rate"]]) if "rate" in c.facts and not c.facts.get("as_placed") else rate(c)).times(
        minutes
    )
    others = 0.0
    for part in c.dump.family(c.job.family) if c.job.get("HetJobId") else ():
        if part is not c.job:
            charge = (
                1
                if c.facts["resource"] == "job"
                else request_in(c.dump, part, part.partitions[0]).charge(c.facts["resource"]).most
            )
            others += charge * (part.time / 60 if "Mins" in c.facts["setting"] else 1)
    return Between(math.floor(own.least) if own.least < math.inf else own.least, own.most + others)


def left(c: Case) -> float:
    return max(allowed(c) - counter(c, c.facts["setting"]), 0)


def claimed(c: Case) -> float:
    safe = "safe" in c.dump.config["AccountingStorageEnforce"]
    return counter(c, "GrpTRESRunMins") if safe and c.facts["setting"] != "GrpWall" else 0


def fitting(c: Case) -> Between:
    """The longest time that the limit leaves it. Of a budget, a fiftieth may be kept back."""
    setting = c.facts["setting"]
    budget = setting in ("GrpTRESMins", "GrpWall")
    room = left(c) - claimed(c) if budget else allowed(c) - c.facts.get("used", 0)
    least = room - (math.ceil(left(c) / 50) + 60 if budget else 0)
    scale = (1 if "Wall" in setting else 60 / c.facts["rate"]) / time_factor(c)
    return Between(0 if c.job.get("HetJobId") else least * scale - 60, room * scale)


def refill(c: Case) -> Between:
    """Usage halves in each half-life, until the job's cost fits."""
    spent, room = counter(c, c.facts["setting"]), max(allowed(c) - c.facts["needed"], 0)
    wait = dump.seconds(c.dump.config["PriorityDecayHalfLife"]) * math.log2((spent + 1) / (room + 1))
    return Between(c.now.least + 0.5 * wait, c.now.most + 1.5 * wait)


def next_reset(c: Case) -> Holds:
    period = c.dump.config["PriorityUsageResetPeriod"]
    days = {"DAILY": 1, "WEEKLY": 7, "MONTHLY": 31, "QUARTERLY": 92, "YEARLY": 366}.get(period, 0)
    midnight = "T00:00:00" in c.finding["facts"]["resets_time"]
    return Holds(midnight and c.now.least < c.facts["resets"] <= c.now.most + days * 86400, period)


def names_a_limit(c: Case) -> bool:
    return bool(re.match(r"QOS(Max|Grp|Min)|Assoc|Max\w+Per(Account|User)", c.reason))
