"""Random jobs. Job number n of a seed is always the same, whatever Slurm made of the others."""

import dataclasses
import shlex

from differential.centre import LICENCES, Centre, Dice
from differential.rules import ACCOUNTS, JOB_QOS, MINUTES, Rules

FEATURES = [
    *["intel", "amd", "ib", "r1", "intel&ib", "amd&r2", "intel|amd", "ib|r1", "intel&amd", "r1&ib&amd"],
    *["[r1|r2]", "(intel&ib)|r2", "(r1|r2)&ib", "ib*2", "[intel*1&amd*1]"],
]
PARTITION_WEIGHTS = {"batch": 10, "gpu": 9, "long": 3, "bigmem": 1, "short": 2, "spare": 3}
# Jobs to depend on that are there before the random ones, with their exit codes.
ENDED = {"succeeded": 0, "failed": 3, "cancelled": 1, "partly_failed": 1}
RUNNING = {"succeeding": 0, "failing": 1}
# So many jobs are written with no regard to what their partition has.
CARELESS = 0.25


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
    is_array: bool = False
    has_deadline: bool = False
    awaits_reservation: bool = False
    id: str = ""  # once Slurm has taken it

    def arguments(self, ids: dict[str, str]) -> list[str]:
        return [option.format_map(ids) for option in self.options]

    def describe(self, ids: dict[str, str]) -> str:
        line = f"{self.user}$ {shlex.join(['sbatch', *self.arguments(ids)])}  # {self.key}, id {self.id}"
        return line + ", then held by staff" * self.held_by_staff


class Maker(Dice):
    def __init__(self, rules: Rules, earlier: list[Job]) -> None:
        super().__init__(f"{rules.centre.seed}/{len(earlier)}")
        self.centre, self.rules, self.earlier = rules.centre, rules, earlier
        self.job = Job(f"j{len(earlier)}", self.pick(list(ACCOUNTS)), exit_code=int(self.chance(0.1)))
        self.careless = self.chance(CARELESS)

    def add(self, probability: float, *choices: str) -> str:
        """Perhaps add one of these sets of options."""
        if not self.chance(probability):
            return ""
        choice = self.pick(choices)
        self.job.options += choice.split()
        return choice

    def up_to(self, most: int, choices: list[int]) -> int:
        return self.pick([choice for choice in choices if self.careless or choice <= most] or choices[:1])

    def make(self) -> Job:
        job = self.job
        account, qos = self.pick(ACCOUNTS[job.user]), self.pick(["normal", "normal", *JOB_QOS])
        job.subjects |= {job.user, account, qos}
        job.options += ["-A", account, "-q", qos]
        self.dependencies()
        self.add(0.025, "--hold")
        job.held_by_staff = self.chance(0.005)
        self.add(0.02, "--begin=now+30minutes")
        # One that is stuck would keep nodes from others for good where Stage.stop_planning() cannot use NoReserve.
        if self.chance(0.02) and not self.centre.has("preemption"):
            self.component()
            job.options += [":", "-A", account, "-q", qos]
            self.component()
            return job
        self.component()
        self.placement()
        job.is_array = bool(self.add(0.05, "--array=1-2", "--array=0-4:2", "--array=1-3%1"))
        job.has_deadline = bool(self.add(0.025, "--deadline=now+10hours", "--deadline=now+3days"))
        return job

    def component(self) -> None:
        weights = {name: PARTITION_WEIGHTS[name] for name in self.centre.partitions}
        partitions = list(dict.fromkeys(self.weighted(weights) for _ in range(2 if self.chance(0.15) else 1)))
        self.job.subjects |= set(partitions)
        self.job.options += ["-p", ",".join(partitions)]
        self.nodes = self.centre.partitions[partitions[0]]
        self.target = self.centre.machines[self.pick(self.nodes)]
        self.time(partitions[0])
        size = self.size()
        gpus = self.gpus(size) if self.chance(0.9 if self.target.gpus else 0.2 * self.careless) else ""
        memory = [f"--mem={self.up_to(self.target.memory, [1000, 4000, 14000, 30000, 60000, 100000])}"] * 8
        memory += [f"--mem-per-cpu={self.up_to(self.target.memory // self.target.cpus, [500, 2000, 3000, 8000])}"] * 6
        self.add(0.5, *memory, "--mem=0", *[f"--mem-per-gpu={self.up_to(8000, [2000, 20000])}"] * 3 * ("gpu" in gpus))
        self.add(0.12, *(f"-C {feature}" for feature in (FEATURES if self.careless else self.target.features)))
        self.add(0.05, "--exclusive")
        self.add(0.2 * self.centre.has("oversubscribe"), "--oversubscribe")

    def time(self, partition: str) -> None:
        weights = dict(zip([*MINUTES, 0], [20, 20, 15, 12, 10, 8, 4, 3, 1], strict=True))
        most = {"long": 5760, "short": 120}.get(partition, 1440)
        minutes = int(self.weighted({m: weight for m, weight in weights.items() if self.careless or 0 < m <= most}))
        if self.add(0.92, f"-t {minutes}") and minutes > 60:
            self.add(0.08, f"--time-min={self.pick([m for m in MINUTES if m < minutes])}")

    def size(self) -> str:
        nodes = self.up_to(len(self.nodes) - 1, [1, 1, 2, 2, 3, 4])
        tasks = self.up_to(self.target.cpus * nodes, [2, 3, 4, 8, 12, 20, 40])
        cpus = self.pick([2, 3, 4])
        size = self.add(
            0.8,
            f"-n {tasks}",
            *[f"-c {self.up_to(self.target.cpus, [2, 3, 4, 8, 12, 16, 24])}"] * 3,
            f"-N {nodes}",
            f"-N {nodes}-{nodes + 2}",
            f"-N {nodes} -n {max(nodes, tasks)}",
            f"-N {nodes} --ntasks-per-node={self.up_to(self.target.cpus, [1, 2, 4, 10])}",
            f"-N {nodes} --ntasks-per-node=2 -c {cpus}",
            f"-n {min(tasks, self.up_to(self.target.cpus // 2, [2, 3, 4, 8]))} -c {cpus}",
        )
        self.add(0.01, "--mincpus=6", "--tmp=5000")
        one_thread = ["--threads-per-core=1", "--ntasks-per-core=1", "--hint=nomultithread"]
        self.add(0.08 if self.centre.has("threads") else 0.01, *one_thread)
        if "-N" in size:
            self.add(0.4 * self.centre.has("topology"), "--switches=1", "--switches=1", "--switches=2", "--contiguous")
        return size

    def gpus(self, size: str) -> str:
        if not self.centre.has("gpus"):
            return ""
        if self.add(0.3 * self.centre.has("shards"), f"--gres=shard:{self.pick([1, 2, 4])}"):
            return "shard"
        model = self.pick(["", self.pick(["a100", "t4"]) if self.careless else self.target.gpu_model])
        count = f"{model}:" * bool(model) + str(self.up_to(self.target.gpus, [1, 1, 1, 2, 2, 3, 4]))
        spellings = [f"--gres=gpu:{count}"] * 4 + [f"--gpus-per-node={count}", "--gres=gpu", f"--gpus={count}"]
        spellings += ["--gpus=6"] * self.careless
        if size.startswith("-n") or " -n " in size:
            spellings += [f"--gpus-per-task={self.up_to(1, [1, 2])}", f"--ntasks-per-gpu={self.pick([1, 2, 4])}"] * 2
        gpus = self.add(1, *spellings)
        if "-c" not in size:
            self.add(0.1, "--cpus-per-gpu=2", f"--cpus-per-gpu={self.up_to(3, [3, 6])}")
        self.add(0.2 * self.centre.has("gpu_binding"), "--gres-flags=enforce-binding")
        return gpus

    def placement(self) -> None:
        def nodes(most: int) -> str:
            return ",".join(self.some(self.centre.names if self.careless else self.nodes, 1, most))

        self.add(0.08, f"-w {nodes(1)}", f"-w {nodes(2)}", f"-x {nodes(2)}")
        self.add(0.05, *(f"-L {name}:{count}" for name, most in LICENCES.items() for count in (1, most)))
        mine = [name for name, users in self.rules.reservations.items() if self.job.user in users]
        if mine:
            reservation = self.add(0.12, *(f"--reservation={name}" for name in mine))
            self.job.awaits_reservation = reservation.endswith("later")

    def dependencies(self) -> None:
        if self.chance(0.025):
            self.job.name = f"name{len(self.earlier) // 80}"
            self.job.options += ["-J", self.job.name, "-d", "singleton"]
        elif self.chance(0.12):
            terms = [self.term() for _ in range(self.pick([1, 1, 2]))]
            self.job.options += ["-d", self.pick(",?").join(terms)]

    def term(self) -> str:
        """One whose fate can be told in advance: nobody can know how a job that has yet to end will end."""
        recent = [job for job in self.earlier[-12:] if not job.awaits_reservation and not job.has_deadline]
        candidates = [job for job in recent if job.user == self.job.user or self.chance(0.1)]
        if candidates and self.chance(0.4 if self.job.user == "ana" else 0.75):
            parent = self.pick(candidates)
            key, exit_code = parent.key, parent.exit_code
        else:
            key, exit_code = self.pick(list((ENDED | RUNNING).items()))
        self.job.parents.append(key)
        outcomes = ["afterok", "afterok", "afternotok"] if key in ENDED else ["afternotok" if exit_code else "afterok"]
        return f"{self.pick([*outcomes * 3, 'afterany', 'after'])}:{{{key}}}"


def make_jobs(rules: Rules, count: int) -> list[Job]:
    jobs: list[Job] = []
    while len(jobs) < count:
        jobs.append(Maker(rules, jobs).make())
    return jobs


def make_load(centre: Centre) -> list[Job]:
    """Jobs that are running before the others come. Each takes most of one node, or its memory, or its GPUs."""
    dice = Dice(f"{centre.seed}/load")
    jobs = []
    for machine in centre.machines.values():
        user = dice.pick(list(ACCOUNTS))
        account, qos = dice.pick(ACCOUNTS[user]), dice.pick(JOB_QOS)
        partition = dice.pick([name for name, nodes in centre.partitions.items() if machine.name in nodes])
        cpus = dice.pick([machine.cpus - 2, machine.cpus - 2, machine.cpus // 2, 2])
        memory = dice.pick([1000, 1000, machine.memory // 2, machine.memory - 3000])
        options = f"-A {account} -q {qos} -p {partition} -w {machine.name} -n {cpus} --mem={memory}"
        options += f" -t {dice.pick(MINUTES[:3])}" + " -L matlab:1" * dice.chance(0.15)
        options += f" --gres=gpu:{dice.pick([1, machine.gpus, machine.gpus])}" * bool(machine.gpus)
        jobs.append(Job(f"on_{machine.name}", user, options.split(), {user, account, qos, partition}))
    return jobs
