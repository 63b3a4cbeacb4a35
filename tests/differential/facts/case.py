"""What a check is given, and what it may return."""

import dataclasses
import datetime
import functools
import math
from collections.abc import Callable, Iterable

from differential.dump import Dump, Job, Record

SUFFIXES = ("_seconds", "_time", "_count", "_minutes", "_unlimited", "_one")


@dataclasses.dataclass(frozen=True)
class Between:
    """For a value that no tool shows, such as what a job would be given on nodes that Slurm has yet to pick."""

    least: float
    most: float

    def __contains__(self, value: float) -> bool:
        return self.least <= value <= self.most

    def times(self, least: float, most: float | None = None) -> "Between":
        most = least if most is None else most
        return Between(self.least and least and self.least * least, self.most and most and self.most * most)

    @staticmethod
    def around(values: Iterable["float | Between"]) -> "Between":
        ends = [end for one in values for end in ((one.least, one.most) if isinstance(one, Between) else (one,))]
        return Between(min(ends), max(ends))


@dataclasses.dataclass(frozen=True)
class Holds:
    """For a fact that the check has looked at itself, such as a list of names in any order."""

    true: bool
    shown: object  # what Slurm shows, for the report

    def __contains__(self, _value: object) -> bool:
        return self.true


@dataclasses.dataclass(frozen=True)
class BothWays:
    """Marks a flag whose absence says something too, so that it must be there exactly when it is true."""

    check: Callable[["Case"], object]

    def __call__(self, case: "Case") -> object:
        return self.check(case)


def bare_values(facts: dict) -> dict[str, object]:
    """Each fact by its name. A quantity is its bare number, and a moment its seconds since 1970."""
    values = {}
    for name, value in facts.items():
        stem = next((name.removesuffix(end) for end in SUFFIXES if name.endswith(end)), None)
        if stem not in facts:
            values.setdefault(name, value)
        elif name.endswith("_time"):
            values[stem] = datetime.datetime.fromisoformat(value).timestamp()
        elif not name.endswith("_one"):
            values[stem] = math.inf if name.endswith("_unlimited") else value
    return values


@dataclasses.dataclass
class Case:
    """One finding, with the record and the one of its partitions that the finding is taken to be about."""

    dump: Dump
    job: Job
    partition_name: str
    finding: dict
    answer: dict
    answers: dict[str, dict]  # on every pending job

    @functools.cached_property
    def facts(self) -> dict[str, object]:
        return bare_values(self.finding["facts"])

    @property
    def partition(self) -> Record:
        return self.dump.partitions[self.partition_name]

    @property
    def nodes(self) -> list[Record]:
        return self.dump.nodes_of(self.partition_name)

    @property
    def now(self) -> Between:
        return Between(math.floor(self.dump.began), math.ceil(self.dump.ended))

    @property
    def reason(self) -> str:
        """Slurm's reason, where scontrol shows some of them as sentences."""
        shown = self.job.get("Reason", "None")
        sentences = {
            "Nodes_required": "Resources",
            "ReqNodeNotAvail": "ReqNodeNotAvail",
            "launch_failed": "JobHeldUser",
            "job_requeued": "JobHeldUser",
            "user_env": "JobHeldUser",
        }
        return next((code for start, code in sentences.items() if shown.startswith(start)), shown)

    def other_finding(self, cause: str) -> dict[str, object]:
        """The facts of another finding of the same answer."""
        return next((bare_values(one["facts"]) for one in self.answer["findings"] if one["cause"] == cause), {})

    def lists(self, fact: str, names: Iterable[str], most: int) -> Holds:
        """For a fact that lists the first few of some names."""
        names, listed = set(names), str(self.facts[fact]).split(", ")
        return Holds(set(listed) <= names and len(set(listed)) == min(len(names), most), sorted(names))


Check = Callable[[Case], object]
