"""A random computing centre as its configuration files describe it, all from one seed."""

import dataclasses
import random
from collections.abc import Sequence

from harness import lab

# How many of 25 sites that have published their slurm.conf have each trait.
SITES = 25
TRAITS = {
    "gpus": 14,
    "limits": 13,
    "threads": 12,
    "job_submit": 11,
    "backfill_depth": 7,
    "preemption": 5,
    "topology": 4,
    "oversubscribe": 3,
    "max_mem_per_cpu": 3,
    "max_cpus_per_node": 3,
    "tiers": 3,
    "billing": 3,
    # The last two are guesses: nobody counted them.
    "own_select_type": 2,
    "mixed_partitions": 5,
}
# The same for the 14 sites that have GPUs. The last two are guesses.
GPU_TRAITS = {"gpu_defaults": 3, "shards": 1, "gpu_types": 11, "gpu_binding": 7}
SELECT_TYPES = {"CR_Core_Memory": 11, "CR_CPU_Memory": 7, "CR_Core": 4, "CR_CPU": 3}
ENFORCE_PART_LIMITS = {"NO": 14, "ALL": 6, "ANY": 5}

LICENCES = {"matlab": 4, "ansys": 2}
PREEMPTIBLE_QOS = "q2"
SHAPES = [(1, 6), (2, 4), (2, 4), (2, 6), (2, 8)]  # sockets and cores
BILLING = ["CPU=1,Mem=0.25G", "CPU=2", "CPU=1,GRES/gpu=8", "CPU=0.5,Mem=1G,GRES/gpu=4,License/matlab=3"]
SUBMIT_RULES = [
    "if job.time_limit == slurm.NO_VAL then job.time_limit = 60 end",
    "if job.partition == 'long' and job.time_limit < 60 then job.partition = 'batch' end",
    "if job.partition == 'bigmem' and job.min_mem_per_node == nil then return slurm.ERROR end",
]


@dataclasses.dataclass(frozen=True)
class Machine:
    name: str
    sockets: int
    cores: int  # in each socket
    threads: int
    memory: int
    disk: int
    features: tuple[str, ...]
    gpus: int = 0
    gpu_model: str = ""
    gpu_cores: tuple[str, ...] = ()
    shards: int = 0

    @property
    def cpus(self) -> int:
        return self.sockets * self.cores * self.threads

    @property
    def node(self) -> lab.Node:
        shape = f"Sockets={self.sockets} CoresPerSocket={self.cores} ThreadsPerCore={self.threads}"
        shape += f" RealMemory={self.memory} TmpDisk={self.disk} Features={','.join(self.features)}"
        return lab.Node(self.name, shape, self.gpus, self.gpu_model, self.gpu_cores, self.shards)


class Dice:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def weighted(self, weights: dict) -> str:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def some(self, items: Sequence[str], least: int, most: int) -> list[str]:
        return sorted(self.random.sample(items, self.random.randint(min(least, len(items)), min(most, len(items)))))


class Centre(Dice):
    def __init__(self, seed: int, also: Sequence[str] = ()) -> None:
        """`also` names traits that it has whatever the seed says."""
        super().__init__(f"{seed}/centre")
        self.seed, self.also = seed, also
        self.traits = self._traits()
        self.machines = {machine.name: machine for machine in self._machines()}
        self.names = list(self.machines)
        self.partitions = self._partitions()
        self.preempt_type = self.pick(["partition_prio"] * 2 + ["qos"]) if self.has("preemption") else "none"
        self.settings = self._settings()
        self.partition_lines = {name: self._partition_line(name) for name in self.partitions}
        self.files = {"topology.conf": self._topology()} if self.has("topology") else {}
        self.submit_rule = self.pick(SUBMIT_RULES) if self.has("job_submit") else None

    def has(self, trait: str) -> bool:
        return trait in self.traits

    def _traits(self) -> set[str]:
        # Preemption goes only with enforced limits, since Stage.stop_planning() needs them there.
        among = {"preemption": TRAITS["limits"]}
        traits = {name for name, count in TRAITS.items() if self.chance(count / among.get(name, SITES))}
        traits -= set() if "limits" in traits else {"preemption"}
        traits |= {*self.also, *["limits"] * ("preemption" in self.also)}
        of_gpus = {name for name, count in GPU_TRAITS.items() if self.chance(count / TRAITS["gpus"])}
        return traits | of_gpus | {"gpus"} if traits & {"gpus", *GPU_TRAITS} else traits

    def _machines(self) -> list[Machine]:
        """Two generations of plain nodes, a and b; c and d with GPUs; m with much memory."""
        kinds = [("a", 3, 4), ("b", 1, 2), *([("c", 2, 2), ("d", 0, 2)] if self.has("gpus") else []), ("m", 1, 1)]
        machines = []
        for kind, least, most in kinds:
            sockets, cores = self.pick(SHAPES)
            threads = 2 if self.has("threads") and self.chance(0.85) else 1
            memory = 256000 if kind == "m" else sockets * cores * threads * self.pick([2000, 4000, 4000, 6000])
            maker, disk = self.pick(["intel", "amd"]), self.pick([0, 10000])
            gpus = self._gpus(kind, sockets, cores) if kind in "cd" else {}
            for number in range(1, self.random.randint(least, most) + 1):
                features = (maker, self.pick(["r1", "r2"]), *(["ib"] if self.chance(0.6) else []))
                machines.append(Machine(f"{kind}{number}", sockets, cores, threads, memory, disk, features, **gpus))
        return machines

    def _gpus(self, kind: str, sockets: int, cores: int) -> dict:
        count = self.pick([2, 4, 4])
        each = tuple(f"{socket * cores}-{(socket + 1) * cores - 1}" for socket in range(sockets))
        return {
            "gpus": count,
            "gpu_model": {"c": "a100", "d": "t4"}[kind] if self.has("gpu_types") else "",
            "gpu_cores": self.pick([each, each, each[:1]]) if self.has("gpu_binding") else (),
            "shards": 4 * count if self.has("shards") else 0,
        }

    def _partitions(self) -> dict[str, list[str]]:
        def of(kinds: str) -> list[str]:
            return [name for name in self.names if name[0] in kinds]

        partitions = {"batch": of("ab"), "long": of(self.pick(["a", "ab"]))[1:], "gpu": of("cd"), "bigmem": of("m")}
        if self.has("preemption") or self.has("tiers") or self.chance(0.4):
            partitions["spare" if self.has("preemption") else "short"] = self.names
        if self.has("mixed_partitions"):
            for name in ("batch", "long"):
                partitions[name] = sorted({*partitions[name], *self.some(self.names, 1, 3)})
        return {name: nodes for name, nodes in partitions.items() if nodes}

    def _settings(self) -> dict[str, object]:
        enforced = "associations,limits,qos" + self.pick([",safe", ",safe", ""])
        return {
            "SelectTypeParameters": self.weighted(SELECT_TYPES),
            "AccountingStorageEnforce": enforced if self.has("limits") else self.pick(["", "associations,qos"]),
            "EnforcePartLimits": self.weighted(ENFORCE_PART_LIMITS),
            "PriorityFlags": self.pick(["", "MAX_TRES"]) if self.has("billing") else "",
            "PriorityWeightQOS": self.pick([0, 5000]),
            "DefMemPerCPU": self.pick([500, 1000, 2000]),
            "MaxMemPerCPU": 4000 if self.has("max_mem_per_cpu") and self.chance(0.5) else "",
            "Licenses": ",".join(f"{name}:{count}" for name, count in LICENCES.items()),
            "GresTypes": "gpu,shard" if self.has("shards") else "gpu",
            "TopologyPlugin": "topology/tree" if self.has("topology") else "",
            "PreemptType": f"preempt/{self.preempt_type}" if self.has("preemption") else "",
            "PreemptMode": "REQUEUE" if self.has("preemption") else "",
        }

    def _partition_line(self, name: str) -> str:
        pick = self.pick
        smallest = min(self.machines[node].cpus for node in self.partitions[name])
        by_cores = "Core" in str(self.settings["SelectTypeParameters"])
        memory = "_Memory" * ("Memory" in str(self.settings["SelectTypeParameters"]))
        gpu_defaults = ["DefMemPerGPU=8000", "DefCpuPerGPU=2", "DefCpuPerGPU=4", "DefMemPerGPU=4000 DefCpuPerGPU=2"]
        terms = [
            (name == "batch", "Default=YES"),
            (self.chance(0.8), "DefaultTime=30"),
            (self.has("billing") and self.chance(0.8), f'TRESBillingWeights="{pick(BILLING)}"'),
            (self.has("oversubscribe") and self.chance(0.5), f"OverSubscribe={pick(['EXCLUSIVE', 'FORCE:2', 'YES'])}"),
            (self.has("max_mem_per_cpu") and self.chance(0.5), f"MaxMemPerCPU={pick([2000, 4000])}"),
            (self.has("max_cpus_per_node") and self.chance(0.5), f"MaxCPUsPerNode={smallest - 2}"),
            (self.has("gpu_defaults") and name == "gpu", pick(gpu_defaults)),
            (self.has("tiers") and name == "short", "PriorityTier=2"),
            (name == "spare" and (self.preempt_type != "qos" or self.has("tiers")), "PriorityTier=0"),
            (name != "spare" and self.preempt_type == "partition_prio", "PreemptMode=OFF"),
            (
                self.has("own_select_type") and by_cores and self.chance(0.5),
                f"SelectTypeParameters={pick([f'CR_Socket{memory}', 'CR_Socket_Memory', 'CR_Core', 'CR_Core_Memory'])}",
            ),
        ]
        start = f"PartitionName={name} Nodes={','.join(self.partitions[name])}"
        return " ".join([start, *(term for wanted, term in terms if wanted)])

    def _topology(self) -> str:
        size = self.pick([2, 3])
        leaves = [self.names[first : first + size] for first in range(0, len(self.names), size)]
        lines = [f"SwitchName=s{number} Nodes={','.join(nodes)}" for number, nodes in enumerate(leaves)]
        return "\n".join([*lines, "SwitchName=desk Nodes=clock", f"SwitchName=top Switches=s[0-{len(leaves) - 1}]", ""])

    def describe(self, partitions: set[str]) -> list[str]:
        """The lines that bear on a job in these partitions."""
        names = {node for name in partitions & set(self.partitions) for node in self.partitions[name]}
        nodes = [self.machines[name].node for name in self.names if name in names]
        return [
            " ".join(f"{key}={value}" for key, value in self.settings.items() if value),
            *(f"NodeName={node.name} {node.shape} {node.gres} {' '.join(node.gpu_cores)}".strip() for node in nodes),
            *(line for name, line in self.partition_lines.items() if name in partitions),
            *self.files.get("topology.conf", "").splitlines(),
        ]
