"""The cluster as scontrol, squeue, sacctmgr and sshare show it to root. It shares no code with qbot."""

import dataclasses
import functools
import math
import re
import time

from harness import lab

Record = dict[str, str]
UNSET = {"", "(null)", "N/A", "None", "NONE", "Unknown", "ALL"}
UNITS = {"": 1, "K": 1 / 1024, "M": 1, "G": 1024, "T": 1024**2}
SHARED_LIMITS = "GrpJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxWall,MaxTRESPerNode"
ASSOCIATION_FIELDS = f"ID,Account,User,Partition,ParentName,QOS,{SHARED_LIMITS},MaxJobs,MaxTRES,MaxTRESMins"
QOS_FIELDS = (
    f"Name,Priority,Flags,UsageFactor,LimitFactor,Preempt,{SHARED_LIMITS},MaxJobsPerUser,MaxJobsPerAccount,"
    "MaxTRESPerJob,MaxTRESMinsPerJob,MaxTRESPerUser,MaxTRESPerAccount,MinTRESPerJob"
)


def output(command: str) -> list[str]:
    return lab.sh(f"SLURM_TIME_FORMAT=%s {command}").splitlines()


def parse(line: str) -> Record:
    """Key=value pairs, without those that are unset. Of two with one key, the first counts."""
    return {key: value for key, value in reversed(re.findall(r"([^\s=]+)=(\S*)", line)) if value not in UNSET}


def records(command: str) -> list[Record]:
    return [parse(line) | {"line": line} for line in output(command) if "=" in line]


def table(command: str, fields: str) -> list[Record]:
    rows = [zip(fields.split(","), line.split("|"), strict=False) for line in output(f"{command}{fields}")]
    return [{field: value.strip() for field, value in row if value} for row in rows]


@functools.cache
def hosts(text: str | None) -> list[str]:
    """Spells out a1,b[1-3,5]."""
    names = []
    for stem, ranges in re.findall(r"([^,\[]+)(?:\[([^\]]*)\])?", text or ""):
        spans = [[int(end) for end in span.split("-")] for span in ranges.split(",") if span]
        names += [f"{stem}{number}" for span in spans for number in range(span[0], span[-1] + 1)] or [stem]
    return names


def amount(text: str) -> float:
    """A count, or memory in MB."""
    if text in ("UNLIMITED", "N"):
        return math.inf
    number, unit = re.fullmatch(r"([\d.]+)([KMGT]?)", text).groups()
    return round(float(number) * UNITS[unit])


def tres(text: str | None) -> dict[str, float]:
    return {name: amount(count) for name, count in re.findall(r"([^,=]+)=([^,]+)", text or "")}


def seconds(text: str) -> float:
    if text in ("UNLIMITED", "Partition_Limit"):
        return math.inf
    days, hours, minutes, rest = re.fullmatch(r"(?:(\d+)-)?(\d+):(\d+):(\d+)", text).groups(0)
    return ((int(days) * 24 + int(hours)) * 60 + int(minutes)) * 60 + int(rest)


@functools.cache
def devices(text: str | None) -> dict[str, int]:
    """gres:gpu:a100:2 or gpu:a100:2(IDX:0-1) as {"gpu:a100": 2}."""
    found: dict[str, int] = {}
    for item in filter(None, re.sub(r"\([^)]*\)+|gres[:/]", "", text or "").split(",")):
        name, count = re.fullmatch(r"(.*?)(?:[:=](\d+))?", item).groups("1")
        found[name.rstrip(":")] = found.get(name.rstrip(":"), 0) + int(count)
    return {name: count for name, count in found.items() if name != "cpu"}


def count_of(have: dict[str, int], name: str) -> int:
    """How many of these devices answer to gpu, or to gpu:a100."""
    return sum(count for kind, count in have.items() if name in (kind, kind.split(":")[0]))


@dataclasses.dataclass(eq=False)
class Job:
    """One record: a job, a task, the tasks of an array that are not yet split off, or a part."""

    show: Record

    def __getitem__(self, key: str) -> str:
        return self.show[key]

    def get(self, key: str, otherwise: str = "") -> str:
        return self.show.get(key, otherwise)

    def number(self, key: str) -> int:
        """0 where it is unset; the lower end of a range."""
        return int(re.match(r"\d*", self.get(key)).group() or 0)

    @functools.cached_property
    def family(self) -> str:
        return self.get("ArrayJobId") or self.get("HetJobId") or self["JobId"]

    @functools.cached_property
    def user(self) -> str:
        return self["UserId"].split("(")[0]

    @functools.cached_property
    def tasks(self) -> list[int]:
        spans = re.findall(r"(\d+)(?:-(\d+)(?::(\d+))?)?", self.get("ArrayTaskId", "0").split("%")[0])
        return [n for first, last, step in spans for n in range(int(first), int(last or first) + 1, int(step or 1))]

    @property
    def label(self) -> str:
        if "HetJobId" in self.show:
            return f"{self.family}+{self['HetJobOffset']}"
        return f"{self.family}_{self.tasks[0]}" if "ArrayJobId" in self.show and len(self.tasks) == 1 else self.family

    @functools.cached_property
    def rank(self) -> tuple[int, int]:
        """Higher goes first."""
        return self.number("Priority"), -self.number("JobId")

    @functools.cached_property
    def pending(self) -> bool:
        return self["JobState"] in ("PENDING", "REQUEUED", "REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD")

    @property
    def running(self) -> bool:
        return self["JobState"] in ("RUNNING", "SUSPENDED", "CONFIGURING")

    @property
    def exclusive(self) -> bool:
        """From 26.05 that has a field of its own, and OverSubscribe=NO is the usual case."""
        return self["Exclusive"] == "NODE" if "Exclusive" in self.show else self.get("OverSubscribe") == "NO"

    @property
    def partitions(self) -> list[str]:
        return self["Partition"].split(",")

    @functools.cached_property
    def tres(self) -> dict[str, float]:
        """What it holds or, while it is pending, what it asks for."""
        return tres(self.get("TRES") or self.get("AllocTRES") or self.get("ReqTRES"))

    @property
    def time(self) -> float:
        return seconds(self["TimeLimit"])

    @property
    def times(self) -> list[float]:
        """Its time limit, and its --time-min if it has one."""
        return [self.time, *([seconds(self["TimeMin"])] if self.get("TimeMin") else [])]

    @functools.cached_property
    def terms(self) -> list[tuple[str, str, str]]:
        """The type, job and state of each dependency that is not yet met."""
        return re.findall(r"([a-z]+):?([\d_]*?)(?:_\*)?(?:\+\d+)?\((\w+)\)", self.get("Dependency"))


class Dump:
    def __init__(self) -> None:
        self.began = time.time()
        self.jobs = [Job(record) for record in records("scontrol -o show job")]
        self.nodes = {node["NodeName"]: node for node in records("scontrol -o -d show node")}
        self.partitions = {part["PartitionName"]: part for part in records("scontrol -o show partition")}
        self.reservations = {one["ReservationName"]: one for one in records("scontrol -o show reservation")}
        self.licences = {one["LicenseName"]: one for one in records("scontrol -o show licenses")}
        self.config = dict(re.findall(r"^(\w+) += (.*)", "\n".join(output("scontrol show config")), re.MULTILINE))
        self.associations = table("sacctmgr -nP show association format=", ASSOCIATION_FIELDS)
        self.qos = {qos["Name"]: qos for qos in table("sacctmgr -nP show qos format=", QOS_FIELDS)}
        self.usage = records("scontrol -o show assoc_mgr flags=assoc,qos")
        self.shares = table("sshare -anP -m -o ", "Account,User,Partition,FairShare")
        self.switches = records("scontrol show topology") if "tree" in self.config["TopologyPlugin"] else []
        self.ended = math.inf
        self.last_estimates: dict[str, str] = {}

    def close(self) -> None:
        """Call this once qbot has answered. The time moves on meanwhile, and Slurm's estimates with it."""
        self.last_estimates = dict(line.split() for line in output("squeue -ah -o '%A %S'"))
        self.ended = time.time()

    @staticmethod
    def summary() -> list[str]:
        """What may move in a queue at rest. If this is the same before and after, a dump held all the while."""
        return sorted(output("squeue -ah -t all -o '%i %P %T %Q %C %D %r'; sinfo -ahN -o '%N %T'"))

    def restore_memory(self, job: str, options: list[str]) -> None:
        """Newer releases show the memory for each GPU in place of the job's own, so that is taken as typed."""
        for record in self.family(job):
            if "MinMemoryTRES" in record.show:
                typed = " ".join(options).split(" : ")[record.number("HetJobOffset")]
                for option, key in (("--mem", "MinMemoryNode"), ("--mem-per-cpu", "MinMemoryCPU")):
                    if found := re.search(rf"{option}=(\S+)", typed):
                        record.show[key] = found.group(1)

    def family(self, job: str) -> list[Job]:
        return [record for record in self.jobs if record.family == job]

    def named(self, label: str) -> list[Job]:
        """The records that 4701, 4701_5, 4701_[5-9] or 4701+1 stands for."""
        family, mark, rest = re.fullmatch(r"(\d+)([_+]?)\[?(\d*).*", label).groups()
        found = self.family(family) or [job for job in self.jobs if job["JobId"] == family]
        if mark == "+":
            return [job for job in found if job["HetJobOffset"] == rest]
        return [job for job in found if not mark or int(rest) in job.tasks]

    def nodes_of(self, partition: str) -> list[Record]:
        return [self.nodes[name] for name in hosts(self.partitions[partition].get("Nodes")) if name in self.nodes]

    def chain(self, user: str, account: str, partition: str) -> list[Record]:
        """The association that such a job runs under, and then those of the accounts above it."""
        own = [one for one in self.associations if (one.get("User"), one["Account"]) == (user, account)]
        chain = [one for one in own if one.get("Partition") == partition] or [o for o in own if "Partition" not in o]
        accounts = {one["Account"]: one for one in self.associations if "User" not in one}
        while account in accounts:
            chain.append(accounts[account])
            account = accounts[account].get("ParentName")
        return chain
