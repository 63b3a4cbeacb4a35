"""What came of one cluster: counts, and each disagreement with all that it takes to understand and replay it."""

import collections
import dataclasses
import json

from differential.jobs import Job
from differential.stage import Stage
from harness import lab, scheduler

FALSE_VERDICTS = ["false never", "false blocked", "false waiting", "false scheduled"]
FAULTS = [*FALSE_VERDICTS, "failing fix", "misranked fix", "wrong fact", "unchecked fact", "wrong about room"]


@dataclasses.dataclass
class Outcome:
    counts: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    disagreements: list[str] = dataclasses.field(default_factory=list)


def describe(stage: Stage, job: Job, jobs: list[Job], answer: dict, title: str, replay: str) -> str:
    now = scheduler.Queue()
    commands = [command for fix in answer["fixes"] for command in fix["commands"]]
    subjects = job.subjects | set(" ".join(commands).replace("=", " ").replace(",", " ").split())
    causes = ",".join(finding["cause"] for finding in answer["findings"])
    lines = [
        f"{title} [{causes}] [{now.describe(job.id)}]: {replay} --only {job.key}",
        job.describe(stage.ids),
        *(f"parent: {one.describe(stage.ids)}; {now.describe(one.id)}" for one in jobs if one.key in job.parents),
        f"qbot: {answer['verdict']} (Slurm then said {answer['slurm_reason']}): {answer['summary']}",
        *(f"qbot: {finding['cause']} {json.dumps(finding['facts'])}" for finding in answer["findings"]),
        *(f"qbot: {fix['effect']}: {'; '.join(fix['commands']) or fix['text']}" for fix in answer["fixes"]),
        *(f"Slurm: job {line}" for line in scheduler.sizes(job.id)),
        *(f"Slurm: log {line}" for line in stage.complaints(job)),
        *(f"Slurm: node {line}" for line in lab.sh("sinfo -hR -o '%N %T: %E'").splitlines()),
        *(f"| {line}" for line in stage.centre.describe(subjects) + stage.rules.describe(subjects)),
    ]
    return "\n    ".join(lines)


def summary(counts: collections.Counter) -> str:
    jobs = max(counts["jobs"], 1)
    lines = [f"{name}: {counts[name]}" for name in [*sorted(set(counts) - set(FAULTS)), *FAULTS]]
    return "\n".join([*lines, f"{1 - sum(counts[name] for name in FALSE_VERDICTS) / jobs:.2%} of verdicts are right"])
