"""Sets qbot's forecasts beside `squeue --start`, on a real Slurm under a generated load.

Run as root, in tests/: /usr/bin/python3 -m bench.forecast
"""

import argparse
import contextlib
import dataclasses
import datetime
import math
import random
import statistics
import time

from harness import lab
from harness.office import Office

CPUS = 64  # of the partition batch
SIZES = (1, 2, 4, 4, 8, 8, 16, 32)
MEAN_RUN, MEAN_BURST = 40, 2
ASK_AFTER = 8  # seconds, by which both Slurm's backfill and the daemon have seen the job
FINEST = 60  # seconds: shorter waits count as this


@dataclasses.dataclass
class Job:
    id: str
    user: str
    submitted: float
    asked: float = 0
    slurm: float | None = None
    forecast: dict | None = None
    start: float = 0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench.forecast", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="for how long jobs are submitted")
    parser.add_argument("--load", type=float, default=1.1, help="the work submitted, over what the nodes can do")
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def submit_burst(cluster: lab.Cluster, chance: random.Random) -> list[Job]:
    """People ask for two to ten times the time that their jobs need."""
    user, size = chance.choice(list(lab.USERS)), chance.choice(SIZES)
    usual = MEAN_RUN * chance.uniform(0.3, 1.7)
    limit = math.ceil(usual * chance.uniform(2, 10) / 60)
    runs = [usual * chance.uniform(0.7, 1.3) for _ in range(chance.randint(1, 2 * MEAN_BURST - 1))]
    return [Job(cluster.submit(f"-n {size} -t {limit}", user, f"sleep {run:.0f}"), user, time.time()) for run in runs]


def seconds(text: str) -> float:
    return datetime.datetime.fromisoformat(text).timestamp()


def ask(office: Office, job: Job) -> None:
    job.asked = time.time()
    estimate = lab.sh(f"squeue --start -h -j {job.id} -o %S")
    job.slurm = seconds(estimate) if estimate[:1].isdigit() else None
    job.forecast = office.json(f"why {job.id}", job.user)["jobs"][0]["forecast"]


def run_load(cluster: lab.Cluster, office: Office, arguments: argparse.Namespace) -> list[Job]:
    chance = random.Random(arguments.seed)
    gap = MEAN_BURST * statistics.fmean(SIZES) * MEAN_RUN / CPUS / arguments.load
    jobs: list[Job] = []
    next_burst = time.time()
    end = next_burst + 60 * arguments.minutes
    while next_burst < end or not jobs[-1].asked:
        if next_burst <= min(time.time(), end):
            jobs += submit_burst(cluster, chance)
            next_burst += chance.expovariate(1 / gap)
        for job in jobs:
            if not job.asked and time.time() >= job.submitted + ASK_AFTER:
                ask(office, job)
        time.sleep(0.5)
    lab.until(lambda: not lab.sh("squeue -h -t PD"), 3600, 5)
    starts = dict(line.split() for line in lab.sh("squeue -h -t all -o '%i %S'").splitlines())
    for job in jobs:
        job.start = seconds(starts[job.id])
    return jobs


def print_row(name: str, jobs: list[Job], guesses: list[float]) -> None:
    pairs = [(guess - job.asked, job.start - job.asked) for job, guess in zip(jobs, guesses, strict=True)]
    factors = [abs(math.log(max(guess, FINEST) / max(wait, FINEST))) for guess, wait in pairs]
    error = statistics.median(abs(guess - wait) for guess, wait in pairs)
    print(f"| {name} | {error:.0f} s | {math.exp(statistics.fmean(factors)):.2f} |")


def report(jobs: list[Job]) -> None:
    waiting = [job for job in jobs if job.start > job.asked]
    both = [job for job in waiting if job.slurm and job.forecast]
    inside = sum(seconds(job.forecast["earliest"]) - 1 <= job.start <= seconds(job.forecast["latest"]) for job in both)
    waits = [job.start - job.asked for job in both]
    print(f"{len(jobs)} jobs, of which {len(waiting)} still waited when asked about.")
    print(f"Slurm had an estimate for {sum(bool(job.slurm) for job in waiting)}, qbot a forecast for", end=" ")
    print(f"{sum(bool(job.forecast) for job in waiting)}, and both for {len(both)}.")
    print(f"Those waited {statistics.median(waits):.0f} s at the median and {max(waits):.0f} s at most.")
    print(f"qbot's interval held {inside / len(both):.0%} of them.\n")
    print("| | Median error | Mean factor of error |\n|---|--:|--:|")
    print_row("`squeue --start`", both, [job.slurm for job in both])
    print_row("qbot's `likely`", both, [seconds(job.forecast["likely"]) for job in both])


def main() -> None:
    arguments = parse_arguments()
    lab.isolate()
    lab.prepare_host()
    settings = {"MinJobAge": 86400, "SchedulerParameters": "bf_interval=3,bf_resolution=10,batch_sched_delay=0"}
    with (
        lab.Cluster(lab.NODES[:4], lab.PARTITIONS[:1], **lab.NO_ACCOUNTING | settings) as cluster,
        contextlib.closing(Office(watch={"interval": "3s"})) as office,
    ):
        report(run_load(cluster, office, arguments))


if __name__ == "__main__":
    main()
