"""Run as root, in tests/: /usr/bin/python3 -m differential --jobs 10000"""

import argparse
import collections
import concurrent.futures
import json
import subprocess
import sys
import time

from differential.trial import Trial
from harness import lab

FAULTS = ["false never", "false blocked", "false waiting", "false scheduled", "failing fix"]
TARGET = 0.995


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the first cluster; the others count on")
    parser.add_argument("--jobs", type=int, help="go on until this many are judged (default: one cluster)")
    parser.add_argument("--size", type=int, default=250, help="jobs in each cluster")
    parser.add_argument("--width", type=int, default=4, help="clusters at once")
    parser.add_argument("--only", nargs="+", default=[], metavar="JOB", help="just these, as in j17, and their kin")
    parser.add_argument("--shell", action="store_true", help="open a shell while the cluster is full")
    parser.add_argument("--json", action="store_true", help="print one cluster's outcome as JSON")
    return parser.parse_args()


def run_elsewhere(seed: int, size: int) -> dict:
    command = [sys.executable, "-B", "-m", "differential", f"--seed={seed}", f"--size={size}", "--json"]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    if done.returncode:
        return {"counts": {"broken clusters": 1}, "disagreements": [f"broken: --seed {seed}\n{done.stderr}"]}
    return json.loads(done.stdout)


def run_many(arguments: argparse.Namespace) -> collections.Counter:
    counts: collections.Counter = collections.Counter()
    seed = arguments.seed
    with concurrent.futures.ThreadPoolExecutor(arguments.width) as pool:
        while (missing := arguments.jobs - counts["jobs"]) > 0 and not counts["broken clusters"]:
            seeds = range(seed, seed - (-missing // arguments.size))
            for outcome in pool.map(run_elsewhere, seeds, [arguments.size] * len(seeds)):
                counts.update(outcome["counts"], clusters=1)
                print("".join(f"{text}\n\n" for text in outcome["disagreements"]), end="", flush=True)
            seed = seeds.stop
    return counts


def main() -> int:
    arguments = parse_arguments()
    began = time.monotonic()
    if arguments.jobs:
        counts = run_many(arguments)
    else:
        lab.isolate()
        lab.prepare_host()
        outcome = Trial(arguments.seed, arguments.size, arguments.only).run(shell=arguments.shell)
        if arguments.json:
            print(json.dumps(vars(outcome)))
            return 0
        counts = outcome.counts
        print("".join(f"{text}\n\n" for text in outcome.disagreements), end="")
    agreement = 1 - sum(counts[fault] for fault in FAULTS[:-1]) / max(counts["jobs"], 1)
    wrong_when_idle = counts["false never"] + counts["false blocked"] + counts["left on the idle cluster"]
    print(", ".join(f"{name} {counts[name]}" for name in [*sorted(set(counts) - set(FAULTS)), *FAULTS]))
    print(
        f"{agreement:.2%} of verdicts agree with Slurm, and {1 - wrong_when_idle / max(counts['jobs'], 1):.2%} on the"
        f" idle cluster alone; {time.monotonic() - began:.0f} s"
    )
    fatal = counts["false never"] + counts["failing fix"] + counts["broken clusters"]
    return int(fatal > 0 or agreement < TARGET or not counts["jobs"])


sys.exit(main())
