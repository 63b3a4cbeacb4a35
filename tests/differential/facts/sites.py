"""Checks of what is said about the features of real sites: preemption, tiers, the network, and shared nodes."""

import itertools
import re

from differential import dump
from differential.facts import nodes, queue
from differential.facts.case import Between, Case, Check, Holds
from differential.facts.request import ALL_NEEDS, cpus_of, request_of

MOST_LISTED = 4


def names_some(c: Case, fact: str, right: set[str]) -> Holds:
    """For a list in prose, which leaves out hidden partitions and may end in "and 2 more"."""
    listed = set(re.split(r", | and | or |,", re.sub(r" and \w+ more$| and others$", "", c.facts[fact])))
    return Holds(listed <= right and (listed == right or len(listed) >= MOST_LISTED - 1), sorted(right))


def neighbours(c: Case, partition: str) -> set[str]:
    """The other partitions that have some of its nodes."""
    return {name for node in c.dump.nodes_of(partition) for name in node["Partitions"].split(",")} - {partition}


def higher_tiers(c: Case, partition: str | None = None) -> set[str]:
    partition = partition or c.partition_name
    return {name for name in neighbours(c, partition) if queue.tier(c, name) > queue.tier(c, partition)}


def preemptors(c: Case, partition: str) -> set[str]:
    kind = c.dump.config["PreemptType"]
    if kind == "preempt/qos":
        return {name for name, qos in c.dump.qos.items() if c.job["QOS"] in qos.get("Preempt", "").split(",")}
    exposed = kind == "preempt/partition_prio" and c.dump.partitions[partition]["PreemptMode"] != "OFF"
    return higher_tiers(c, partition) if exposed else set()


def preemptees(c: Case) -> set[str]:
    if c.dump.config["PreemptType"] == "preempt/qos":
        return set(c.dump.qos[c.job["QOS"]]["Preempt"].split(","))
    return {name for name in neighbours(c, c.partition_name) if c.partition_name in preemptors(c, name)}


def fate(c: Case) -> str:
    mode = c.dump.config["PreemptMode"] if "qos" in c.facts else c.partition["PreemptMode"]
    return next(word for key, word in [("SUSP", "suspended"), ("REQ", "requeued"), ("CAN", "cancelled")] if key in mode)


def switches(c: Case, only_leaves: bool) -> list[set[str]]:
    return [set(dump.hosts(one["Nodes"])) for one in c.dump.switches if one["Level"] == "0" or not only_leaves]


def most_together(c: Case, names: set[str]) -> int:
    if c.finding["cause"] != "waits-for-switch" and c.job["Contiguous"] == "1":
        rows = itertools.groupby(c.dump.nodes, key=lambda name: name in names)
        return max((len(list(row)) for inside, row in rows if inside), default=0)
    return max(len(names & under) for under in switches(c, c.finding["cause"] == "waits-for-switch"))


def together(c: Case) -> Between:
    """The most nodes that have room, or in a verdict that suit it at all, in one row or under one switch."""
    request, now = request_of(c), c.finding["cause"] != "no-nodes-together"
    counts = []
    for surely in (True, False):
        among = queue.open_nodes(c, surely=surely) if now else request.candidates()
        taken = queue.needs_in_use(c, *ALL_NEEDS) if now else ()
        counts.append(most_together(c, {n["NodeName"] for n in among if request.room(n, taken, surely=surely)[0]}))
    return Between(*counts)


def paused(state: str) -> dict[str, Check]:
    """The rows for a list of nodes that would have room, were they not in this state."""

    def names(c: Case, *, surely: bool) -> list[str]:
        having = [node for node in c.nodes if re.search(state, node["State"])]
        return [node["NodeName"] for node in having if request_of(c).room(node, ALL_NEEDS, surely=surely)[0]]

    return {
        "nodes": lambda c: Holds(set(c.facts["nodes"].split(", ")) <= set(names(c, surely=False)), state),
        "count": lambda c: Between(len(names(c, surely=True)), len(names(c, surely=False))),
        "more": lambda c: max(c.facts["count"] - MOST_LISTED, 0),
    }


def fits_on_shared_cpus(c: Case, *taken: str) -> bool:
    """A job that takes a single CPU and no device is as plain there as anywhere."""
    request = request_of(c)
    simple = request.cpus == 1 and not request.gres and not request.may_be_raised and not request.all_memory
    return simple and not c.dump.reservations and request.fits(queue.open_nodes(c, surely=True), taken)


def binds(c: Case) -> bool:
    return c.job.get("GresEnforceBind") == "Yes" and any("(S:" in node.get("Gres", "") for node in c.nodes)


def outgrows_a_socket(c: Case) -> bool:
    request = request_of(c)
    return any(request.charge("cpu").most > cpus_of(node) // int(node["Sockets"]) for node in request.suitable())


def tasks(c: Case) -> set[int]:
    """With --ntasks-per-gpu, they may follow from the GPUs."""
    return {request_of(c).tasks, c.job.number("NtasksPerTRES") * int(request_of(c).charge("gres/gpu").least)}


def earliest(c: Case) -> int:
    own = c.dump.reservations.get(c.job.get("Reservation"), {})
    return max(c.job.number("EligibleTime"), int(own.get("StartTime", 0)))


def homes(c: Case) -> set[str]:
    """The partitions that have nodes of its reservation."""
    reserved = dump.hosts(nodes.reservation(c)["Nodes"])
    return {name for node in reserved for name in c.dump.nodes[node].get("Partitions", "").split(",")}
