"""Judges `qbot why --json` on stuck jobs. Slurm is the referee: every printed fix is run as the owner.

The cases of a Scene share a cluster. Each is staged several times over, by a different user each time: one
twin for each fix, and one that is left alone to show whether the verdict is true. Where a case has more
fixes than twins, the scene is played again for the rest.

With PROVE=1 qbot is left out, and the cases' own verdicts and commands are tried on Slurm.
"""

import concurrent.futures
import dataclasses
import os
import re
from collections.abc import Callable

import pytest

from diagnosis.actor import Actor, why
from harness import lab, scheduler

UPDATE = "scontrol update JobId="
PROVE = "PROVE" in os.environ
LEFT_ALONE = {"effect": None, "commands": []}
before_24_11 = pytest.mark.skipif("lab.slurm_release() >= (24, 11)", reason="this Slurm no longer does so")


@dataclasses.dataclass
class Stuck:
    job: str
    verdict: str  # the right one; "a|b" where either is fair
    says: tuple = ()  # patterns that the answer must hold
    never_says: tuple = ()
    unblock: str = ""  # a command of the owner's that lets it run; if there is one, qbot must offer one too
    sooner: str = ""  # the same, for starting at once while the cluster stays as it is
    first_fix: str = ""  # a pattern for the commands of the first fix
    first_fix_never: str = ""  # a pattern that they must not hold
    no_fix: str = ""  # a pattern that no fix's commands may hold
    site: str = ""  # lines of the [site] section of qbot.ini
    keeps_waiting: bool = False  # after a fix it must still wait for the jobs that run now
    behind: tuple = ()  # dead jobs that cancelling must remove too
    deferred: bool = False  # it has a begin time, which the test skips after the fix
    unreachable: bool = False  # its reservation begins after the test, so a fix can only be seen to be accepted
    starts: bool | None = None  # by itself, once others end; the default follows from the verdict


def check_answer(stuck, answer, stranger):
    assert answer["verdict"] in stuck.verdict.split("|"), f"verdict {answer['verdict']}, not {stuck.verdict}"
    texts = [answer["summary"], *(item["text"] for item in answer["findings"] + answer["fixes"])]
    prose = " ".join([*texts, *(command for fix in answer["fixes"] for command in fix["commands"])])
    for text in texts:
        assert text and not re.search(r"\{\{|\}\}|\S  | [.,](\s|$)|\(\)|\(null\)", text), f"broken words: {text!r}"
    for pattern in stuck.says:
        assert re.search(pattern, prose, re.I), f"says nothing of /{pattern}/"
    for pattern in stuck.never_says:
        assert not re.search(pattern, prose, re.I), f"must not say /{pattern}/"
    assert stranger not in str(answer), "names another user"
    effects = [fix["effect"] for fix in answer["fixes"] if fix["commands"]]
    assert not stuck.unblock or "unblocks" in effects, f"no fix that unblocks, though `{stuck.unblock}` does"
    assert not stuck.sooner or "sooner" in effects, f"no fix that starts it sooner, though `{stuck.sooner}` does"
    assert "cancels" not in effects[:-1] or effects[-1] == "cancels", "cancelling is not the last resort"
    if answer["verdict"] == "never":
        assert answer["estimated_start"] is None, "a start time for a job that never starts"
        assert answer["fixes"], "neither a fix nor advice"
    check_offers(stuck, [" ".join(fix["commands"]) for fix in answer["fixes"]] or [""])


def check_offers(stuck, offers):
    assert re.search(stuck.first_fix, offers[0], re.I), f"the first fix is `{offers[0]}`, not /{stuck.first_fix}/"
    for pattern, among in [(stuck.first_fix_never, offers[:1]), (stuck.no_fix, offers)]:
        for commands in among if pattern else ():
            assert not re.search(pattern, commands, re.I), f"must not put forward `{commands}`"


@dataclasses.dataclass
class Case:
    build: Callable
    twins: int
    done: int = 0  # of the tries: each fix, and then leaving the job alone
    tries: int = 1
    fault: str = ""


class Twin:
    """One staging of a case. Its methods are the steps of a scene, in order."""

    def __init__(self, case, me):
        self.case, self.me = case, me
        self.answer = self.fix = None

    def take(self, step, *arguments):
        if self.case.fault:
            return
        try:
            step(self, *arguments)
        except (AssertionError, RuntimeError) as fault:
            self.case.fault = f"{fault}\n{self.describe()}"

    def describe(self):
        lines = [f"ran: {'; '.join(self.fix['commands']) or 'nothing'}"] if self.fix else []
        if self.answer:
            lines += [f"qbot: {self.answer['verdict']}: {self.answer['summary']}"]
            lines += [f"  {item['cause']} ({item['verdict']}): {item['text']}" for item in self.answer["findings"]]
            lines += [f"  {fix['effect']}: {fix['text']} {fix['commands']}" for fix in self.answer["fixes"]]
        return "\n".join([*lines, lab.sh(f"squeue -a -h -t all -u {self.me.user} -o 'Slurm: %i %P %T %r'")])

    def stage(self):
        self.stuck = self.case.build(self.me)

    def fixes(self):
        if PROVE:
            own = {"unblocks": self.stuck.unblock, "sooner": self.stuck.sooner}
            return [{"effect": effect, "commands": [command]} for effect, command in own.items() if command]
        answers = why(self.stuck.job, self.me.user, self.stuck.site)
        assert len(answers) == 1, f"{len(answers)} answers for one job"
        self.answer = answers[0]
        check_answer(self.stuck, self.answer, self.me.stranger.user)
        return [fix for fix in self.answer["fixes"] if fix["commands"]]

    def ask(self, now):
        assert now.waits(self.stuck.job), "the case is wrong: its job is not pending"
        if self.case.done < self.case.tries:
            tries = [*self.fixes(), LEFT_ALONE]
            if self.case.done == 0:
                self.case.tries = len(tries)
            # A way to start sooner is offered only to a job with none ahead, and the other cases' jobs count too.
            may_differ = self.stuck.verdict == "waiting" and not self.stuck.sooner
            assert may_differ or len(tries) == self.case.tries, "twins got different numbers of fixes"
            is_last = self.case.done == self.case.tries - 1
            self.fix = LEFT_ALONE if is_last else tries[min(self.case.done, len(tries) - 1)]
            self.case.done += 1

    def run_fix(self):
        for command in self.fix["commands"]:
            self.me.sh(command)
        if self.stuck.deferred:
            lab.attempt(f"{UPDATE}{self.stuck.job} StartTime=now", self.me.user)

    def look_while_busy(self, now):
        job, effect = self.stuck.job, self.fix["effect"]
        if effect == "cancels":
            assert not any(map(now.waits, [job, *self.stuck.behind])), "cancelling left jobs in the queue"
        elif effect and self.stuck.keeps_waiting:
            assert not now.started(job), "the fix dropped a dependency that was still alive"
        elif effect == "sooner" and self.stuck.sooner:
            assert lab.until(lambda: scheduler.Queue().started(job), 30, 0.5), "it did not start at once"

    def look_when_empty(self, now):
        job, effect = self.stuck.job, self.fix["effect"]
        if effect in ("unblocks", "sooner") and not self.stuck.unreachable:
            assert now.started(job) and not now.waits(job), "after the fix it still waits"
        elif effect is None:
            starts = self.stuck.verdict in ("waiting", "scheduled") if self.stuck.starts is None else self.stuck.starts
            assert now.started(job) == starts, f"the case is wrong: left alone, started={not starts}"


class Scene:
    """before(cluster) and after(cluster) run around the staging.

    Other arguments are those of lab.Cluster: nodes, partitions, files, submit_rule, edit and lines of slurm.conf.
    """

    def __init__(self, before=None, after=None, twins=4, **settings):
        self.before, self.after, self.twins = before, after, twins
        self.settings = {"MinJobAge": 3600} | settings
        self.nodes = [*self.settings.pop("nodes", lab.NODES), scheduler.CLOCK_NODE]
        self.partitions = [*self.settings.pop("partitions", lab.PARTITIONS), scheduler.CLOCK_PARTITION]
        self.accounting = "AccountingStorageType" not in settings
        self.group = None

    def __call__(self, build):
        """Makes a test of a function that takes an Actor and returns a Stuck."""
        case = Case(build, self.twins)
        self.group = self.group or build.__name__

        @pytest.mark.xdist_group(self.group)
        def test(request, host):
            if not case.done and not case.fault:
                tests = [item.function for item in request.session.items]
                self.judge([other.case for other in tests if getattr(other, "scene", None) is self])
            if case.fault:
                pytest.fail(case.fault, pytrace=False)

        test.scene, test.case = self, case
        return test

    def judge(self, cases):
        try:
            while unfinished := [case for case in cases if case.done < case.tries and not case.fault]:
                with lab.Cluster(self.nodes, self.partitions, **self.settings) as cluster:
                    self.play(cluster, unfinished)
        except BaseException as fault:
            for case in cases:
                case.fault = case.fault or f"the scene broke off: {fault!r}"
            raise

    def cast(self, cluster, cases):
        parts = [case for case in cases for _ in range(min(case.twins, case.tries - case.done if case.done else 99))]
        users = list(lab.CROWD)[: 2 * len(parts)]
        if self.accounting:
            cluster.account(f"add user {','.join(users)} account=astro")
        return [Twin(case, Actor(cluster, users.pop(), users.pop())) for case in parts]

    def play(self, cluster, cases):
        twins = self.cast(cluster, cases)
        scheduler.start_clock(cluster)
        if self.before:
            self.before(cluster)
        with concurrent.futures.ThreadPoolExecutor(32) as pool:  # staging is mostly waiting
            list(pool.map(lambda twin: twin.take(Twin.stage), twins))
        if self.after:
            self.after(cluster)
        self.each(twins, Twin.ask, self.settled())
        twins = [twin for twin in twins if twin.fix]
        if self.accounting:
            scheduler.stop_planning(cluster)
        self.each(twins, Twin.run_fix)
        self.each(twins, Twin.look_while_busy, self.settled())
        cluster.let_jobs_finish()
        self.each(twins, Twin.look_when_empty, scheduler.drain())

    @staticmethod
    def settled():
        scheduler.await_backfill()
        return scheduler.Queue()

    @staticmethod
    def each(twins, step, *arguments):
        for twin in twins:
            twin.take(step, *arguments)
