"""One seed: qbot's verdicts and fixes against what Slurm then does."""

import collections
import contextlib
import dataclasses
import json
import random
import re
import subprocess
from collections.abc import Sequence

from differential.centre import Centre
from differential.jobs import Job, make_jobs
from differential.offers import offer_other_nodes
from differential.stage import Stage
from harness import lab, scheduler

FIX_ROUNDS = 3  # a round fixes one job of each family, because a fix may change the job's parents


@dataclasses.dataclass
class Outcome:
    counts: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    disagreements: list[str] = dataclasses.field(default_factory=list)


def ask(jobs: list[Job]) -> dict[str, dict]:
    """qbot's answer on each job, as its owner gets it."""
    answers = {}
    for user in {job.user for job in jobs}:
        ids = [job.id for job in jobs if job.user == user]
        entries = json.loads(lab.sh(f"qbot why --json {' '.join(ids)}", user))["jobs"]
        answers |= {entry["job"].split("_")[0].split("+")[0]: entry for entry in entries}
        if len(entries) != len(ids) or not all(job in answers for job in ids):
            raise RuntimeError(f"asked of {ids}, qbot answered of {[entry['job'] for entry in entries]}")
    return answers


def curing_fixes(answer: dict) -> list[dict]:
    """On an empty cluster, starting sooner means starting now."""
    return [fix for fix in answer["fixes"] if fix["effect"] in ("unblocks", "sooner")]


def families(jobs: Sequence[Job]) -> dict[str, set[str]]:
    """For each job's key, the keys of those joined to it by dependencies, itself among them."""
    family = {job.key: {job.key} for job in jobs}
    namesakes: dict[tuple, str] = {}
    for job in jobs:
        namesake = [namesakes.setdefault((job.user, job.name), job.key)] if job.name else []
        joined = family[job.key].union(*(family.get(key, ()) for key in job.parents + namesake))
        family |= dict.fromkeys(joined, joined)
    return family


class Trial:
    def __init__(self, seed: int, size: int, only: Sequence[str] = ()) -> None:
        self.centre = Centre(seed)
        self.size = size
        self.random = random.Random(seed)
        self.outcome = Outcome()
        self.candidates = make_jobs(self.centre, 5 * size)  # Slurm refuses many
        if only:
            family = families(self.candidates)
            self.candidates = [job for job in self.candidates if family[job.key] & set(only)]
        self.jobs: list[Job] = []
        self.misjudged: set[str] = set()

    def run(self, *, shell: bool = False) -> Outcome:
        self.stage = Stage(self.centre)
        with contextlib.closing(self.stage):
            self.queue_up()
            if shell:
                print(*(job.describe(self.stage.ids) for job in self.jobs), sep="\n", flush=True)
                subprocess.run(["bash", "--norc"], check=False, **lab.identity(None))
            answers = ask(self.jobs)
            self.jobs = [job for job in self.jobs if answers[job.id]["verdict"] is not None]  # it has just started
            self.stage.skip_begin_times(self.jobs)
            self.stage.empty()
            stuck = self.judge_verdicts(answers)
            self.judge_fixes(stuck, answers)
        return self.outcome

    def queue_up(self) -> None:
        self.stage.fill()
        self.stage.apply_rules(late=False)
        for job in self.candidates:
            if len(self.jobs) < self.size and self.stage.submit(job):
                self.jobs.append(job)
        self.stage.apply_rules(late=True)
        self.stage.refund()
        scheduler.await_backfill()
        now = scheduler.Queue()
        self.jobs = [job for job in self.jobs if now.waits(job.id) and not now.started(job.id)]

    def judge_verdicts(self, answers: dict[str, dict]) -> list[Job]:
        """Returns the jobs that qbot and Slurm agree are stuck."""
        verdicts = {job.id: answers[job.id]["verdict"] for job in self.jobs}
        hopeful = [job for job in self.jobs if verdicts[job.id] in ("waiting", "scheduled")]
        expected = [job for job in hopeful if not self.still_reserved(job)]
        now = self.stage.drain(expected)
        if left := [job for job in expected if now.waits(job.id)]:
            self.outcome.counts["left on the idle cluster"] += len(left)
            now = offer_other_nodes(self.stage, left)
        stuck = []
        for job in self.jobs:
            verdict = verdicts[job.id]
            self.outcome.counts.update(["jobs", f"called {verdict}"])
            if verdict in ("never", "blocked"):
                agreed = not now.started(job.id)
                stuck += [job] * (agreed and now.waits(job.id))
            elif verdict == "scheduled":
                agreed = job.may_be_scheduled and (not now.waits(job.id) or self.still_reserved(job))
            else:
                agreed = verdict == "waiting" and not now.waits(job.id)
            if not agreed:
                self.disagree(f"false {verdict}", job, answers[job.id], now)
        return stuck

    def still_reserved(self, job: Job) -> bool:
        """It waits for a reservation that begins after the test ends, or for a namesake that does."""
        kin = [other for other in self.jobs if job.name and (other.user, other.name) == (job.user, job.name)]
        return any(
            other.awaits_reservation and self.stage.cluster.field(other.id, "%T %v").startswith("PENDING later")
            for other in [job, *kin]
        )

    def judge_fixes(self, stuck: list[Job], first_answers: dict[str, dict]) -> None:
        family = families(self.jobs)
        for _ in range(FIX_ROUNDS):
            self.stage.refund()
            # A job on its own gets the fix from when the cluster was full. Others' parents have moved on.
            answers = first_answers | ask([job for job in stuck if job.parents or job.name])
            curable = [job for job in stuck if curing_fixes(answers[job.id])]
            self.random.shuffle(curable)
            chosen = list({min(family[job.key]): job for job in curable}.values())
            # Within a minute, Slurm turns the owner's hold on a job whose dependency has failed into one of staff's.
            chosen.sort(key=lambda job: not (job.parents and "--hold" in job.options))
            if not chosen:
                return
            now = self.run_fixes(chosen, answers)
            stuck = [job for job in stuck if job not in chosen and now.waits(job.id)]

    def run_fixes(self, jobs: list[Job], answers: dict[str, dict]) -> scheduler.Queue:
        notes, refused = {}, set()
        for job in jobs:
            fix = random.Random(f"{self.centre.seed}/{job.key}").choice(curing_fixes(answers[job.id]))
            notes[job.id] = f"ran ({fix['effect']}): {'; '.join(fix['commands'])}"
            for command in fix["commands"]:
                done = lab.attempt(command, job.user)
                # The first command of two may have been enough.
                if done.returncode and "no longer pending" not in done.stderr + done.stdout:
                    notes[job.id] += f"\nrefused: {(done.stderr or done.stdout).strip()}"
                    refused.add(job.id)
        self.stage.skip_begin_times(self.jobs)
        expected = [job for job in jobs if job.id not in refused and not self.still_reserved(job)]
        changed = set(re.findall(r"\d+", " ".join(notes.values())))
        parents = [job for job in self.jobs if job.id in changed and job not in jobs and not self.still_reserved(job)]
        now = self.stage.drain(parents + expected)
        for job in jobs:
            if job.id not in refused and self.waits_for_misjudged(job, now):
                self.outcome.counts["fixes behind a disagreement"] += 1
            elif job.id in refused or job in expected:
                self.outcome.counts["fixes"] += 1
                if job.id in refused or now.waits(job.id) or not now.started(job.id):
                    self.disagree("failing fix", job, answers[job.id], now, notes[job.id])
        return now

    def waits_for_misjudged(self, job: Job, now: scheduler.Queue) -> bool:
        """A fix keeps live dependencies. If one was not alive after all, that has been counted against its verdict."""
        return now.describe(job.id) == "PENDING Dependency" and any(
            key in self.misjudged and now.waits(self.stage.ids[key]) for key in job.parents
        )

    def disagree(self, kind: str, job: Job, answer: dict, now: scheduler.Queue, note: str = "") -> None:
        self.outcome.counts[kind] += 1
        if kind != "failing fix":
            self.misjudged.add(job.key)
        parents = [other for other in self.jobs if other.key in job.parents]
        subjects = job.subjects | set(note.replace("=", " ").replace(";", " ").replace(",", " ").split())
        causes = ",".join(finding["cause"] for finding in answer["findings"])
        lines = [
            job.describe(self.stage.ids),
            *(f"parent: {other.describe(self.stage.ids)}; {now.describe(other.id)}" for other in parents),
            f"qbot: {answer['verdict']} (Slurm then said {answer['slurm_reason']}): {answer['summary']}",
            *(f"qbot: {finding['cause']} {json.dumps(finding['facts'])}" for finding in answer["findings"]),
            *note.splitlines(),
            f"Slurm: {now.describe(job.id)}",
            *(f"Slurm: job {line}" for line in scheduler.sizes(job.id)),
            *(f"Slurm: log {line}" for line in self.stage.complaints(job)),
            *(f"Slurm: node {line}" for line in lab.sh("sinfo -hR -o '%N %T: %E'").splitlines()),
            *(f"| {line}" for line in self.centre.describe(subjects)),
        ]
        title = f"{kind} [{causes}] [{now.describe(job.id)}]: --seed {self.centre.seed} --only {job.key}"
        self.outcome.disagreements.append("\n    ".join([title, *lines]))
