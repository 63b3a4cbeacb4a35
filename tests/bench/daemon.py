"""Measures a running daemon from outside. Each figure is a ratio to something that is measured in turn with it."""

import dataclasses
import pathlib
import re
import signal
import statistics
import time

from harness import lab
from harness.office import HOME, INI, Office

CALLS = 100
REFILL_SECONDS = 10  # until the daemon allows a user that many calls at once again
SETTINGS = {
    "watch": {"never_after": "0s", "held_after": "0s", "pending_after": "0s"},
    "users": {"policy": "opt-out"},
    "email": {"per_minute": 60000},
    "slack": None,
    "teams": None,
}


@dataclasses.dataclass
class Poll:
    floor_seconds: float
    floor_megabytes: float
    cpu: float  # this and the next are times the floor
    memory: float
    rpcs: int


def cpu_seconds(pid: int) -> float:
    # This is the clock that clock_getcpuclockid() gives, which Python lacks.
    return time.clock_gettime(~pid << 3 | 2)


def metric(pattern: str) -> float:
    page = lab.sh(f"curl --silent --unix-socket {HOME}/qbot.sock http://localhost/metrics")
    return sum(map(float, re.findall(rf"^qbot_{pattern} (\S+)$", page, re.M)))


def loads() -> int:
    return lab.Cluster.requests().get("REQUEST_JOB_INFO", 0)


def await_poll(pid: int, loads_before: int) -> None:
    """Returns once the daemon has polled and sent what that brought. Asking it would add to its cost."""
    while loads() == loads_before:
        time.sleep(1)
    spent = 0.0
    while (now := cpu_seconds(pid)) > spent + 0.005:
        spent = now
        time.sleep(1.5)


def floor() -> tuple[float, float]:
    """CPU seconds and peak MB."""
    seconds, kilobytes = lab.sh("./probe measure ./probe load").split()
    return float(seconds), int(kilobytes) / 1024


def start(office: Office, interval: str) -> None:
    """The first poll alerts everybody. It counts for the peak of memory, but is no usual poll."""
    office.configure(watch={"interval": interval})
    office.start()
    lab.expect(lambda: metric('polls_total{result="good"}') > 0, "the daemon has not polled", 600)
    while metric(r'outbox_messages{.*state="queued"}') > 0:
        time.sleep(5)


def measure_polls(office: Office, change: str, runs: int) -> Poll:
    """`change` is run before each poll, with {run} filled in."""
    pid, floors, ratios, rpcs = office.daemon.pid, [], [], []
    await_poll(pid, loads())
    for run in range(runs):
        office.daemon.send_signal(signal.SIGSTOP)
        lab.sh(change.format(run=run), timeout=3600)
        floors.append(floor())
        cpu, before = cpu_seconds(pid), lab.Cluster.requests()
        office.daemon.send_signal(signal.SIGCONT)
        await_poll(pid, before["REQUEST_JOB_INFO"])
        after = lab.Cluster.requests()
        polls = after["REQUEST_JOB_INFO"] - before["REQUEST_JOB_INFO"]
        ratios.append((cpu_seconds(pid) - cpu) / polls / floors[-1][0])
        rpcs.append((sum(after.values()) - sum(before.values())) / polls)
    peak = int(re.search(r"VmHWM:\s+(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text())[1]) / 1024
    seconds, megabytes = (statistics.median(column) for column in zip(*floors, strict=True))
    return Poll(seconds, megabytes, statistics.median(ratios), peak / megabytes, round(statistics.median(rpcs)))


def crowd(controller: int, job: str) -> float:
    """The controller's CPU for a crowd's `qbot why`, in times that for `squeue -j`, or `--me` if `job` is empty."""

    def cost(command: str) -> float:
        began = cpu_seconds(controller)
        lab.sh(f"seq {CALLS} | xargs -P4 -I% {command} >/dev/null", "ana", timeout=3600)
        return cpu_seconds(controller) - began

    # One user plays the crowd. Were the daemon to slow that user down, the controller's idle work would be counted.
    time.sleep(REFILL_SECONDS)
    return cost(f"qbot -c {INI} why {job}") / cost(f"squeue -j {job}" if job else "squeue --me")
