"""Run as root, in tests/, after an optimised build: /usr/bin/python3 -m bench"""

import argparse
import contextlib
import os
import sys

from bench import daemon
from harness import lab
from harness.office import Office

QUEUES = ["varied", "different", "chain"]
SLOW_QUEUES = ["nodes", "associations"]  # Slurm needs a quarter of an hour to take each
MOST_CPU, MOST_MEMORY, MOST_RPCS = 1.5, 1.3, 8  # for a poll of 100,000 jobs; the first two are times the floor
MOST_CROWD = 3  # times squeue -j
TARGET_SIZE = 100_000
COLUMNS = ["Floor", "CPU", "A tenth changed", "Memory", "RPCs"]
COLUMNS += ["`why`: waiting", "Too long", "Over a limit", "Behind a stuck job", "No job named"]
# Without `defer` each submission scans the whole queue. Idle schedulers also keep the timings steady.
IDLE_SCHEDULERS = "defer,batch_sched_delay=3600,sched_interval=3600,bf_interval=3600"
# Cloud nodes can be given to a job with no slurmd; these boot for ever. Slurm 22.05 lists them only if told to.
CLOUD = {
    "ResumeProgram": "/bin/true",
    "SuspendProgram": "/bin/true",
    "SuspendTime": 60000,
    "ResumeTimeout": 60000,
    "ResumeRate": 0,
    "PrivateData": "cloud",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--queues", nargs="+", choices=QUEUES + SLOW_QUEUES, default=QUEUES)
    parser.add_argument("--jobs", type=int, default=TARGET_SIZE)
    parser.add_argument("--nodes", type=int, default=5000, help="in the queue `nodes`")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--shell", action="store_true", help="open a shell beside each daemon, to profile in")
    return parser.parse_args()


def wide_partition(nodes: int) -> list[str]:
    """Nodes of ten kinds that only slurmctld knows of: no slurmd runs for them."""
    each = nodes // 10
    return [
        *(
            f"NodeName=w[{kind * each}-{(kind + 1) * each - 1}] NodeHostname=localhost NodeAddr=127.0.0.1"
            f" Port=[{20000 + kind * each}-{20000 + (kind + 1) * each - 1}] CPUs={32 + 8 * kind}"
            f" State=CLOUD RealMemory={128000 + 32000 * kind} Features=kind{kind}{',ib' * (kind % 2)}"
            for kind in range(10)
        ),
        f"PartitionName=wide Nodes=w[0-{10 * each - 1}] MaxTime=2-0",
    ]


def add_projects(cluster: lab.Cluster, members: int) -> None:
    """Each twenty users share a department of five projects, with limits at both levels."""
    users = list(lab.CROWD)
    projects = [[f"project{5 * group + n}" for n in range(5)] for group in range(-(-members // 20))]
    for group, names in enumerate(projects):
        cluster.account(
            f"add account department{group} parent=phys GrpTRES=cpu={40 + group}",
            f"add account {','.join(names)} parent=department{group} GrpTRESMins=cpu={10000 + 100 * group}",
        )
    # slurmdbd renumbers all that lies to the right of a new association, and puts the newest account leftmost.
    for group, names in reversed(list(enumerate(projects))):
        cluster.account(f"add user {','.join(users[20 * group : 20 * group + 20])} account={','.join(names)}")


def prepare(queue: str, arguments: argparse.Namespace) -> lab.Cluster:
    wide = wide_partition(arguments.nodes) if queue == "nodes" else []
    cluster = lab.Cluster(partitions=[*lab.PARTITIONS, *wide], **CLOUD if wide else {})
    cluster.running("-N4 --exclusive -t 2-0")
    if wide:
        filler = cluster.submit(f"-p wide -N {arguments.nodes // 10 * 10} --exclusive -t 2-0", "ben")
        lab.expect(lambda: cluster.field(filler, "%T") == "CONFIGURING", "the wide partition did not fill", 300)
    members = min(len(lab.CROWD), arguments.jobs // 10 + 1)  # each user has runs of ten jobs
    if queue == "associations":
        add_projects(cluster, members)
    else:
        lab.sh(f"sacctmgr -i add user {','.join(list(lab.CROWD)[:members])} account=astro", timeout=1200)
    cluster.account("modify qos normal set MaxTRESPU=cpu=64")
    lab.sh(f"sed -i 's/^SchedulerParameters=.*/SchedulerParameters={IDLE_SCHEDULERS}/' $SLURM_CONF")
    lab.sh("scontrol reconfigure")
    return cluster


def measure(queue: str, cluster: lab.Cluster, office: Office, first: int, arguments: argparse.Namespace) -> bool:
    """Prints the queue's row, and says whether the targets are met. `first` is the id of its first job."""
    size = arguments.jobs
    cluster.account("modify user ana set MaxWall=1-0")
    kinds = ("", "-t 3-0", "-t 36:00:00", f"-d afterok:{cluster.submit('-t 3-0')}")
    asked_about = [cluster.submit(options) for options in kinds]
    daemon.start(office, "5s")
    steady = daemon.measure_polls(office, "true", arguments.runs)
    changing = daemon.measure_polls(office, f"./probe change {first} {size} {{run}}", arguments.runs)
    if arguments.shell:
        os.system("bash --norc")
    office.stop()
    daemon.start(office, "1h")  # so that its own polls are not counted as the crowd's
    crowds = [daemon.crowd(cluster.daemons["slurmctld"].pid, job) for job in (*asked_about, "")]
    office.stop()
    cells = [
        f"{steady.floor_seconds:.2f} s, {steady.floor_megabytes:.0f} MB",
        *(f"{ratio:.2f} ×" for ratio in (steady.cpu, changing.cpu, changing.memory)),
        str(changing.rpcs),
        *(f"{ratio:.1f} ×" for ratio in crowds),
    ]
    print(f"| `{queue}` | {' | '.join(cells)} |", flush=True)
    is_cheap = max(steady.cpu, changing.cpu) <= MOST_CPU and changing.memory <= MOST_MEMORY
    return (is_cheap or size < TARGET_SIZE) and changing.rpcs <= MOST_RPCS and max(crowds) <= MOST_CROWD


def run_queue(queue: str, arguments: argparse.Namespace) -> bool:
    with prepare(queue, arguments) as cluster, contextlib.closing(Office(started=False, **daemon.SETTINGS)) as office:
        last = int(lab.sh(f"./probe submit {queue} 0 {arguments.jobs} 0", timeout=7200))
        return measure(queue, cluster, office, last - arguments.jobs + 1, arguments)


def main() -> int:
    arguments = parse_arguments()
    lab.isolate()
    lab.prepare_host()
    lab.sh(f"cc -O2 -o probe '{lab.CHECKOUT}/tests/bench/probe.c' -lslurm")
    print(f"| Queue | {' | '.join(COLUMNS)} |")
    print(f"|---|{'--:|' * len(COLUMNS)}", flush=True)
    short = [queue for queue in arguments.queues if not run_queue(queue, arguments)]
    if short:
        print(f"A target is missed on: {', '.join(short)}")
    return int(bool(short))


sys.exit(main())
