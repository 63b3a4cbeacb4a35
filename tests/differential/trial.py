"""One seed: what qbot says of each job against what Slurm shows, and against what Slurm then does."""

import contextlib
import enum
import json
import random
import re
import subprocess
import time
from collections.abc import Collection, Sequence

from differential import facts, ranking, report
from differential.centre import Centre
from differential.dump import Dump
from differential.facts.table import DOUBTS
from differential.jobs import Job, make_jobs, make_load
from differential.rules import Rules
from differential.stage import Stage
from harness import lab, scheduler

FIX_ROUNDS = 3  # a round fixes one job of each family, because a fix may change the job's parents
SHARE_FIXED = 0.6  # of the stuck jobs; the others are left alone, to tell `never` from `blocked`
MOST_SHORTCUTS = 4
NO_ROOM = ("short_of_cpus", "short_of_nodes", "short_of_gres", "short_of_memory", "free_but_reserved")


class Started(enum.IntEnum):
    """The steps that a job may need before it starts, in the order in which the test takes them."""

    WHEN_OTHERS_ENDED = enum.auto()
    WITH_ITS_RESERVATION = enum.auto()
    WHEN_ALL_WAS_BACK = enum.auto()
    NEVER = enum.auto()


def ask(jobs: list[Job]) -> dict[str, dict]:
    """qbot's answer on each job, as its owner gets it."""
    answers = {}
    for user in {job.user for job in jobs}:
        ids = [job.id for job in jobs if job.user == user]
        entries = json.loads(lab.sh(f"qbot why --json {' '.join(ids)}", user))["jobs"]
        answers |= {re.match(r"\d+", entry["job"]).group(): entry for entry in entries}
        if len(entries) != len(ids) or not all(job in answers for job in ids):
            raise RuntimeError(f"asked of {ids}, qbot answered of {[entry['job'] for entry in entries]}")
    return answers


def fixes_of(answer: dict, *effects: str) -> list[dict]:
    return [fix for fix in answer["fixes"] if fix["effect"] in effects]


def families(jobs: Sequence[Job]) -> dict[str, set[str]]:
    """For each job's key, the keys of those joined to it by dependencies, itself among them."""
    family = {job.key: {job.key} for job in jobs}
    namesakes: dict[tuple, str] = {}
    for job in jobs:
        namesake = [namesakes.setdefault((job.user, job.name), job.key)] if job.name else []
        joined = family[job.key].union(*(family.get(key, ()) for key in job.parents + namesake))
        family |= dict.fromkeys(joined, joined)
    return family


def asked_to_wait(state: Dump, job: Job) -> bool:
    """For a dependency, a begin time, its reservation or the array's other tasks. Nobody asks for a requeue."""
    records = state.family(job.id)
    running = sum(record.running for record in records)
    return any(
        record.get("Dependency")
        or (record.number("EligibleTime") > state.began and not record.number("Restarts"))
        or int(state.reservations.get(record.get("Reservation"), {}).get("StartTime", 0)) > state.began
        or 0 < record.number("ArrayTaskThrottle") <= running
        for record in records
        if record.pending
    )


class Trial:
    def __init__(self, seed: int, size: int, also: Sequence[str] = (), only: Sequence[str] = ()) -> None:
        self.rules = Rules(Centre(seed, also))
        self.seed, self.size, self.only = seed, size, only
        self.replay = f"--seed {seed} --size {size}" + f" --also {' '.join(also)}" * bool(also)
        self.outcome = report.Outcome()
        self.accepted: list[Job] = []
        self.jobs: list[Job] = []  # those that were pending when qbot was asked
        self.started: dict[str, Started] = {}
        self.touched: set[str] = set()  # the keys of those that were given a fix, and of their kin
        self.postponed: list[tuple[Job, str]] = []  # fixes that can be judged only when a reservation begins

    def run(self, *, shell: bool = False) -> report.Outcome:
        self.stage = Stage(self.rules)
        with contextlib.closing(self.stage):
            self.queue_up()
            if shell:
                print(*(job.describe(self.stage.ids) for job in self.accepted), sep="\n", flush=True)
                subprocess.run(["bash", "--norc"], check=False, **lab.identity(None))
            self.ask_and_dump()
            self.judge_facts()
            self.judge_shortcuts()
            self.judge_room()
            self.stage.cluster.let_jobs_finish()
            self.note_starts(Started.WHEN_OTHERS_ENDED, self.stage.drain())
            self.run_fixes()
            self.let_time_pass()
            self.judge_verdicts()
        return self.outcome

    def queue_up(self) -> None:
        stage = self.stage
        stage.prepare()
        self.accepted += filter(stage.submit, make_load(stage.centre))
        scheduler.await_backfill()
        stage.apply_rules(late=False)
        goal = len(self.accepted) + self.size
        for job in make_jobs(self.rules, 4 * self.size):  # Slurm refuses some
            if len(self.accepted) < goal and stage.submit(job):
                self.accepted.append(job)
        self.family = families(self.accepted)
        stage.apply_rules(late=True)
        stage.refund()

    def ask_and_dump(self) -> None:
        self.stage.settle()
        self.stage.asked.touch()
        for _ in range(30):
            summary = Dump.summary()
            time.sleep(1.2)
            if Dump.summary() != summary:
                continue
            self.state, self.before = Dump(), scheduler.Queue()
            self.jobs = [job for job in self.accepted if self.before.waits(job.id)]
            for job in self.jobs:
                self.state.restore_memory(job.id, job.options)
            self.answers = ask(self.jobs)
            self.state.close()
            if Dump.summary() == summary:
                return
        raise RuntimeError(f"the queue does not stand still: {set(summary) ^ set(Dump.summary())}")

    def judge_facts(self) -> None:
        for job in self.jobs:
            answer = self.answers[job.id]
            tally = facts.check_answer(self.state, answer, self.answers)
            self.outcome.counts += tally.counts
            for kind, fault in tally.faults:
                self.disagree(kind, job, fault)
            if faults := list(ranking.faults(self.state, answer)):
                self.disagree("misranked fix", job, "; ".join(dict.fromkeys(faults)))

    def some_started(self, job: Job, now: scheduler.Queue) -> bool:
        """Any of the tasks or parts that were pending when qbot was asked."""
        pending = {record.id for record in self.before.records[job.id] if record.state == "PENDING"}
        return any(record.ran for record in now.records[job.id] if record.id in pending)

    def all_started(self, job: Job, now: scheduler.Queue) -> bool:
        return self.some_started(job, now) and not now.waits(job.id)

    def queue_facts(self, job: Job) -> dict:
        first = self.answers[job.id]["findings"][0]
        return first["facts"] if first["cause"] == "queue" else {}

    def judge_shortcuts(self) -> None:
        """While the cluster stays as it is, a job must start if it was to start soon, or is given a `sooner` fix."""
        soon = [job for job in self.jobs if "starts_soon" in self.queue_facts(job)]
        waiting = [job for job in self.jobs if self.answers[job.id]["verdict"] == "waiting" and job not in soon]
        offered = [
            job for job in waiting if fixes_of(self.answers[job.id], "sooner") and len(self.family[job.key]) == 1
        ]
        chosen = random.Random(self.seed).sample(offered, min(len(offered), MOST_SHORTCUTS))
        notes = {job.id: self.run_fix(job, self.answers[job.id], "sooner") for job in chosen}
        now = self.stage.settle(self.before.running) if soon or chosen else self.before
        for job in soon:
            self.judge_claim(job, "it should start soon", self.some_started(job, now))
        for job in chosen:
            self.judge_fix(job, notes[job.id], self.some_started(job, now))
            self.jobs.remove(job)  # the verdict was on the job as it was

    def judge_room(self) -> None:
        """Once no nodes are kept for others, a job must start if there is room for it, and not if there is none."""
        self.stage.stop_planning()
        now = self.stage.settle(self.before.running)
        for job in self.jobs:
            said = self.queue_facts(job)
            if said.get("kept_for_others"):
                self.judge_claim(job, "there is room", self.some_started(job, now))
            # A job that has been preempted has left room that was not there.
            elif any(name in said for name in NO_ROOM) and now.running == self.before.running:
                there = any(record.partition == said["partition"] for record in now.records[job.id])
                self.judge_claim(job, "there is no room", not (there and self.some_started(job, now)))

    def judge_claim(self, job: Job, claim: str, true: bool) -> None:
        self.outcome.counts[f"said {claim}"] += 1
        if not true:
            self.disagree("wrong about room", job, f"said {claim}")

    def note_starts(self, step: Started, now: scheduler.Queue, but: Collection[str] = ()) -> None:
        """An array that was called stuck has started with its first task, and any other with its last."""
        for job in self.jobs:
            verdict = self.answers[job.id]["verdict"]
            strict = verdict == "never" or verdict == "blocked" and step < Started.WHEN_ALL_WAS_BACK
            if job.key not in but and (self.some_started if strict else self.all_started)(job, now):
                self.started.setdefault(job.id, step)

    def awaits_reservation(self, job: Job) -> bool:
        """It names one that has not begun, or waits for a namesake that does."""
        kin = [other for other in self.jobs if job.name and (other.user, other.name) == (job.user, job.name)]
        return any(other.awaits_reservation for other in [job, *kin])

    def run_fix(self, job: Job, answer: dict, *effects: str) -> str:
        fix = random.Random(f"{self.seed}/{job.key}").choice(fixes_of(answer, *effects))
        note = f"ran ({fix['effect']}) {'; '.join(fix['commands'])}"
        for command in fix["commands"]:
            done = lab.attempt(command, job.user)
            # The first command of two may have been enough.
            if done.returncode and "no longer pending" not in done.stderr + done.stdout:
                note += f"; refused: {' '.join((done.stderr or done.stdout).split())}"
        return note

    def judge_fix(self, job: Job, note: str, started: bool) -> None:
        self.outcome.counts["fixes"] += 1
        if not started or "; refused: " in note:
            self.disagree("failing fix", job, note)

    def run_fixes(self) -> None:
        """On the empty cluster, where starting sooner means starting now."""
        stuck = [
            job
            for job in self.jobs
            if self.answers[job.id]["verdict"] in ("never", "blocked") and job.id not in self.started
            if random.Random(f"{self.seed}/{min(self.family[job.key])}/fixed").random() < SHARE_FIXED
        ]
        for _ in range(FIX_ROUNDS):
            # A plain job gets the fix from when the cluster was full. Parents move on, and Slurm splits arrays.
            answers = self.answers | ask([job for job in stuck if job.parents or job.name or job.is_array])
            curable = [job for job in stuck if fixes_of(answers[job.id], "unblocks", "sooner")]
            random.Random(self.seed).shuffle(curable)
            chosen = list({min(self.family[job.key]): job for job in curable}.values())
            if not chosen:
                return
            # Within a minute, Slurm turns the owner's hold on a job whose dependency has failed into one of staff's.
            chosen.sort(key=lambda job: not (job.parents and "--hold" in job.options))
            notes = {job.id: self.run_fix(job, answers[job.id], "unblocks", "sooner") for job in chosen}
            now = self.stage.drain()
            self.touched.update(*(self.family[job.key] for job in chosen))
            self.note_starts(Started.WHEN_OTHERS_ENDED, now, but=self.touched)
            for job in chosen:
                if self.awaits_reservation(job) and now.waits(job.id):
                    self.postponed.append((job, notes[job.id]))
                else:
                    self.judge_fix(job, notes[job.id], self.all_started(job, now))
            stuck = [job for job in stuck if job not in chosen and now.waits(job.id)]

    def let_time_pass(self) -> None:
        stage = self.stage
        if "later" in self.rules.reservations and stage.begin_reservation():
            self.note_starts(Started.WITH_ITS_RESERVATION, stage.drain())
        for job, note in self.postponed:
            self.judge_fix(job, note, self.all_started(job, scheduler.Queue()))
        for step in (stage.restore_service, stage.end_reservations):
            if step():
                self.note_starts(Started.WHEN_ALL_WAS_BACK, stage.drain())

    def right_verdicts(self, job: Job) -> set[str]:
        step = self.started.get(job.id, Started.NEVER)
        if step == Started.WHEN_OTHERS_ENDED:
            return {"scheduled" if asked_to_wait(self.state, job) else "waiting"}
        if job.key in self.touched:  # whatever it did later may be the work of a fix
            return {"never", "blocked"} | (
                {"scheduled"} if self.awaits_reservation(job) and step < Started.NEVER else set()
            )
        if step == Started.NEVER:
            return {"never"}
        if not self.awaits_reservation(job):
            return {"blocked"}
        # What is out of service today says nothing of a day that lies ahead.
        return {"scheduled"} if step == Started.WITH_ITS_RESERVATION else {"scheduled", "blocked"}

    def was_in_doubt(self, job: Job) -> bool:
        """That excuses no wrong verdict. It is counted to show how much rests on such warnings."""
        causes = {finding["cause"] for finding in self.answers[job.id]["findings"]}
        return bool(causes & {*DOUBTS, "other-reason"} or self.queue_facts(job).get("unexplained"))

    def judge_verdicts(self) -> None:
        for job in self.jobs:
            answer, right = self.answers[job.id], self.right_verdicts(job)
            doubts = ["said it may not start"] * self.was_in_doubt(job)
            self.outcome.counts.update(["jobs", f"called {answer['verdict']}", *doubts])
            if answer["verdict"] not in right:
                self.outcome.counts["false verdicts that said so"] += len(doubts)
                self.disagree(f"false {answer['verdict']}", job, f"it was {' or '.join(sorted(right))}")

    def disagree(self, kind: str, job: Job, detail: str) -> None:
        self.outcome.counts[kind] += 1
        if not self.only or job.key in self.only:
            text = report.describe(
                self.stage, job, self.accepted, self.answers[job.id], f"{kind}: {detail}", self.replay
            )
            self.outcome.disagreements.append(text)
