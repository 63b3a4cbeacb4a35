"""What a centre's staff do with scontrol and sacctmgr: limits, access, reservations and drained nodes."""

import dataclasses

from differential.centre import Centre, Dice

PARENTS = {"phys": "root", "astro": "phys", "stars": "astro", "optics": "phys", "bio": "root"}
ACCOUNTS = {
    "ana": ["astro", "stars", "optics"],
    "ben": ["astro", "optics", "bio"],
    "cho": ["astro", "stars"],
    "dee": ["astro"],
}
JOB_QOS = ["normal", "q1", "q2"]
PARTITION_QOS = "pq"
# No time limit of a job comes within a quarter of an hour of a reservation's start, so none stops
# fitting while the test runs.
MINUTES = [30, 60, 120, 240, 480, 1440, 2880, 5760]
RESERVATION_STARTS = [195, 315, 1215, 1215, 3015]
MAX_TIMES = {"long": [5760, 20160], "short": [120, 240]}

AMOUNTS = {
    "cpu": [4, 7, 8, 16, 24, 32, 48, 64],
    "mem": [10000, 20000, 48000, 100000],
    "node": [1, 2, 3, 4],
    "billing": [10, 20, 50, 100],
    "license/matlab": [1, 2],
}
GPU_AMOUNTS = {"gres/gpu": [0, 1, 2, 2, 3, 4, 6], "gres/gpu:a100": [0, 1, 2, 4]}
TRES_LIMITS = ["GrpTRES", "GrpTRES", "MaxTRESPerJob", "MaxTRESPerNode"]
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


class Rules(Dice):
    """A centre that enforces no limits has some in its database all the same."""

    def __init__(self, centre: Centre) -> None:
        super().__init__(f"{centre.seed}/rules")
        self.centre = centre
        self.amounts = AMOUNTS | (GPU_AMOUNTS if centre.has("gpus") else {})
        self.with_qos = [name for name in centre.partitions if self.chance(0.3)]
        self.reservations: dict[str, list[str]] = {}  # those that jobs may name, with their users
        self.all = [
            *(rule for name in centre.partitions for rule in self._partition_rules(name)),
            *(self._qos_rule() for _ in range(self.random.randint(3, 8) if centre.has("limits") else 1)),
            *(self._association_rule() for _ in range(self.random.randint(2, 5) if centre.has("limits") else 1)),
            *self._access_rules(),
            *self._reservation_rules(),
            *self._node_rules(),
        ]

    def _partition_rules(self, name: str) -> list[Rule]:
        pick = self.pick
        limits = [
            (0.9, f"MaxTime={pick(MAX_TIMES.get(name, [480, 1440, 1440, 2880]))}"),
            (0.15, f"MaxNodes={(most_nodes := pick([1, 2, 3]))}"),
            (0.02 * (most_nodes > 1), "MinNodes=2"),
            (0.08, f"MaxMemPerNode={pick([12000, 30000])}"),
            (0.08, pick(["AllowAccounts=astro,bio", "AllowAccounts=phys,stars,astro", "DenyAccounts=optics"])),
            (0.08, pick(["AllowQos=normal,q1", "DenyQos=q1"])),
            (0.05, "AllowGroups=ana,ben,cho"),
        ]
        # Slurm would refuse the job at submission if these came first.
        after = [
            (0.05, f"State={pick(['DOWN', 'DRAIN', 'INACTIVE'])}"),
            (0.1, f"Nodes={','.join(self.some(self.centre.partitions[name], 2, 3))}"),
            (0.01, "ReqResv=YES"),
        ]
        update = f"scontrol update PartitionName={name}"
        return [
            *(Rule(name, f"{update} {limit}", self.chance(0.4)) for odds, limit in limits if self.chance(odds)),
            *(Rule(name, f"{update} {limit}", True) for odds, limit in after if self.chance(odds)),
        ]

    def _limit(self, more_tres: list[str], more_counts: list[str]) -> str:
        pick = self.pick
        kind = pick(TRES_LIMITS + more_tres)
        names = [*self.amounts, "cpu", "cpu", *["gres/gpu"] * 2 * self.centre.has("gpus")]
        tres = pick([name for name in names if kind != "MaxTRESPerNode" or name not in ("node", "license/matlab")])
        amount = pick(self.amounts[tres])
        return self.weighted(
            {
                f"{kind}={tres}={amount}": 48,
                f"{pick(MINUTE_LIMITS)}={tres}={amount * pick(MINUTES[3:7])}": 22,
                f"{pick(['MaxWall', 'MaxWall', 'GrpWall'])}={pick(MINUTES[3:7])}": 14,
                f"{pick(COUNT_LIMITS + more_counts)}={pick([0, 2, 3, 3, 4, 4, 5, 6, 8, 10])}": 14,
                f"{pick(['MaxSubmitJobs', 'GrpSubmitJobs'])}={pick([20, 100])}": 2,
            }
        )

    def _qos_rule(self) -> Rule:
        pick = self.pick
        name = pick([*JOB_QOS, "q1", "q2", PARTITION_QOS, PARTITION_QOS])
        least = pick(["cpu=2", "cpu=4", "mem=2000", *["gres/gpu=1"] * self.centre.has("gpus")])
        change = self.weighted(
            {
                self._limit(["MaxTRESPerUser"] * 3 + ["MaxTRESPerAccount"], ["MaxJobsPerAccount"]): 75,
                f"Flags+={pick(QOS_FLAGS[:-1] if name == 'normal' else QOS_FLAGS)}": 14,
                f"MinTRESPerJob={least}": 0 if name == "normal" else 5,
                f"LimitFactor={pick([0.5, 2])}": 3,
                f"UsageFactor={pick([0.5, 2])}": 3,
            }
        )
        return Rule(name, f"sacctmgr modify qos {name} set {change}", self.chance(0.4))

    def _association_rule(self) -> Rule:
        account, user = self.pick(list(PARENTS)), self.pick(list(ACCOUNTS))
        if self.chance(0.35):
            subject, target = user, f"user {user} where account={self.pick(ACCOUNTS[user])}"
        else:
            subject, target = account, f"account {account}"
        return Rule(subject, f"sacctmgr modify {target} set {self._limit([], [])}", self.chance(0.4))

    def _access_rules(self) -> list[Rule]:
        rules = [
            Rule(user, f"sacctmgr modify user {user} set qos-=q2", self.chance(0.5))
            for user in ACCOUNTS
            if self.chance(0.08)
        ]
        if self.chance(0.2):
            rules.append(
                Rule("ben", f"sacctmgr add user ben account=astro partition=long {self._limit([], [])}", False)
            )
        return rules

    def _reservation_rules(self) -> list[Rule]:
        pick = self.pick
        rules = []

        def reserve(name: str, start: str, terms: str, flags: str, users: list[str]) -> None:
            create = f"scontrol create reservation ReservationName={name} StartTime={start} {terms}"
            named = users != ["root"]
            command = f"{create} Flags=IGNORE_JOBS,{flags} Users={','.join(users)}"
            rules.append(Rule("", command, not named and self.chance(0.5)))
            if named:
                self.reservations[name] = users

        def ahead(most: int = len(RESERVATION_STARTS)) -> str:
            return f"now+{pick(RESERVATION_STARTS[:most])}minutes"

        def nodes(most: int) -> str:
            return f"Nodes={','.join(self.some(self.centre.names, 1, most))}"

        if self.chance(0.3):
            reserve("upgrade", ahead(), f"Duration=120 {pick(['Nodes=ALL', nodes(4)])}", "MAINT", ["root"])
        if self.chance(0.12):
            flags = f"OVERLAP,{pick(['DAILY', 'WEEKLY', 'TIME_FLOAT'])}"
            reserve("regular", ahead(3), f"Duration=60 {nodes(3)}", flags, ["root"])
        if self.chance(0.25):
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
            for name in self.some(self.centre.names, 0, self.pick([1, 1, 2]))
        ]

    def describe(self, subjects: set[str]) -> list[str]:
        """Those that bear on a job with these partitions, QOS, account and user."""
        subjects = subjects | {""}
        for account in subjects & set(PARENTS):
            above = account
            while (above := PARENTS[above]) != "root":
                subjects.add(above)
        with_qos = [name for name in self.with_qos if name in subjects]
        if with_qos:
            subjects.add(PARTITION_QOS)
        return [
            *(f"scontrol update PartitionName={name} QOS={PARTITION_QOS}" for name in with_qos),
            *(
                rule.command + "  # after submission" * rule.late
                for rule in sorted(self.all, key=lambda rule: rule.late)
                if rule.subject in subjects
            ),
        ]
