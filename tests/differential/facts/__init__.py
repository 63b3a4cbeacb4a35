"""Holds each fact of an answer against a dump of Slurm's own tools. The checks are in table.py."""

import collections
import dataclasses
import re

from differential.dump import Dump
from differential.facts import words
from differential.facts.case import Between, BothWays, Case, Check, Holds
from differential.facts.table import COMMON, TABLE


@dataclasses.dataclass
class Tally:
    counts: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    faults: list[tuple[str, str]] = dataclasses.field(default_factory=list)  # the kind, and what is wrong


def checks_of(finding: dict) -> dict[str, Check]:
    """A note on another partition has the facts of the cause that it names too."""
    borrowed = TABLE.get(finding["facts"]["as"], {}) if finding["cause"] == "other-partition" else {}
    return COMMON | borrowed | TABLE.get(finding["cause"], {})


def agrees(value: object, expected: object) -> bool:
    if isinstance(expected, Between | Holds | set):
        return value in expected
    return bool(expected) == value if isinstance(value, bool) else value == expected


def check_case(case: Case) -> Tally:
    tally, checks, cause = Tally(), checks_of(case.finding), case.finding["cause"]
    absent = {name: False for name, check in checks.items() if isinstance(check, BothWays)}
    for name, value in (absent | case.facts).items():
        if name not in checks:
            tally.faults.append(("unchecked fact", f"{cause}.{name} has no check"))
            continue
        try:
            expected = checks[name](case)
        except (LookupError, ValueError, StopIteration) as missing:
            expected = Holds(False, f"nothing of the kind: {missing!r}")
        tally.counts["facts"] += name in case.facts
        tally.counts["facts known only within bounds"] += (
            isinstance(expected, Between) and expected.least < expected.most
        )
        if not agrees(value, expected):
            shown = expected.shown if isinstance(expected, Holds) else expected
            tally.faults.append(("wrong fact", f"{cause}.{name} is {value}, but Slurm shows {shown}"))
    tally.faults += [("wrong fact", f"{cause}.{fault}") for fault in words.faults(case.finding["facts"])]
    return tally


def check_finding(dump: Dump, finding: dict, answer: dict, answers: dict[str, dict]) -> Tally:
    """All its facts must hold of one pending record of the job, in one of its partitions."""
    label = finding["facts"].get("other_job") or finding["facts"].get("part") or answer["job"]
    tallies = [
        check_case(Case(dump, job, partition, finding, answer, answers))
        for job in dump.named(label)
        if job.pending
        for partition in job.partitions
    ]
    nothing = Tally(faults=[("wrong fact", f"{finding['cause']} speaks of job {label}, which is not pending")])
    return min(tallies, key=lambda tally: len(tally.faults), default=nothing)


def check_answer(dump: Dump, answer: dict, answers: dict[str, dict]) -> Tally:
    total = Tally()
    for finding in answer["findings"]:
        tally = check_finding(dump, finding, answer, answers)
        total.counts += tally.counts
        total.faults += tally.faults
    pending = [job for job in dump.family(re.match(r"\d+", answer["job"]).group()) if job.pending]
    tasks = sum(len(job.tasks) for job in pending if job.number("HetJobOffset") == 0)
    if answer["tasks"] != tasks:
        total.faults.append(("wrong fact", f"tasks is {answer['tasks']}, but Slurm shows {tasks}"))
    return total
