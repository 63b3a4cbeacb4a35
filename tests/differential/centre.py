"""A random computing centre: its nodes, partitions, accounts and rules, all from one seed."""

import dataclasses
import random

from harness import lab

PARENTS = {"phys": "root", "astro": "phys", "stars": "astro", "optics": "phys", "bio": "root"}
ACCOUNTS = {
    "ana": ["astro", "stars", "optics"],
    "ben": ["astro", "optics", "bio"],
    "cho": ["astro", "stars"],
    "dee": ["astro"],
}
JOB_QOS = ["normal", "q1", "q2"]
PARTITION_QOS = "pq"
LICENCES = {"matlab": 4, "ansys": 2}
# No time limit of a job comes within a quarter of an hour of a reservation's start, so none stops
# fitting while the test runs.
MINUTES = [30, 60, 120, 240, 480, 1440, 2880, 5760]
RESERVATION_STARTS = [195, 315, 1215]

SHAPES = [(1, 4, 1), (2, 4, 1), (2, 4, 2), (1, 6, 2), (2, 8, 1), (2, 8, 2)]  # sockets, cores, threads
AMOUNTS = {
    "cpu": [2, 4, 7, 8, 16, 24, 32],
    "mem": [4000, 10000, 20000, 48000],
    "node": [1, 1, 2, 3],
    "billing": [4, 10, 20, 50],
    "gres/gpu": [0, 1, 2, 3],
    "gres/gpu:a100": [0, 1, 2],
    "license/matlab": [1, 2],
}
TRES_LIMITS = ["GrpTRES", "MaxTRESPerJob", "MaxTRESPerNode"]
MINUTE_LIMITS = ["GrpTRESMins", "GrpTRESRunMins", "MaxTRESMinsPerJob"]
COUNT_LIMITS = ["GrpJobs", "MaxJobs"]
QOS_FLAGS = [
    *["OverPartQOS", "PartitionTimeLimit", "PartitionMaxNodes", "PartitionMinNodes"],
    *["DenyOnLimit", "RequiresReservation"],
]


@dataclasses.dataclass(frozen=True)
class Rule:
    """One thing that staff do."""

    subject: str  # the partition, QOS, account or user that it bears on; empty for all
    command: str  # of scontrol or sacctmgr
    late: bool  # after the jobs are in the queue


class Centre:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.nodes = self._nodes()
        self.names = [node.name for node in self.nodes]
        self.partitions = {f"p{n}": self._some_nodes(3, len(self.nodes)) for n in (1, 2, 3, 4)}
        self.settings = self._settings()
        self.partition_lines = [self._partition_line(name) for name in self.partitions]
        self.with_qos = [name for name in self.partitions if self.chance(0.3)]
        self.reservations: dict[str, list[str]] = {}  # those that jobs may name, with their users
        self.rules = [
            *(rule for name in self.partitions for rule in self._partition_rules(name)),
            *(self._qos_rule() for _ in range(self.random.randint(3, 8))),
            *(self._association_rule() for _ in range(self.random.randint(2, 6))),
            *self._access_rules(),
            *self._reservation_rules(),
            *self._node_rules(),
        ]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _some_nodes(self, least: int, most: int) -> list[str]:
        return sorted(self.random.sample(self.names, self.random.randint(least, min(most, len(self.names)))))

    def _nodes(self) -> list[lab.Node]:
        pick = self.random.choice
        nodes = []
        for group, model in zip("abcd", ["", pick(["", "t4"]), "a100", pick(["", "t4", "a100"])], strict=True):
            sockets, cores, threads = pick(SHAPES)
            shape = f"Sockets={sockets} CoresPerSocket={cores} ThreadsPerCore={threads}"
            shape += f" RealMemory={pick([16000, 32000, 64000, 128000])} TmpDisk={pick([0, 10000])}"
            maker, gpus = pick(["intel", "amd"]), pick([2, 4]) if model else 0
            for number in range(1, self.random.randint(1, 3) + 1):
                features = [maker, pick(["r1", "r2"]), *(["ib"] if self.chance(0.5) else [])]
                nodes.append(lab.Node(f"{group}{number}", f"{shape} Features={','.join(features)}", gpus, model))
        return nodes

    def _settings(self) -> dict[str, object]:
        pick = self.random.choice
        return {
            "SelectTypeParameters": pick(["CR_Core_Memory"] * 4 + ["CR_CPU_Memory", "CR_Core"]),
            "AccountingStorageEnforce": "associations,limits,qos" + pick([",safe", ",safe", ""]),
            "EnforcePartLimits": pick(["NO"] * 4 + ["ANY", "ALL"]),
            "PriorityFlags": pick(["", "", "MAX_TRES"]),
            "DefMemPerCPU": pick([500, 1000, 2000]),
            "MaxMemPerCPU": pick(["", "", "", 4000]),
            "Licenses": ",".join(f"{name}:{count}" for name, count in LICENCES.items()),
        }

    def _partition_line(self, name: str) -> str:
        weights = ["", "CPU=1,Mem=0.25G", "CPU=2,GRES/gpu=8", "CPU=0.5,Mem=1G,GRES/gpu=4,License/matlab=3"]
        line = f"PartitionName={name} Nodes={','.join(self.partitions[name])}"
        line += " Default=YES" * (name == "p1") + " DefaultTime=30" * self.chance(0.7)
        return line + (f' TRESBillingWeights="{weight}"' if (weight := self.random.choice(weights)) else "")

    def _partition_rules(self, name: str) -> list[Rule]:
        pick = self.random.choice
        limits = [
            (0.8, f"MaxTime={pick(MINUTES[3:])}"),
            (0.2, f"MaxNodes={pick([1, 2, 3])}"),
            (0.04, "MinNodes=2"),
            (0.2, pick([f"MaxMemPerNode={pick([12000, 30000])}", f"MaxMemPerCPU={pick([2000, 4000])}"])),
            (0.1, f"MaxCPUsPerNode={pick([4, 8, 12])}"),
            (0.1, "OverSubscribe=EXCLUSIVE"),
            (0.15, "PriorityTier=2"),
            (0.1, pick(["AllowAccounts=astro,bio", "AllowAccounts=phys,stars,astro", "DenyAccounts=optics"])),
            (0.1, pick(["AllowQos=normal,q1", "DenyQos=q1"])),
            (0.06, "AllowGroups=ana,ben,cho"),
        ]
        # Slurm would refuse the job at submission if these came first.
        after = [
            (0.08, f"State={pick(['DOWN', 'DRAIN', 'INACTIVE'])}"),
            (0.25, f"Nodes={','.join(self._some_nodes(2, 5))}"),
            (0.02, "ReqResv=YES"),
        ]
        update = f"scontrol update PartitionName={name}"
        return [
            *(Rule(name, f"{update} {limit}", self.chance(0.5)) for odds, limit in limits if self.chance(odds)),
            *(Rule(name, f"{update} {limit}", True) for odds, limit in after if self.chance(odds)),
        ]

    def _limit(self, more_tres: list[str], more_counts: list[str]) -> str:
        pick = self.random.choice
        tres = pick([*AMOUNTS, "cpu", "cpu", "gres/gpu"])
        amount = pick(AMOUNTS[tres])
        per_node = pick([name for name in AMOUNTS if name not in ("node", "license/matlab")])
        kind = pick(TRES_LIMITS + more_tres)
        if kind == "MaxTRESPerNode":
            tres, amount = per_node, pick(AMOUNTS[per_node])
        return self.random.choices(
            [
                f"{kind}={tres}={amount}",
                f"{pick(MINUTE_LIMITS)}={tres}={amount * pick(MINUTES[2:6])}",
                f"{pick(['MaxWall', 'MaxWall', 'GrpWall'])}={pick(MINUTES[2:7])}",
                f"{pick(COUNT_LIMITS + more_counts)}={pick([0, 2, 2, 3, 3, 4, 5, 6])}",
                f"{pick(['MaxSubmitJobs', 'GrpSubmitJobs'])}={pick([20, 100])}",
            ],
            weights=[45, 25, 17, 11, 2],
        )[0]

    def _qos_rule(self) -> Rule:
        pick = self.random.choice
        name = pick([*JOB_QOS, "q1", "q2", PARTITION_QOS, PARTITION_QOS])
        change = self.random.choices(
            [
                self._limit(["MaxTRESPerUser", "MaxTRESPerUser", "MaxTRESPerAccount"], ["MaxJobsPerAccount"]),
                f"Flags+={pick(QOS_FLAGS[:-1] if name == 'normal' else QOS_FLAGS)}",
                f"MinTRESPerJob={pick(['cpu=2', 'cpu=4', 'gres/gpu=1', 'mem=2000'])}",
                f"LimitFactor={pick([0.5, 2])}",
            ],
            weights=[75, 16, 0 if name == "normal" else 6, 3],
        )[0]
        return Rule(name, f"sacctmgr modify qos {name} set {change}", self.chance(0.5))

    def _association_rule(self) -> Rule:
        account = self.random.choice(list(PARENTS))
        user = self.random.choice(list(ACCOUNTS))
        if self.chance(0.35):
            subject, target = user, f"user {user} where account={self.random.choice(ACCOUNTS[user])}"
        else:
            subject, target = account, f"account {account}"
        return Rule(subject, f"sacctmgr modify {target} set {self._limit([], [])}", self.chance(0.5))

    def _access_rules(self) -> list[Rule]:
        rules = [
            Rule(user, f"sacctmgr modify user {user} set qos-=q2", self.chance(0.5))
            for user in ACCOUNTS
            if self.chance(0.1)
        ]
        if self.chance(0.2):
            association = f"ben account=astro partition=p2 {self._limit([], [])}"
            rules.append(Rule("ben", f"sacctmgr add user {association}", False))
        return rules

    def _reservation_rules(self) -> list[Rule]:
        pick = self.random.choice
        rules = []

        def reserve(name: str, start: str, terms: str, flags: str, users: list[str]) -> None:
            create = f"scontrol create reservation ReservationName={name} StartTime={start} {terms}"
            named = users != ["root"]
            command = f"{create} Flags=IGNORE_JOBS,{flags} Users={','.join(users)}"
            rules.append(Rule("", command, not named and self.chance(0.5)))
            if named:
                self.reservations[name] = users

        def ahead() -> str:
            return f"now+{pick(RESERVATION_STARTS)}minutes"

        def nodes(most: int) -> str:
            return f"Nodes={','.join(self._some_nodes(1, most))}"

        if self.chance(0.3):
            reserve("upgrade", ahead(), f"Duration=120 {pick(['Nodes=ALL', nodes(4)])}", "MAINT", ["root"])
        if self.chance(0.15):
            flags = f"OVERLAP,{pick(['DAILY', 'WEEKLY', 'TIME_FLOAT'])}"
            reserve("regular", ahead(), f"Duration=60 {nodes(3)}", flags, ["root"])
        if self.chance(0.3):
            reserve("course", "now", f"Duration=10-0 {nodes(2)}", "OVERLAP", ["ana", "ben"])
        if self.chance(0.15):
            reserve("later", ahead(), f"Duration=10-0 {nodes(2)}", "OVERLAP", ["cho"])
        if self.chance(0.1):
            reserve("seats", "now", "Duration=10-0 Licenses=ansys:1", "ANY_NODES", ["root"])
        if "course" in self.reservations and self.chance(0.2):
            rules.append(Rule("", "scontrol update ReservationName=course Users=ana", True))
        return rules

    def _node_rules(self) -> list[Rule]:
        return [
            Rule("", f"scontrol update NodeName={name} State=DRAIN Reason=fan", self.chance(0.5))
            for name in self._some_nodes(0, 2)
        ]

    def describe(self, subjects: set[str]) -> list[str]:
        """The set-up that bears on a job with these partitions, QOS, account and user."""
        subjects = subjects | {""}
        for account in subjects & set(PARENTS):
            above = account
            while (above := PARENTS[above]) != "root":
                subjects.add(above)
        with_qos = [name for name in self.with_qos if name in subjects]
        if with_qos:
            subjects.add(PARTITION_QOS)
        return [
            " ".join(f"{key}={value}" for key, value in self.settings.items() if value),
            *(f"NodeName={node.name} {node.shape} {node.gres}".strip() for node in self.nodes),
            *(line for name, line in zip(self.partitions, self.partition_lines, strict=True) if name in subjects),
            *(f"scontrol update PartitionName={name} QOS={PARTITION_QOS}" for name in with_qos),
            *(
                rule.command + "  # after submission" * rule.late
                for rule in sorted(self.rules, key=lambda rule: rule.late)
                if rule.subject in subjects
            ),
        ]
