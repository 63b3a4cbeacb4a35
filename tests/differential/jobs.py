"""Random jobs. Job number n of a seed is always the same, whatever Slurm made of the others."""

import dataclasses
import random
import shlex

from differential.centre import ACCOUNTS, JOB_QOS, LICENCES, MINUTES, Centre

FEATURES = [
    *["intel", "amd", "ib", "r1", "intel&ib", "amd&r2", "intel|amd", "ib|r1", "intel&amd", "r1&ib&amd"],
    *["[r1|r2]", "(intel&ib)|r2", "(r1|r2)&ib", "ib*2", "[intel*1&amd*1]"],
]
# Jobs to depend on that are there before the random ones, with their exit codes.
ENDED = {"succeeded": 0, "failed": 3}
RUNNING = {"succeeding": 0, "failing": 1}


@dataclasses.dataclass
class Job:
    key: str
    user: str
    options: list[str] = dataclasses.field(default_factory=list)  # {key} stands for another job's id
    subjects: set[str] = dataclasses.field(default_factory=set)  # as in Rule
    parents: list[str] = dataclasses.field(default_factory=list)
    exit_code: int = 0
    name: str = ""  # shared with others, for --dependency=singleton
    held_by_staff: bool = False
    begins_later: bool = False
    awaits_reservation: bool = False
    is_array: bool = False
    is_throttled: bool = False
    id: str = ""  # once Slurm has taken it

    @property
    def may_be_scheduled(self) -> bool:
        return bool(self.parents or self.name or self.begins_later or self.awaits_reservation or self.is_throttled)

    def command(self, ids: dict[str, str]) -> list[str]:
        options = [option.format_map(ids) for option in self.options]
        return ["sbatch", "--parsable", "-o", "/dev/null", *options, "--wrap", f"exit {self.exit_code}"]

    def describe(self, ids: dict[str, str]) -> str:
        line = f"{self.user}$ {shlex.join(['sbatch', *self.command(ids)[4:]])}  # {self.key}, id {self.id}"
        return line + ", then held by staff" * self.held_by_staff


class Maker:
    def __init__(self, centre: Centre, earlier: list[Job]) -> None:
        self.centre = centre
        self.earlier = earlier
        self.random = random.Random(f"{centre.seed}/{len(earlier)}")
        self.pick = self.random.choice
        self.job = Job(f"j{len(earlier)}", self.pick(list(ACCOUNTS)), exit_code=int(self.chance(0.1)))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def add(self, probability: float, *choices: str) -> str:
        """Perhaps add one of these sets of options."""
        if not self.chance(probability):
            return ""
        choice = self.pick(choices)
        self.job.options += choice.split()
        return choice

    def make(self) -> Job:
        job = self.job
        account, qos = self.pick(ACCOUNTS[job.user]), self.pick(["normal", *JOB_QOS])
        job.subjects |= {job.user, account, qos}
        job.options += ["-A", account, "-q", qos]
        self.dependencies()
        self.add(0.05, "--hold")
        job.held_by_staff = self.chance(0.01)
        job.begins_later = bool(self.add(0.03, "--begin=now+10minutes"))
        if self.chance(0.04):
            self.component()
            job.options += [":", "-A", account, "-q", qos]
            self.component()
            return job
        self.component()
        self.placement()
        array = self.add(0.05, "--array=1-2", "--array=0-4:2", "--array=1-3%1")
        job.is_array, job.is_throttled = bool(array), "%" in array
        return job

    def component(self) -> None:
        partitions = self.random.sample(list(self.centre.partitions), 2 if self.chance(0.15) else 1)
        self.job.subjects |= set(partitions)
        self.job.options += ["-p", ",".join(partitions)]
        minutes = self.random.choices([*MINUTES, 0], weights=[20, 20, 15, 12, 8, 6, 4, 3, 1])[0]
        if self.add(0.9, f"-t {minutes}") and minutes > 60:
            self.add(0.15, f"--time-min={self.pick([m for m in MINUTES if m < minutes])}")
        size = self.size()
        gpus = self.gpus(size)
        memory = [f"--mem={self.pick([1000, 4000, 14000, 30000, 60000, 100000])}"] * 4 + ["--mem=0"]
        memory += [f"--mem-per-cpu={self.pick([500, 2000, 3000, 8000])}"] * 3
        self.add(0.4, *memory, *[f"--mem-per-gpu={self.pick([2000, 20000])}"] * (2 if gpus else 0))
        self.add(0.15, *(f"-C {expression}" for expression in FEATURES))
        self.add(0.07, "--exclusive")

    def size(self) -> str:
        nodes, tasks, cpus = self.pick([1, 2, 2, 3, 4]), self.pick([2, 3, 4, 8, 12, 20, 40]), self.pick([2, 3, 4])
        size = self.add(
            0.7,
            f"-n {tasks}",
            f"-c {self.pick([2, 3, 4, 8, 12, 16, 24])}",
            f"-N {nodes}",
            f"-N {nodes}-{nodes + 2}",
            f"-N {nodes} -n {max(nodes, tasks)}",
            f"-N {nodes} --ntasks-per-node={self.pick([1, 2, 4, 10])}",
            f"-N {nodes} --ntasks-per-node=2 -c {cpus}",
            f"-n {min(tasks, 8)} -c {cpus}",
        )
        self.add(0.02, "--threads-per-core=1", "--ntasks-per-core=1", "--mincpus=6", "--tmp=5000")
        return size

    def gpus(self, size: str) -> str:
        count = self.pick(["", "", "a100:", "t4:"]) + str(self.pick([1, 1, 2, 3, 4]))
        spellings = [f"--gres=gpu:{count}", f"--gres=gpu:{count}", f"--gpus-per-node={count}", "--gres=gpu"]
        spellings += [f"--gpus={count}", "--gpus=6"] + [f"--gpus-per-task={self.pick([1, 2])}"] * 3 * ("-n" in size)
        gpus = self.add(0.25, *spellings)
        if gpus and "-c" not in size:
            self.add(0.1, "--cpus-per-gpu=2", "--cpus-per-gpu=6")
        return gpus

    def placement(self) -> None:
        def nodes(most: int) -> str:
            return ",".join(self.random.sample(self.centre.names, self.random.randint(1, most)))

        self.add(0.15, f"-w {nodes(1)}", f"-w {nodes(2)}", f"-x {nodes(3)}")
        self.add(0.08, *(f"-L {name}:{count}" for name, most in LICENCES.items() for count in (1, most)))
        mine = [name for name, users in self.centre.reservations.items() if self.job.user in users]
        if mine:
            reservation = self.add(0.15, *(f"--reservation={name}" for name in mine))
            self.job.awaits_reservation = reservation.endswith("later")

    def dependencies(self) -> None:
        if self.chance(0.04):
            self.job.name = f"name{len(self.earlier) // 40}"
            self.job.options += ["-J", self.job.name, "-d", "singleton"]
        elif self.chance(0.16):
            terms = [self.term() for _ in range(self.pick([1, 1, 1, 2]))]
            self.job.options += ["-d", self.pick(",?").join(terms)]

    def term(self) -> str:
        """One whose fate can be told in advance: nobody can know how a job that has yet to end will end."""
        recent = [job for job in self.earlier[-12:] if not job.awaits_reservation]
        candidates = [job for job in recent if job.user == self.job.user or self.chance(0.1)]
        if candidates and self.chance(0.7):
            parent = self.pick(candidates)
            key, exit_code = parent.key, parent.exit_code
        else:
            key, exit_code = self.pick(list((ENDED | RUNNING).items()))
        self.job.parents.append(key)
        outcomes = ["afterok", "afternotok"] if key in ENDED else ["afternotok" if exit_code else "afterok"]
        return f"{self.pick([*outcomes * 3, 'afterany', 'after'])}:{{{key}}}"


def make_jobs(centre: Centre, count: int) -> list[Job]:
    jobs: list[Job] = []
    while len(jobs) < count:
        jobs.append(Maker(centre, jobs).make())
    return jobs
