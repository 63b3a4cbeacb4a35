"""Checks of what is said about nodes: which have what a job needs, and which are out of service or reserved."""

import math
import re

from differential import dump
from differential.dump import Record, count_of, devices
from differential.facts.case import Between, Case, Holds
from differential.facts.request import cpus_of, has_features, in_service, request_of

PERIODS = {"HOURLY": 3600, "DAILY": 86400, "WEEKLY": 7 * 86400}


def usable_cpus(c: Case, node: Record) -> Between:
    """Less than it has, for a job that keeps to one thread of each core."""
    request = request_of(c)
    threads = int(node["ThreadsPerCore"]) if request.one_thread else 1
    return Between(min(cpus_of(node) // threads, request.cap), min(cpus_of(node), request.cap))


def count_with(c: Case, has: object) -> int:
    return sum(bool(has(node)) for node in request_of(c).candidates())


def with_cpus(c: Case) -> Between | int:
    """People count by the number that they are told, so it is that which decides."""
    request, asked = request_of(c), c.facts["cpus"]
    if request.whole_nodes and request.cap < math.inf:
        return Between(0, count_with(c, lambda node: cpus_of(node) >= asked))
    if c.facts.get("one_thread"):
        return Between(
            *(count_with(c, lambda n, e=e: getattr(usable_cpus(c, n), e) >= asked) for e in ("least", "most"))
        )
    return count_with(c, lambda node: usable_cpus(c, node).most >= asked)


def task_shares(c: Case) -> set[int]:
    """With --ntasks-per-gpu, the tasks that fall to each node."""
    request = request_of(c)
    return {request.tasks // request.min_nodes} if c.job.number("NtasksPerTRES") else set()


def node_cpus(c: Case) -> Between | int:
    request = request_of(c)
    if "task_share" in c.facts and not request.may_be_raised:
        return c.facts["task_share"] * request.task_cpus
    if request.may_be_raised:
        return Between(1, request.charge("cpu").most)
    return Between(request.node_cpus, max(request.node_cpus, request.gpu_cpus * request.charge("gres/gpu").most))


def node_memory(c: Case) -> Between:
    request = request_of(c)
    cpus = [c.facts["cpus"], *(cpus_of(node) for node in request.candidates() if request.whole_nodes)]
    cpus += [math.ceil(cpus[0] / request.unit(node)) * request.unit(node) for node in request.candidates()]
    cpus += [1] * (not request.counts_memory)  # Slurm then tests --mem-per-cpu for one CPU alone
    if request.all_memory and len(c.job.partitions) > 1:  # it shows the default of another partition, for each GPU
        return Between.around(int(c.dump.config["DefMemPerCPU"]) * count for count in [*cpus, 0])
    if request.gpu_memory or request.may_be_raised or request.one_thread:
        return Between(0, max(request.charge("mem").most, request.cpu_memory * max(cpus)))
    return Between.around(request.node_memory or request.cpu_memory * count for count in cpus)


def device_named(c: Case) -> str:
    """The one of the job's requests that the words name: gpu:a100 for "2 a100 GPUs"."""
    words = c.finding["facts"]["gres"].lower()
    names = request_of(c).gres or ["gpu"]
    return max((name for name in names if all(part in words for part in name.split(":"))), key=len)


def devices_on(c: Case, node: Record) -> int:
    return count_of(devices(node.get("Gres")), device_named(c))


def node_devices(c: Case) -> Between | int:
    request = request_of(c)
    if c.job.number("NtasksPerTRES"):
        return Between(1, request.charge("gres/gpu").most)
    return request.node_gres(device_named(c))


def devices_in_all(c: Case) -> Between | int:
    request, name = request_of(c), device_named(c)
    return request.per_job.get(name) or request.per_task.get(name, 0) * request.tasks or request.charge("gres/gpu")


def with_features(c: Case) -> Between:
    having = count_with(c, lambda node: has_features(node, c.job["Features"]))
    return Between(having, len(request_of(c).candidates()) if "*" in c.job["Features"] else having)


def suitable_count(c: Case, nodes: object = None) -> Between:
    request = request_of(c)
    return Between(*(len(list(filter(nodes, request.suitable(surely=surely)))) for surely in (True, False)))


def suitable_cpus(c: Case) -> Between:
    request = request_of(c)
    return Between(*(sum(request.room(n, surely=surely)[0] for n in request.candidates()) for surely in (True, False)))


def partition_total(c: Case) -> Between | float:
    """In the unit that the words name."""
    if "node" in c.finding["facts"]["total"]:
        return len(c.nodes)
    return Between(sum(usable_cpus(c, node).least for node in c.nodes), sum(usable_cpus(c, n).most for n in c.nodes))


def total_asked(c: Case) -> Between | int:
    request = request_of(c)
    if c.facts.get("parts"):
        return Between(2, sum(max(part.number("NumNodes"), 1) for part in c.dump.family(c.job.family)))
    if "node" in c.finding["facts"]["asked"]:
        return request.min_nodes
    return asked_cpus(c)


def asked_cpus(c: Case) -> Between | int:
    request = request_of(c)
    return request.charge("cpu") if request.may_be_raised or request.gpu_cpus else request.cpus


def asked_nodes(c: Case) -> Between:
    request = request_of(c)
    return Between(request.min_nodes, max([request.min_nodes, *request.feature_counts()]))


def named_node(c: Case) -> Record:
    return c.dump.nodes[c.facts["node"]]


def missed_nodes(c: Case, *, surely: bool) -> list[str]:
    """Those out of service that the job names or, if it names none of them, that would suit it."""
    request = request_of(c)
    named = [name for name in request.named if not in_service(c.dump.nodes[name])]
    return named or [node["NodeName"] for node in request.suitable(surely=surely) if not in_service(node)]


def outage_listed(c: Case) -> Holds:
    listed, may = set(c.facts["nodes"].split(", ")), set(missed_nodes(c, surely=False))
    return Holds(listed <= may and len(listed) == c.facts["count"] - c.facts["more"], sorted(may))


def first_missed(c: Case) -> Record:
    return c.dump.nodes[c.facts["nodes"].split(", ")[0]]


def outage_state(c: Case) -> set[str]:
    words = {"DRAIN": "drained", "FAIL": "drained", "DOWN": "down", "NOT_RESPONDING": "not responding"}
    return {words.get(flag, flag.lower()) for flag in first_missed(c)["State"].split("+")}


def outage_note(c: Case) -> str:
    return re.search(r" Reason=(.*?)(?: \[[^\]]*\])?(?: \w+=.*)?$", first_missed(c)["line"]).group(1)


def reservation(c: Case) -> Record:
    return c.dump.reservations[c.facts["reservation"]]


def in_the_way(c: Case) -> set[str]:
    request = request_of(c)
    return {one["ReservationName"] for node in request.suitable() for one in request.reservations_in_the_way(node)}


def reservation_time(c: Case, key: str) -> Between:
    """A floating one recedes as time passes."""
    shown = int(reservation(c)[key])
    return Between(shown, shown + (c.now.most - c.now.least) * ("TIME_FLOAT" in reservation(c).get("Flags", "")))


def gap(c: Case) -> Between:
    one = reservation(c)
    if "TIME_FLOAT" in one["Flags"]:
        return Between(int(one["StartTime"]) - c.now.most, int(one["StartTime"]) - c.now.least)
    period = next(length for flag, length in PERIODS.items() if flag in one["Flags"])
    return Between.around([period - dump.seconds(one["Duration"])])


def fits_before(c: Case) -> Between:
    """It is said to be about the longest that fits, so it may leave a margin: a tenth, and a round number."""
    left = reservation_time(c, "StartTime").least - max(c.now.least, c.job.number("EligibleTime"))
    return Between(0.9 * left - (3700 if left > 86400 else 1000), left)


def admits(c: Case) -> bool:
    return c.job.user in reservation(c).get("Users", "").split(",") or c.job.get("Account") in reservation(c).get(
        "Accounts", ""
    ).split(",")
