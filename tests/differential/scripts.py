"""Random jobs written as people write them: in a script, on the command line or in the environment, and with slips."""

import dataclasses
import random
import shlex

from differential.centre import Centre
from differential.jobs import Job, Maker
from differential.rules import Rules

LONG = {
    **{"-A": "account", "-q": "qos", "-p": "partition", "-t": "time", "-n": "ntasks", "-c": "cpus-per-task"},
    **{"-N": "nodes", "-C": "constraint", "-w": "nodelist", "-x": "exclude", "-L": "licenses", "-d": "dependency"},
    "-J": "job-name",
}
VARIABLES = {
    **{"account": "SBATCH_ACCOUNT", "qos": "SBATCH_QOS", "partition": "SBATCH_PARTITION", "time": "SBATCH_TIMELIMIT"},
    **{"gres": "SBATCH_GRES", "constraint": "SBATCH_CONSTRAINT", "mem": "SBATCH_MEM_PER_NODE"},
}
WRONG_OPTIONS = [
    *["--partition=Batch", "--partition=gpus", "--partition=batch,debug", "--account=astor", "--account=chem"],
    *["--qos=nromal", "--qos=long", "--qos=pq", "--constraint=intle", "--constraint=skylake", "--gres=gpus:1"],
    *["--gres=gpu:A100:1", "--gres=gpu:v100:1", "--licenses=matlab:9", "--licenses=Matlab", "--licenses=comsol"],
    *["--reservation=corse", "--reservation=course", "--nodelist=z9", "--exclude=z9", "--dependency=afterok:77"],
    *["--dependency=afterok:", "--array=1-20", "--array=1-6", "--array=5-1", "--time=2h", "--mem=1.5G"],
    *["--cpus-per-task=40", "--workdir=/tmp", "--mail-type=sometimes", "--mem-per-cpu=1000"],
]
LINE_SLIPS = [("--", "\N{EN DASH}"), ("=", " = "), ("--", "-"), (" ", "\N{NO-BREAK SPACE}"), ("-per-", "_per_")]


@dataclasses.dataclass
class Script:
    job: Job
    text: str
    arguments: list[str]
    environment: dict[str, str]
    on_input: bool

    @property
    def file(self) -> str:
        return f"{self.job.key}.sh"

    def shell(self, command: str) -> str:
        """The command as the owner would run it, with the script's environment."""
        return "".join(f"export {name}={shlex.quote(value)}; " for name, value in self.environment.items()) + command

    def line(self, program: str) -> str:
        return self.shell(f"{program} {shlex.join(self.arguments)} {'< ' * self.on_input}{self.file}")

    def describe(self) -> str:
        return f"{self.job.user}$ {self.line('sbatch')}\n{self.text}"


def _components(job: Job, ids: dict[str, str]) -> list[list[list[str]]]:
    """For each component, the words of each option."""
    components: list[list[list[str]]] = [[]]
    for word in (option.format_map(ids) for option in job.options):
        if word == ":":
            components.append([])
        elif word.startswith("-"):
            components[-1].append([word])
        else:
            components[-1][-1].append(word)
    return components


class Writer:
    def __init__(self, centre: Centre, job: Job) -> None:
        self.random = random.Random(f"{centre.seed}/{job.key}/script")
        self.script = Script(job, "", [], {}, self.chance(0.05))
        self.lines = ["#!/bin/sh", "#SBATCH -o /dev/null"]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def add(self, words: list[str], *, may_leave_script: bool) -> None:
        if words[0] in LONG and self.chance(0.6):
            words = [f"--{LONG[words[0]]}={words[1]}"]
        name, _, value = words[0].removeprefix("--").partition("=")
        if may_leave_script and self.chance(0.12):
            self.script.arguments += words
        elif may_leave_script and name in VARIABLES and self.chance(0.05):
            self.script.environment[VARIABLES[name]] = value
        else:
            line = f"#SBATCH {' '.join(words)}" + "  # why" * self.chance(0.1)
            self.lines.append(line.replace(*self.random.choice(LINE_SLIPS), 1) if self.chance(0.012) else line)

    def write(self, ids: dict[str, str]) -> Script:
        components = _components(self.script.job, ids)
        for number, options in enumerate(components):
            self.lines += ["#SBATCH hetjob"] * bool(number)
            for words in options:
                # Many people leave these to the defaults.
                if words[0] not in ("-A", "-q", "-p") or self.chance(0.75):
                    self.add(words, may_leave_script=len(components) == 1)
        if self.chance(0.2):
            self.add([self.random.choice(WRONG_OPTIONS)], may_leave_script=len(components) == 1)
        self.script.text = ("\r\n" if self.chance(0.02) else "\n").join([*self.lines, "true", ""])
        return self.script


def make_script(rules: Rules, number: int, ids: dict[str, str]) -> Script:
    """Script number n of a seed is always the same. It waits for no job but those in ids."""
    for attempt in range(100):
        earlier = [Job(f"absent{n}", "") for n in range(number * 100 + attempt)]
        job = Maker(rules, earlier).make()
        if set(job.parents) <= set(ids) and not job.awaits_reservation:
            job.key = f"s{number}"
            return Writer(rules.centre, job).write(ids)
    raise RuntimeError("no job without a parent was made")
