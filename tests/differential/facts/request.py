"""What a job needs of a node, by the manual alone.

No tool says which nodes would do for a pending job. So there are two answers: those that may, and those that surely
do. They are the same for a plain request, and Slurm itself judges the others when the cluster empties.
"""

import dataclasses
import functools
import math
import re

from differential import dump
from differential.dump import Dump, Job, Record, count_of, devices
from differential.facts.case import Between, Case

ALL_NEEDS = ("cpus", "gres", "memory")


def in_service(node: Record) -> bool:
    return not re.search("DOWN(?!_)|DRAIN|FAIL|INVALID|NOT_RESPONDING", node["State"].replace("POWERED_DOWN", ""))


def gives_whole_nodes(partition: Record) -> bool:
    return partition["OverSubscribe"] == "EXCLUSIVE" or partition.get("Exclusive") == "NODE"


def cpus_of(node: Record) -> int:
    return int(node.get("CPUEfctv", node["CPUTot"]))


def has_features(node: Record, expression: str) -> bool:
    """Whether the node can be one of the job's. [a*1&b*1] takes nodes of either kind."""
    if "*" in expression:
        expression = re.sub(r"\*\d+", "", expression).replace("&", "|")
    own = node.get("AvailableFeatures", "").split(",")
    stack = [[True, "&"]]
    for token in re.findall(r"[\w.-]+|\S", expression):
        if token in "([":
            stack.append([True, "&"])
        elif token in "&|":
            stack[-1][1] = token
        else:
            value = stack.pop()[0] if token in ")]" else token in own
            stack[-1][0] = stack[-1][0] and value if stack[-1][1] == "&" else stack[-1][0] or value
    return stack[0][0]


@dataclasses.dataclass(eq=False)
class Request:
    dump: Dump
    job: Job
    partition_name: str

    def __post_init__(self) -> None:
        job, self.partition = self.job, self.dump.partitions[self.partition_name]
        self.select_type = self.partition.get("SelectTypeParameters", self.dump.config["SelectTypeParameters"]).upper()
        self.counts_memory = "MEMORY" in self.select_type
        self.whole_nodes = gives_whole_nodes(self.partition) or job.exclusive
        self._suitable: dict[bool, list[Record]] = {}
        self.named = dump.hosts(job.get("ReqNodeList"))
        self.cap = dump.amount(self.partition["MaxCPUsPerNode"])
        self.per_node, self.per_task = devices(job.get("TresPerNode")), devices(job.get("TresPerTask"))
        self.per_job = devices(job.get("TresPerJob"))
        self.gres = [*self.per_node, *self.per_task, *self.per_job]
        self.task_cpus = max(job.number("CPUs/Task"), 1)
        self.node_tasks = job.number("NtasksPerN:B:S:C")
        self.tasks = max(job.number("NumTasks"), 1)
        self.cpus = max(job.number("NumCPUs"), self.tasks * self.task_cpus)
        self.min_nodes = max(min(int(job.tres.get("node", 1)), job.number("NumNodes")), len(self.named), 1)
        self.range_top = int(job["NumNodes"].split("-")[1]) if "-" in job["NumNodes"] else 0
        pieces = max(self.tasks, self.min_nodes, *self.per_job.values(), *self.feature_counts())
        self.max_nodes = self.range_top or min(pieces, max(dump.amount(self.partition["MaxNodes"]), self.min_nodes))
        self.node_cpus = max(job.number("MinCPUsNode"), self.task_cpus * max(self.node_tasks, 1))
        self.node_cpus = max(self.node_cpus, self.cpus) if self.max_nodes == 1 else self.node_cpus
        self.cpu_memory = dump.amount(job.get("MinMemoryCPU", "0"))
        self.node_memory = dump.amount(job.get("MinMemoryNode", "0"))
        self.gpu_memory = max(devices(job.get("MemPerTres")).values(), default=0) or self._gpu_default("DefMemPerGPU")
        self.gpu_cpus = max(devices(job.get("CpusPerTres")).values(), default=0) or self._gpu_default("DefCpuPerGPU")
        self.all_memory = not (self.cpu_memory or self.node_memory or self.gpu_memory)
        self.one_thread = job["ReqB:S:C:T"][-1] != "*" or job["NtasksPerN:B:S:C"][-1] != "*"

    def feature_counts(self) -> list[int]:
        counts = [int(count) for count in re.findall(r"\*(\d+)", self.job.get("Features"))]
        return [sum(counts)] if counts else []

    def _gpu_default(self, name: str) -> int:
        return dump.tres(self.partition.get("JobDefaults")).get(name, 0) if self.gres else 0

    def memory_cap(self, partition: Record | None = None) -> float:
        """MaxMemPerCPU, the partition's or else the cluster's."""
        partition = partition or self.partition
        inherits = partition.get("MaxMemPerNode") == "UNLIMITED"
        return dump.amount(partition.get("MaxMemPerCPU") or inherits and self.dump.config.get("MaxMemPerCPU") or "N")

    @functools.cached_property
    def may_be_raised(self) -> bool:
        """Slurm adds CPUs to cover the memory, and then shows the job as it was last tried."""
        cap = min(self.memory_cap(self.dump.partitions[name]) for name in [*self.job.partitions, self.partition_name])
        return cap < math.inf and (self.all_memory or self.node_memory > cap or self.cpu_memory * self.task_cpus > cap)

    @functools.cached_property
    def is_plain(self) -> bool:
        """Whether its CPUs, memory and devices are all that decides which nodes will do."""
        job = self.job
        shared = any(self.dump.partitions[name]["OverSubscribe"] != "NO" for name in job.partitions)
        return not (
            self.may_be_raised
            or self.one_thread
            or self.gpu_cpus
            or self.gpu_memory
            or shared
            or "SOCKET" in self.select_type
            or re.search(r"[*\[]", job.get("Features"))
            or job["Contiguous"] != "0"
            or re.search("HetJobId|Switches|NtasksPerTRES|GresEnforceBind=Yes|shard", job["line"])
            or job.number("MinCPUsNode") > self.task_cpus * max(self.node_tasks, 1)
            or (self.gres and self.cap < math.inf)
        )

    def unit(self, node: Record) -> int:
        """The CPUs that Slurm hands out at a time."""
        if "SOCKET" in self.select_type:
            return cpus_of(node) // int(node["Sockets"])
        return int(node["ThreadsPerCore"]) if "CORE" in self.select_type else 1

    def node_gres(self, name: str) -> int:
        """The least that each node must have."""
        alone = self.max_nodes == 1
        by_task = self.per_task.get(name, 0) * (self.tasks if alone else 1)
        return max(self.per_node.get(name, 0), by_task, self.per_job.get(name, 0) if alone else 1)

    def candidates(self) -> list[Record]:
        """The nodes of its partition that its reservation, if it has one, holds."""
        own = self.dump.reservations.get(self.job.get("Reservation"), {})
        nodes = self.dump.nodes_of(self.partition_name)
        return [node for node in nodes if node["NodeName"] in dump.hosts(own.get("Nodes"))] or nodes

    def reservations_in_the_way(self, node: Record) -> list[Record]:
        return [
            one
            for name, one in self.dump.reservations.items()
            if name != self.job.get("Reservation") and node["NodeName"] in dump.hosts(one.get("Nodes"))
            if int(one["StartTime"]) < max(self.dump.ended, self.job.number("EligibleTime")) + self.job.time
        ]

    def room(self, node: Record, taken: tuple[str, ...] = (), *, surely: bool = False) -> tuple[int, dict[str, int]]:
        """The CPUs that it could use there, 0 if the node will not do, and the devices. `taken` is what is gone."""
        busy = int(node["CPUAlloc"]) if "cpus" in taken else 0
        cpus = min(cpus_of(node) - busy, self.cap - (busy if surely else 0))
        memory = int(node["RealMemory"]) - (int(node["AllocMem"]) if "memory" in taken and self.counts_memory else 0)
        used = devices(node.get("GresUsed")) if "gres" in taken else {}
        free = {name: count_of(devices(node.get("Gres")), name) - count_of(used, name) for name in self.gres}
        exact = surely or self.is_plain
        if exact and self.cpu_memory and self.counts_memory:
            cpus = min(cpus, memory // self.cpu_memory // self.unit(node) * self.unit(node))
        for name, each in self.per_task.items():
            cpus = min(cpus, free[name] // each * self.task_cpus) if free[name] < each or exact else cpus
        whole = self.whole_nodes and (exact or len(self.job.partitions) == 1)
        unfit = (
            (surely and not self.is_plain)
            or cpus < (self.node_cpus if exact or not self.may_be_raised else 1)
            or (whole and (busy > 0 or exact and self.cap < cpus_of(node)))
            or (whole and exact and self.counts_memory and self.cpu_memory * cpus_of(node) > memory)
            or memory < (int(node["RealMemory"]) if self.all_memory and exact else self.node_memory)
            or any(free[name] < self.node_gres(name) for name in self.gres)
            or int(node["TmpDisk"]) < dump.amount(self.job["MinTmpDiskNode"])
            or node["NodeName"] in dump.hosts(self.job.get("ExcNodeList"))
            or not (has_features(node, self.job.get("Features")) or not surely and "*" in self.job.get("Features"))
        )
        if surely:
            cpus -= cpus % self.task_cpus
        return 0 if unfit else int(cpus), free

    def suitable(self, *, surely: bool = False) -> list[Record]:
        if surely not in self._suitable:
            self._suitable[surely] = [node for node in self.candidates() if self.room(node, surely=surely)[0]]
        return self._suitable[surely]

    def fits(self, nodes: list[Record], taken: tuple[str, ...] = (), *, surely: bool = False) -> bool:
        rooms = {node["NodeName"]: room for node in nodes if (room := self.room(node, taken, surely=surely))[0]}
        if len(rooms) < self.min_nodes or not set(self.named) <= set(rooms):
            return False
        order = sorted(rooms, key=lambda name: (name not in self.named, -rooms[name][0]))
        best = [rooms[name] for name in order[: int(self.max_nodes)]]
        cpus = sum(min(room[0], self.node_tasks * self.task_cpus) if self.node_tasks else room[0] for room in best)
        return (
            cpus >= self.cpus or self.may_be_raised or self.job.number("MinCPUsNode") > self.task_cpus and not surely
        ) and all(
            sum(room[1][name] for room in (best if surely else rooms.values())) >= count
            for name, count in self.per_job.items()
        )

    def charge(self, name: str) -> Between:
        """How much of a TRES it would be given, and so how much a limit counts."""
        nodes = self.suitable()
        fits = self.fits(nodes, surely=True)
        widest = max(self.max_nodes if self.range_top else min(self.max_nodes, len(self.candidates())), self.min_nodes)
        asked = self.job.tres.get(name, 0)
        if name == "node":
            return Between(self.min_nodes, widest)
        if name == "billing":
            return self._billing()
        if name.startswith("license/"):
            return Between(asked, asked)
        if name == "mem":
            return self._memory(nodes or self.candidates(), widest)
        if name == "cpu":
            shared, whole = self._cpus(nodes or self.candidates(), widest), [cpus_of(node) for node in nodes]
        else:
            shared = self._devices(name.removeprefix("gres/"), nodes, widest)
            whole = [count_of(devices(node.get("Gres")), name.removeprefix("gres/")) for node in nodes]
        if not self.whole_nodes or not nodes:
            return shared
        least = max(shared.least, sum(sorted(whole)[: self.min_nodes]) if fits else 0)
        return Between(least, max(sum(sorted(whole)[-int(widest) :]), shared.most * (not fits)))

    def _cpus(self, nodes: list[Record], widest: float) -> Between:
        typed = self.job.tres.get("cpu", 1)
        gpus = self._devices("gpu", nodes, widest).most
        threads = max(int(node["ThreadsPerCore"]) for node in nodes) if self.one_thread or self.gpu_cpus else 1
        on_each = self.node_cpus
        if self.may_be_raised:
            memory = max(int(node["RealMemory"]) for node in nodes) if self.all_memory else self.node_memory
            on_each = max(on_each, math.ceil(memory / self.memory_cap()))
            typed = min(typed, self.tasks)
        raised = math.ceil(self.cpu_memory / self.memory_cap())
        cpus = max(self.cpus, gpus * self.gpu_cpus, widest * on_each) * threads * max(raised, 1)
        units = [self.unit(node) for node in nodes]
        if widest == 1 and self.is_plain and self.fits(nodes, surely=True):
            return Between.around(math.ceil(cpus / unit) * unit for unit in units)
        return Between(typed, cpus + widest * (max(units) - 1) * threads)

    def _devices(self, name: str, nodes: list[Record], widest: float) -> Between:
        def total(nodes: float, tasks: float) -> float:
            kinds = [(self.per_node, nodes), (self.per_task, tasks), (self.per_job, 1)]
            return max(count_of(counts, name) * times for counts, times in kinds)

        if per_gpu := self.job.number("NtasksPerTRES") if name.startswith("gpu") else 0:
            return Between(self.job.tres.get(f"gres/{name}", 0), math.ceil(self.tasks / per_gpu) * widest)
        # Devices of no named model count under the model that the job is given.
        unnamed = ":" in name and name.split(":")[0] in self.gres
        most = self._devices(name.split(":")[0], nodes, widest).most if unnamed else 0
        tasks = max(self.tasks, widest * max(self.node_tasks, 1)) if self.is_plain else self.cpus * widest
        return Between(total(self.min_nodes, self.tasks), max(total(widest, tasks), most, widest * (name in self.gres)))

    def _memory(self, nodes: list[Record], widest: float) -> Between:
        sizes = sorted(int(node["RealMemory"]) for node in nodes)
        options = [
            Between(self.min_nodes, widest).times(self.node_memory) if self.node_memory else None,
            self.charge("cpu").times(self.cpu_memory) if self.cpu_memory else None,
            self.charge("gres/gpu").times(self.gpu_memory) if self.gpu_memory else None,
            Between(0, sum(sizes[-int(widest) :])) if self.all_memory else None,
            self.job.tres.get("mem", 0) if not self.is_plain else None,
            self.charge("cpu").least * self.cpu_memory / 2 if self.one_thread else None,
            0 if not self.counts_memory else None,
        ]
        return Between.around(option for option in options if option is not None)

    def _billing(self) -> Between:
        costs = [
            self.charge(name).times(weight) for name, weight in billing_weights(self.partition).items() if weight > 0
        ]
        largest = "MAX_TRES" in self.dump.config["PriorityFlags"]
        least = (max if largest else sum)([0, *(cost.least for cost in costs)])
        return Between(math.floor(least), math.floor(sum(cost.most for cost in costs) + 1e-6))


def billing_weights(partition: Record) -> dict[str, float]:
    """For one of each TRES; memory by the MB."""
    items = re.findall(r"([^,=]+)=([\d.]+)([MGT]?)", partition.get("TRESBillingWeights", "CPU=1"))
    return {name.lower(): float(weight) / dump.UNITS[unit] for name, weight, unit in items}


request_in = functools.lru_cache(maxsize=2000)(Request)


def request_of(case: Case) -> Request:
    return request_in(case.dump, case.job, case.partition_name)
