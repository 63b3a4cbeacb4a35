"""Holds an answer's fixes against the ranking by harm, judging each by its commands and the dump alone."""

import dataclasses
import enum
import math
import re
import shlex
from collections.abc import Iterator

from differential import dump
from differential.dump import Dump, Job, count_of, devices
from differential.facts.case import bare_values
from differential.facts.request import billing_weights, cpus_of

# A change that costs less than this multiple is not worth a word.
DEARER = 1.25
SIZES = {
    "NumCPUs": lambda job: job.number("NumCPUs"),
    "NumTasks": lambda job: job.number("NumTasks"),
    "CPUsPerTask": lambda job: job.number("CPUs/Task"),
    "MinMemoryNode": lambda job: dump.amount(job.get("MinMemoryNode", "0")) or job.tres.get("mem", 0),
    "MinMemoryCPU": lambda job: dump.amount(job.get("MinMemoryCPU", "0")),
    "MinTmpDiskNode": lambda job: dump.amount(job["MinTmpDiskNode"]),
}
WISHES = {"NumNodes", "ReqNodeList", "ExcNodeList", "Features", "ReservationName", "Contiguous", "Switches"}
COUNTED = {
    "Gres": "TresPerNode",
    "TresPerNode": "TresPerNode",
    "TresPerJob": "TresPerJob",
    "TresPerTask": "TresPerTask",
    "Licenses": "Licenses",
}


class Harm(enum.IntEnum):
    WAIT = 1
    WHOLE = 2
    RERUN = 3
    DEARER = 4
    CUT = 5
    OTHER_ADVICE = 6
    DROPS_DEPENDENCY = 7
    CANCELS = 8


@dataclasses.dataclass
class Update:
    """One `scontrol update`, on one of the records that it reaches."""

    dump: Dump
    job: Job
    keys: dict[str, str]

    def kept(self) -> float:
        """The smallest share that is left of anything that it cuts."""
        pairs = [(int(self.keys[key].split("-")[0]), size(self.job)) for key, size in SIZES.items() if key in self.keys]
        for key in self.keys.keys() & COUNTED.keys():
            pairs.append(tuple(sum(devices(text).values()) for text in (self.keys[key], self.job.get(COUNTED[key]))))
        if "TimeLimit" in self.keys:
            pairs.append((dump.seconds(self.keys["TimeLimit"]), min(self.job.time, 1e9)))
        return min([1, *(new / old for new, old in pairs if old and new != old)])

    def gives_up_a_wish(self) -> bool:
        """Named nodes, features and the like, for which the ranking has no measure, and whole nodes."""
        places = self.keys.get("Partition", "").split(",")
        whole_nodes = any(self.dump.partitions.get(name, {}).get("OverSubscribe") == "EXCLUSIVE" for name in places)
        return bool(self.keys.keys() & WISHES) or whole_nodes

    def new_partitions(self) -> list[str]:
        return [name for name in self.keys.get("Partition", "").split(",") if name and name not in self.job.partitions]

    def multiple(self) -> float:
        """Of its cost for each hour, by the billing weights and the QOS's usage factor."""

        def cost(partition: str, qos: str) -> float:
            weights = billing_weights(self.dump.partitions[partition])
            # Where memory is not handed out, a running job has none to pay for.
            weights["mem"] = weights.get("mem", 0) * ("MEMORY" in self.dump.config["SelectTypeParameters"].upper())
            costs = [weight * self.job.tres.get(name, 0) for name, weight in weights.items()]
            total = max(costs) if "MAX_TRES" in self.dump.config["PriorityFlags"] else sum(costs)
            return total * float(self.dump.qos.get(qos, {}).get("UsageFactor", 1))

        old = max(cost(name, self.job.get("QOS")) for name in self.job.partitions)
        places = self.keys.get("Partition", self.job["Partition"]).split(",")
        return min(cost(name, self.keys.get("QOS", self.job.get("QOS"))) for name in places) / old if old else 1

    def drops_dependency(self) -> bool:
        """Of a list of which one term is enough, it is no loss to drop some."""
        needed = [parent for kind, parent, _ in self.job.terms if kind in ("afterok", "aftercorr")]
        kept = self.keys.get("Dependency", self.job.get("Dependency"))
        return not kept and bool(needed) if "?" in self.job.get("Dependency") else any(p not in kept for p in needed)

    def is_preemptible(self, partition: str, qos: str) -> bool:
        if self.dump.config["PreemptType"] == "preempt/qos":
            return any(qos in other.get("Preempt", "").split(",") for other in self.dump.qos.values())
        own = self.dump.partitions[partition]
        outranked = any(
            int(other["PriorityTier"]) > int(own["PriorityTier"]) for other in self.dump.partitions.values()
        )
        return self.dump.config["PreemptType"] == "preempt/partition_prio" and own["PreemptMode"] != "OFF" and outranked

    def makes_preemptible(self) -> bool:
        qos = self.keys.get("QOS", self.job.get("QOS"))
        before = any(self.is_preemptible(name, self.job.get("QOS")) for name in self.job.partitions)
        return not before and any(self.is_preemptible(p, qos) for p in self.new_partitions() or self.job.partitions)

    def takes_scarce_nodes(self) -> bool:
        """Every node there has GPUs, or far more memory than its own, both in all and for each CPU."""
        own = [node for name in self.job.partitions for node in self.dump.nodes_of(name)]
        measures = [lambda node: int(node["RealMemory"]), lambda node: int(node["RealMemory"]) / cpus_of(node)]

        def is_scarce(node: dump.Record) -> bool:
            big = all(measure(node) > 1.5 * max(map(measure, own)) for measure in measures)
            return big or count_of(devices(node.get("Gres")), "gpu") > 0

        has_gpus = re.search("gpu|shard", " ".join(value for key, value in self.job.show.items() if "Tres" in key))
        places = [] if has_gpus or self.job.get("NtasksPerTRES") else self.new_partitions()
        return any(all(map(is_scarce, self.dump.nodes_of(name))) for name in places)


def updates(state: Dump, fix: dict) -> Iterator[Update]:
    for command in fix["commands"]:
        if command.startswith("scontrol update"):
            keys = dict(word.split("=", 1) for word in shlex.split(command) if "=" in word)
            for label in re.findall(r"\d+(?:[_+]\[?\d+[^\]]*\]|[_+]\d+)?", keys.pop("JobId")):
                yield from (Update(state, job, keys) for job in state.named(label) if job.pending)


def slight_cuts(state: Dump, answer: dict) -> list[float]:
    return [kept for fix in answer["fixes"] for change in updates(state, fix) if 0.5 <= (kept := change.kept()) < 1]


def harm(state: Dump, answer: dict, fix: dict) -> set[Harm]:
    """The ranks that the fix can fairly be given."""
    changes = list(updates(state, fix))
    if fix["effect"] == "cancels":
        return {Harm.CANCELS}
    if not fix["commands"]:
        # Advice may hold a command that leaves the job blocked, or may be to wait.
        mildest = Harm.WHOLE if "scontrol " in fix["text"] else Harm.OTHER_ADVICE
        mildest = mildest if answer["verdict"] == "never" else Harm.WAIT
        return {Harm.RERUN} if ":NEW" in fix["text"] else {mildest, Harm.OTHER_ADVICE}
    if any(change.drops_dependency() for change in changes):
        return {Harm.DROPS_DEPENDENCY}
    if any(change.kept() < 1 for change in changes):
        return {Harm.CUT} | {Harm.DROPS_DEPENDENCY for change in changes if "Dependency" in change.keys}
    least = Harm.DEARER if any(change.multiple() >= DEARER for change in changes) else Harm.WHOLE
    # A change that costs many times as much may give way to a slight cut: see docs/fixes.md.
    if any(change.multiple() > 1 + 10 * (1 - kept) for change in changes for kept in slight_cuts(state, answer)):
        return {Harm.DEARER, Harm.CUT}
    unmeasured = any(change.gives_up_a_wish() or "Dependency" in change.keys for change in changes)
    return {rank for rank in Harm if least <= rank <= Harm.DROPS_DEPENDENCY} if unmeasured else {least}


def starts_by_itself(answer: dict) -> bool:
    """A blocked job does not if Slurm may cancel it for its deadline first. The facts have their own checks."""
    if answer["verdict"] != "blocked":
        return answer["verdict"] != "never"
    latest, free = math.inf, 0
    for finding in answer["findings"]:
        facts = bare_values(finding["facts"])
        if finding["cause"] == "deadline":
            latest = facts["latest"]
        elif finding["verdict"] == "blocked" and finding["cause"] not in ("dependency-stuck", "hidden"):
            free = max(free, next((facts[name] for name in ("ends", "resets", "decays") if name in facts), math.inf))
    return free <= latest


def faults(state: Dump, answer: dict) -> Iterator[str]:
    fixes = answer["fixes"]
    ranks = [harm(state, answer, fix) for fix in fixes]
    first = min(ranks[0]) if fixes else Harm.WAIT
    if milder := [max(later) for later in ranks[1:] if max(later) < first]:
        yield f"the first fix is of rank {first.name}, and a later one of rank {milder[0].name}"
    if starts_by_itself(answer) and first > Harm.WHOLE:
        yield f"the job starts by itself, but the first fix is of rank {first.name}"
    if first == Harm.DROPS_DEPENDENCY and answer["findings"][0]["cause"] == "dependency-failed":
        yield "the first fix drops a dependency, with no word of running that step again"
    if ranks.count({Harm.CUT}) > 1:
        yield "more than one cut is offered"
    for fix in fixes:
        for change in updates(state, fix):
            yield from (f"`{fix['commands'][0]}` {fault}" for fault in faults_of_change(change, fix))


def faults_of_change(change: Update, fix: dict) -> Iterator[str]:
    if change.makes_preemptible():
        yield "lets others preempt the job"
    if change.kept() == 1 and change.multiple() >= DEARER and not re.search(r"times|twice|% more", fix["text"]):
        yield f"costs {change.multiple():.2g} times as much, and does not say so"
    if fix["effect"] == "sooner" and change.kept() < 0.5:
        yield f"keeps only {change.kept():.0%} of what it cuts"
    if fix["effect"] == "sooner" and change.takes_scarce_nodes():
        yield "takes scarce nodes that the job does not need"
