"""What `qbot check` and cli_filter.lua cost. Run as root, in tests/: /usr/bin/python3 -m bench.submission

The argument `check` or `filter` chooses one of the two.
"""

import os
import statistics
import sys
import time

from harness import lab

QUEUE = 10_000
LOOP = 1000
RUNS = 5
IDLE_SCHEDULERS = "batch_sched_delay=60,sched_interval=3600,bf_interval=3600"
SCRIPTS = {
    "waiting": "#SBATCH -N 2 -t 2:00:00",
    "never": "#SBATCH -t 3-0",
    "refused": "#SBATCH -p GPU --gres=gpu:v100:9 --mem=900G",
}


def seconds(command: str) -> float:
    began = time.monotonic()
    lab.attempt(command, "ana", timeout=900)
    return time.monotonic() - began


def time_loops(cluster: lab.Cluster) -> None:
    """The loops take turns, a tenth at a time, so that both meet the same queue and the same load."""
    filtered = cluster.run / "filtered.conf"
    filtered.write_text((cluster.run / "slurm.conf").read_text() + "CliFilterPlugins=lua\n")
    loops = {"alike": "-t 30", "all different": "-t $n"}
    for name, options in loops.items():
        totals = {os.environ["SLURM_CONF"]: 0.0, str(filtered): 0.0}
        lab.sh("rm -f .qbot-cli-filter-ana")
        for first in range(1, LOOP, LOOP // 10):
            loop = f"for n in $(seq {first} {first + LOOP // 10 - 1}); do sbatch {options} --wrap true; done"
            for configuration in totals:
                totals[configuration] += seconds(f"export SLURM_CONF={configuration}; {loop}")
        plain, with_filter = totals.values()
        print(f"{LOOP} sbatch calls, {name}: {plain:.1f} s, and {with_filter / plain:.2f} times that with the filter")


def time_checks() -> None:
    lab.sh(f"cc -O2 -o probe '{lab.CHECKOUT}/tests/bench/probe.c' -lslurm")
    lab.sh(f"./probe submit varied 0 {QUEUE} 0", timeout=900)
    print(f"{lab.sh('squeue -h -t PD | wc -l')} pending jobs")
    for name, lines in SCRIPTS.items():
        (lab.ROOT / "job.sh").write_text(f"#!/bin/sh\n{lines}\ntrue\n")
        pairs = [(seconds("qbot check job.sh"), seconds("squeue")) for _ in range(RUNS)]
        check, squeue = (statistics.median(times) for times in zip(*pairs, strict=True))
        slowest = max(pair[0] for pair in pairs)
        print(f"check, {name}: {check:.2f} s, {slowest:.2f} s at most; {check / squeue:.1f} times squeue")


def main() -> None:
    lab.isolate()
    lab.prepare_host()
    files = {"cli_filter.lua": (lab.CHECKOUT / "packaging/cli_filter.lua").read_text()}
    if "filter" not in sys.argv:
        # The queue is of many users, who have no accounts.
        with lab.Cluster(SchedulerParameters=IDLE_SCHEDULERS, **lab.NO_ACCOUNTING) as cluster:
            cluster.running("-N 4 --exclusive -t 1-0")
            time_checks()
    if "check" not in sys.argv:
        # Slurm's own intervals, since those of the tests would keep the controller busy.
        with lab.Cluster(files=files, SchedulerParameters="") as cluster:
            cluster.running("-N 4 --exclusive -t 1-0")
            time_loops(cluster)


main()
