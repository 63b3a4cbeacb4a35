"""Run as root, in tests/, on a quiet machine: /usr/bin/python3 -m bench"""

import argparse
import dataclasses
import os
import statistics
import sys

from harness import lab

QUEUES = ["varied", "different", "chain", "nodes", "associations"]
MOST_TIME, MOST_MEMORY, MOST_RPCS = 1.5, 1.5, 8  # for a poll of 100,000 jobs; the first two are times the floor
TARGET_SIZE = 100_000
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
CONFIG = """\
[watch]
never_after = 0s
held_after = 0s
pending_after = 0s
[users]
policy = opt-out
mail_domain = example.edu
[store]
path = {run}/qbot.db
[control]
socket = {run}/qbot.sock
[email]
from = qbot@example.edu
"""


@dataclasses.dataclass
class Cost:
    seconds: float
    megabytes: float


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--queues", nargs="+", choices=QUEUES, default=QUEUES)
    parser.add_argument("--jobs", nargs="+", type=int, default=[10_000, TARGET_SIZE])
    parser.add_argument("--nodes", type=int, default=5000, help="in the queue `nodes`")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--shell", action="store_true", help="open a shell at each size, to profile in")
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
    members = min(len(lab.CROWD), max(arguments.jobs) // 10 + 1)  # each user has runs of ten jobs
    if queue == "associations":
        add_projects(cluster, members)
    else:
        lab.sh(f"sacctmgr -i add user {','.join(list(lab.CROWD)[:members])} account=astro", timeout=1200)
    cluster.account("modify qos normal set MaxTRESPU=cpu=64")
    lab.sh(f"sed -i 's/^SchedulerParameters=.*/SchedulerParameters={IDLE_SCHEDULERS}/' $SLURM_CONF")
    lab.sh("scontrol reconfigure")
    (cluster.run / "qbot.ini").write_text(CONFIG.format(run=cluster.run))
    return cluster


def measure(command: str, user: str | None = None) -> Cost:
    lab.sh(f"./probe measure cost-{user} {command} >output-{user}", user, timeout=3600)
    seconds, kilobytes = (lab.ROOT / f"cost-{user}").read_text().split()
    return Cost(float(seconds), int(kilobytes) / 1024)


def compare(cluster: lab.Cluster, command: str, user: str | None, runs: int) -> tuple[Cost, Cost, int]:
    """The command's cost, its ratio to the floor measured in turn with it, and its RPCs."""
    before = sum(cluster.requests().values())
    measure(command, user)
    rpcs = sum(cluster.requests().values()) - before
    pairs = [(measure("./probe load"), measure(command, user)) for _ in range(runs)]
    median = statistics.median
    cost = Cost(median(own.seconds for _, own in pairs), median(own.megabytes for _, own in pairs))
    ratio = Cost(
        median(own.seconds / floor.seconds for floor, own in pairs),
        median(own.megabytes / floor.megabytes for floor, own in pairs),
    )
    return cost, ratio, rpcs


def run_queue(queue: str, arguments: argparse.Namespace) -> bool:
    """Prints its rows, and says whether the poll met its targets."""
    holds = True
    with prepare(queue, arguments) as cluster:
        first = last = lab.sh(f"./probe submit {queue} 0 1 0")
        poll = f"qbot -c {cluster.run}/qbot.ini run --once --dry-run"
        for start, size in zip([1, *arguments.jobs], arguments.jobs, strict=False):
            last = lab.sh(f"./probe submit {queue} {start} {size} {last}", timeout=7200)
            subjects = [
                ("floor", "./probe load", None),
                ("`squeue`", "squeue", None),
                ("one poll", poll, None),
                ("`qbot why`, first job", f"qbot why {first}", cluster.field(first, "%u")),
                ("`qbot why`, last job", f"qbot why {last}", cluster.field(last, "%u")),
            ]
            for name, command, user in subjects:
                cost, ratio, rpcs = compare(cluster, command, user, arguments.runs)
                figures = f"{cost.seconds:.3f} | {ratio.seconds:.2f} | {cost.megabytes:.0f} | {ratio.megabytes:.2f}"
                print(f"| {queue} | {size:,} | {name} | {figures} | {rpcs} |", flush=True)
                if command == poll:
                    lab.sh("grep -q u0000 output-None")  # a poll that tells nobody has skipped the work
                    fast = size < TARGET_SIZE or (ratio.seconds <= MOST_TIME and ratio.megabytes <= MOST_MEMORY)
                    holds = holds and fast and rpcs <= MOST_RPCS
            if arguments.shell:
                print(f"One poll: {poll}", flush=True)
                os.system("bash --norc")
    return holds


def main() -> int:
    arguments = parse_arguments()
    lab.isolate()
    lab.prepare_host()
    lab.sh(f"cc -O2 -o probe '{lab.CHECKOUT}/tests/bench/probe.c' -lslurm")
    print(
        "| Queue | Jobs | Command | Seconds | × floor | Peak MB | × floor | RPCs |\n|---|--:|---|--:|--:|--:|--:|--:|"
    )
    short = [queue for queue in arguments.queues if not run_queue(queue, arguments)]
    if short:
        print(f"A poll misses its target on: {', '.join(short)}")
    return int(bool(short))


sys.exit(main())
