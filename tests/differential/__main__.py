"""Slurm referees qbot on random clusters. Run as root, in tests/: /usr/bin/python3 -m differential --jobs 10000"""

import argparse
import collections
import concurrent.futures
import itertools
import json
import resource
import subprocess
import sys
import time
import traceback

from differential import centre, report
from differential.trial import Trial
from harness import lab

TARGET = 0.995
FIRST_UNSEEN_SEED = 10001


def parse_arguments() -> argparse.Namespace:
    traits = [*centre.TRAITS, *centre.GPU_TRAITS]
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the first cluster; the others count on")
    parser.add_argument("--unseen", action="store_true", help=f"start at seed {FIRST_UNSEEN_SEED}; print only counts")
    parser.add_argument("--jobs", type=int, default=1, help="go on until this many are judged (default: one cluster)")
    parser.add_argument("--size", type=int, default=300, help="jobs in each cluster")
    parser.add_argument("--width", type=int, default=8, help="clusters at once")
    parser.add_argument(
        "--also", nargs="+", default=[], choices=traits, metavar="TRAIT", help=f"of {', '.join(traits)}"
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="JOB", help="report on just these, as in j17")
    parser.add_argument("--shell", action="store_true", help="open a shell while the cluster is full")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.unseen:
        arguments.seed = FIRST_UNSEEN_SEED
    elif arguments.seed >= FIRST_UNSEEN_SEED:
        parser.error(f"seeds from {FIRST_UNSEEN_SEED} on are kept for --unseen, so that nothing is tuned to them")
    return arguments


def run_one(arguments: argparse.Namespace, seed: int) -> report.Outcome:
    lab.prepare_host()
    try:
        return Trial(seed, arguments.size, arguments.also, arguments.only).run(shell=arguments.shell)
    except (RuntimeError, subprocess.TimeoutExpired):
        broken = collections.Counter({"broken clusters": 1})
        return report.Outcome(broken, [f"broken: --seed {seed}\n{traceback.format_exc()}"])


def work(arguments: argparse.Namespace) -> None:
    """Takes seeds on standard input, so that one host and its database serve many clusters."""
    for line in sys.stdin:
        print(json.dumps(vars(run_one(arguments, int(line)))), flush=True)


def run_many(arguments: argparse.Namespace) -> collections.Counter:
    counts: collections.Counter = collections.Counter()
    seeds = itertools.count(arguments.seed)
    under_way = set()

    def feed(_number: int) -> None:
        command = [sys.executable, "-B", "-m", "differential", *sys.argv[1:], "--worker"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:
            while counts["jobs"] + (len(under_way) + counts["broken clusters"]) * arguments.size < arguments.jobs:
                under_way.add(seed := next(seeds))
                print(seed, file=worker.stdin, flush=True)
                outcome = json.loads(worker.stdout.readline())
                counts.update(outcome["counts"], clusters=1)
                under_way.remove(seed)
                show([text for text in outcome["disagreements"] if not arguments.unseen or text.startswith("broken")])

    with concurrent.futures.ThreadPoolExecutor(arguments.width) as pool:
        list(pool.map(feed, range(arguments.width)))
    return counts


def show(disagreements: list[str]) -> None:
    print("".join(f"{text}\n\n" for text in disagreements), end="", flush=True)


def main() -> int:
    arguments = parse_arguments()
    began = time.monotonic()
    if arguments.worker or arguments.shell:
        lab.isolate()
    if arguments.worker:
        work(arguments)
        return 0
    if arguments.shell:
        outcome = run_one(arguments, arguments.seed)
        counts = outcome.counts
        show(outcome.disagreements)
    else:
        counts = run_many(arguments)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{report.summary(counts)}; {time.monotonic() - began:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU")
    wrong = sum(counts[name] for name in report.FALSE_VERDICTS)
    fatal = ["false never", "broken clusters", *(set(report.FAULTS) - set(report.FALSE_VERDICTS))]
    return int(any(counts[name] for name in fatal) or wrong >= (1 - TARGET) * counts["jobs"])


sys.exit(main())
