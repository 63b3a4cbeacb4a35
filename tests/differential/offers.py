"""Slurm tests a limit on the first nodes that it picks, and an idle cluster always offers the same ones.

A cluster in use offers others from hour to hour. So do these functions, for as long as any of the given jobs waits.
Every other job in the queue gets the same offers.
"""

import re

from differential.jobs import Job
from differential.stage import Stage
from harness import lab, scheduler


def _setting(node: lab.Node, name: str) -> int:
    return int(re.search(rf"{name}=(\d+)", node.shape).group(1))


def _cpus(node: lab.Node) -> int:
    return _setting(node, "Sockets") * _setting(node, "CoresPerSocket") * _setting(node, "ThreadsPerCore")


ORDERS = [
    *(lambda node, kind=kind: (node.name[0] != kind, node.gpus) for kind in "abcd"),
    lambda node: (_setting(node, "ThreadsPerCore"), _cpus(node)),
    lambda node: (_cpus(node), node.gpus),
    lambda node: (node.gpus, _cpus(node)),
    lambda node: (_setting(node, "RealMemory"), _cpus(node)),
]
CPUS_LEFT_FREE = [2, 4, 8]


def _useful_nodes(stage: Stage, jobs: list[Job]) -> list[lab.Node]:
    """Those in service in the partitions of the jobs that still wait."""
    now = scheduler.Queue()
    partitions = {name for job in jobs if now.waits(job.id) for name in job.subjects}
    names = set(lab.sh(f"sinfo -h -N -p {','.join(['clock', *partitions])} -o %N").split())
    names -= set(lab.sh("sinfo -h -N -t drain -o %N").split())
    return [node for node in stage.centre.nodes if node.name in names]


def _give_back_one_by_one(names: list[str], jobs: list[Job]) -> None:
    lab.sh(f"scontrol update NodeName={','.join(names)} State=DRAIN Reason=away")
    for name in names:
        lab.sh(f"scontrol update NodeName={name} State=UNDRAIN")
        if name != names[-1] and any(map(scheduler.Queue().waits, (job.id for job in jobs))):
            scheduler.await_backfill()


def _leave_free(stage: Stage, nodes: list[lab.Node], free: int) -> None:
    """Root's jobs take the rest of each node, so that a job must spread out."""
    fillers = [
        stage.cluster.submit(f"-p fill -w {node.name} -n {_cpus(node) - free} --mem=100 -t 30", None, "exec sleep 1800")
        for node in nodes
        if _cpus(node) > free
    ]
    for _ in range(2):
        scheduler.await_backfill()
    lab.attempt(f"scancel {' '.join(fillers)}")


def offer_other_nodes(stage: Stage, jobs: list[Job]) -> scheduler.Queue:
    tried = []
    for order in ORDERS:
        names = [node.name for node in sorted(_useful_nodes(stage, jobs), key=order)]
        if names and names not in tried:
            tried.append(names)
            stage.refund()
            _give_back_one_by_one(names, jobs)
    for free in CPUS_LEFT_FREE:
        now = scheduler.drain()
        if nodes := _useful_nodes(stage, [job for job in jobs if "PerNode" in now.describe(job.id)]):
            _leave_free(stage, nodes, free)
    return stage.drain(jobs)
