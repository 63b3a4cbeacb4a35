"""`qbot check` against the real sbatch. Run as root, in tests/: /usr/bin/python3 -m differential.submissions

Each script is checked and then submitted, half of them to a busy cluster and half to an idle one. So is each fix.
"""

import argparse
import collections
import dataclasses
import json
import re
import shutil
import subprocess
import sys
import time

from differential.centre import Centre
from differential.jobs import Job, make_load
from differential.rules import Rule, Rules
from differential.scripts import Script, make_script
from differential.stage import Stage
from harness import lab, scheduler

FAULTS = ["wrong submission", "refused fix", "stuck fix", "false never", "false waiting", "broken check"]
FOLDER = lab.ROOT / "scripts"


@dataclasses.dataclass
class Submitted:
    job: Job
    story: str
    promise: str  # "fix", or the verdict


class Trial:
    def __init__(self, seed: int) -> None:
        self.centre = Centre(seed, ["gpus", "limits"])
        self.centre.submit_rule = None  # tests/e2e/test_check.py has the rules of sites
        self.rules = Rules(self.centre)
        self.centre.settings |= {"MaxArraySize": 11, "EnforcePartLimits": ["NO", "ALL", "NO", "ANY"][seed % 4]}
        if seed % 3 == 0:
            self.rules.all.append(Rule("q2", "sacctmgr modify qos q2 set MaxSubmitJobsPerUser=5", False))
        self.counts: collections.Counter = collections.Counter()
        self.disagreements: list[str] = []
        self.submitted: list[Submitted] = []

    def disagree(self, fault: str, job: Job, story: str) -> None:
        self.counts[fault] += 1
        subjects = job.subjects | {"batch", "normal", "astro"}
        rules = "\n".join(self.centre.describe(subjects) + self.rules.describe(subjects))
        self.disagreements.append(f"{fault}: --seed {self.centre.seed} --only {job.key[1:]}\n{story}\n{rules}")

    @staticmethod
    def run_as_owner(script: Script, command: str) -> subprocess.CompletedProcess:
        """On a fresh copy of the script, since a fix may edit it."""
        path = FOLDER / script.job.user / script.file
        path.write_text(script.text, newline="")
        shutil.chown(path, script.job.user)
        return lab.attempt(f"cd {path.parent}; {command}", script.job.user)

    def note(self, script: Script, done: subprocess.CompletedProcess, story: str, promise: str) -> None:
        job = dataclasses.replace(script.job, id=re.search(r"\d+", done.stdout).group())
        self.submitted.append(Submitted(job, story, promise))

    def try_script(self, script: Script) -> None:
        checked = self.run_as_owner(script, script.line("qbot check --json"))
        self.counts["scripts"] += 1
        if checked.returncode not in (0, 3) or checked.stderr:
            self.disagree("broken check", script.job, f"{script.describe()}{checked.stderr}")
            return
        answer = json.loads(checked.stdout)
        story = f"{script.describe()}qbot: {answer['summary']}"
        fixes = [fix for fix in answer["fixes"] if fix["commands"]]
        done = self.run_as_owner(script, script.line("sbatch"))
        self.counts["refused" if done.returncode else "accepted"] += 1
        if answer["submission"] != ("refused" if done.returncode else "accepted"):
            self.disagree("wrong submission", script.job, f"{story}\nsbatch: {done.stdout}{done.stderr}")
        if answer["verdict"] == "never":
            self.counts["hopeless"] += 1
            self.counts["hopeless with a command"] += bool(fixes)
            self.counts["unexplained"] += answer["findings"][0]["cause"] == "refused"
        # A fix is instead of the job, and a job that can never run would hold up its namesakes for good.
        if done.returncode == 0 and (fixes or script.job.name) and answer["verdict"] != "never":
            lab.attempt(f"scancel {done.stdout.split()[-1]}")
        elif done.returncode == 0:
            self.note(script, done, story, answer["verdict"])
        for fix in fixes:
            self.try_fix(script, fix, story, alone=len(fixes) == 1 and done.returncode != 0)

    def try_fix(self, script: Script, fix: dict, story: str, *, alone: bool) -> None:
        command = " && ".join(fix["commands"])
        done = self.run_as_owner(script, script.shell(command))
        story += f"\nfix: {command}"
        if done.returncode and not alone and re.search(r"Submit", done.stderr):
            self.counts["fixes crowded out by the test"] += 1
            return
        self.counts["fixes"] += 1
        if done.returncode:
            self.disagree("refused fix", script.job, f"{story}\nsbatch: {done.stderr}")
        else:
            self.note(script, done, story, "fix")

    def see_what_starts(self, stage: Stage) -> None:
        """Judge all that has been submitted, and leave the queue empty."""
        hopeful = [item.job for item in self.submitted if item.promise not in ("never", "blocked")]
        for item in self.submitted:
            if "--hold" in item.job.options:
                lab.attempt(f"scontrol release {item.job.id}", item.job.user)
        stage.stop_planning()
        stage.cluster.let_jobs_finish()
        # Those called never have had their chance once the queue is at rest, and may then make way.
        queue = stage.drain()
        for item in self.submitted:
            if item.promise in ("never", "blocked"):
                lab.attempt(f"scancel {item.job.id}")
                if queue.started(item.job.id) and item.promise == "never":
                    self.disagree("false never", item.job, item.story)
        queue = stage.drain()
        for item in self.submitted:
            if item.job in hopeful and not queue.started(item.job.id):
                fault = "stuck fix" if item.promise == "fix" else "false waiting"
                state = "\n".join([queue.describe(item.job.id), *scheduler.sizes(item.job.id)])
                self.disagree(fault, item.job, f"{item.story}\nSlurm: {state}")
        lab.attempt(f"scancel {' '.join(item.job.id for item in self.submitted)}")
        self.submitted = []
        stage.refund()

    def run(self, size: int, only: list[int]) -> "Trial":
        for user in lab.USERS:
            (FOLDER / user).mkdir(parents=True, exist_ok=True)
            shutil.chown(FOLDER / user, user)
        stage = Stage(self.rules)
        try:
            stage.prepare()
            for job in make_load(self.centre):
                stage.submit(job)
            scheduler.await_backfill()
            stage.apply_rules(late=False)
            stage.apply_rules(late=True)
            for numbers in (range(size // 2), range(size // 2, size)):
                for number in numbers:
                    if not only or number in only:
                        self.try_script(make_script(self.rules, number, stage.ids))
                self.see_what_starts(stage)
        finally:
            stage.close()
        return self


def main() -> int:
    parser = argparse.ArgumentParser(prog="differential.submissions", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the first cluster; the others count on")
    parser.add_argument("--clusters", type=int, default=1)
    parser.add_argument("--size", type=int, default=100, help="scripts for each cluster")
    parser.add_argument("--only", type=int, nargs="+", default=[], metavar="N", help="just these scripts")
    arguments = parser.parse_args()
    lab.isolate()
    lab.prepare_host()
    began, counts = time.monotonic(), collections.Counter()
    for seed in range(arguments.seed, arguments.seed + arguments.clusters):
        trial = Trial(seed).run(arguments.size, arguments.only)
        counts += trial.counts
        print("".join(f"{text}\n\n" for text in trial.disagreements), end="", flush=True)
    print(", ".join(f"{name} {counts[name]}" for name in [*sorted(set(counts) - set(FAULTS)), *FAULTS]))
    print(f"{time.monotonic() - began:.0f} s")
    return int(any(counts[fault] for fault in FAULTS if fault != "false waiting"))


if __name__ == "__main__":
    sys.exit(main())
