"""A private host: network, mount and PID namespaces with users and MUNGE of their own.

It reaches nothing but its own loopback, adds no user to the machine, and leaves no process or file
behind. It needs root.
"""

import functools
import os
import pathlib
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

CHECKOUT = pathlib.Path(__file__).resolve().parents[2]
ROOT = pathlib.Path("/run/lab")  # on a tmpfs that only these namespaces see; everybody's home
QBOT = ROOT / "bin/qbot"  # a copy of $QBOT that everybody may run; on the PATH too
REPORTS = ROOT / "sanitizer"
USERS = {"ana": 61001, "ben": 61002, "cho": 61003, "dee": 61004}
CROWD = {f"u{n:04}": 70000 + n for n in range(2000)}
PEOPLE = USERS | CROWD

# Sanitizers cannot place their shadow memory under the address randomisation of newer kernels.
# The shell is PID 1 inside, and reaps the daemons that detach.
ENTER = [
    *["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"],
    *["setarch", "--addr-no-randomize", "env", "LAB_INSIDE=1", "sh", "-c", '"$@"; exit $?', "-"],
]


def isolated() -> bool:
    return "LAB_INSIDE" in os.environ


def isolate() -> None:
    """Start this program again inside fresh namespaces, unless it is in them already."""
    if not isolated():
        os.execvp(ENTER[0], [*ENTER, sys.executable, *sys.orig_argv[1:]])


def until(condition: Callable[[], T], seconds: float, step: float = 0.1) -> T:
    """The first true value of condition(), or its last value once the time is up."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(step)
    return value


def expect(condition: Callable[[], T], complaint: str, seconds: float = 60) -> T:
    if not (value := until(condition, seconds)):
        raise RuntimeError(complaint)
    return value


def identity(user: str | None) -> dict:
    """The arguments that make subprocess.run or Popen act as this user; None is root."""
    name = user or "root"
    ids = {"user": PEOPLE[user], "group": PEOPLE[user], "extra_groups": []} if user else {}
    return {"cwd": ROOT, "env": {**os.environ, "USER": name, "LOGNAME": name, "HOME": str(ROOT)}, **ids}


def attempt(command: str, user: str | None = None, timeout: float = 120) -> subprocess.CompletedProcess:
    """Run a shell command, and return how it went."""
    for _ in range(20):
        done = subprocess.run(
            command,
            shell=True,
            check=False,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            **identity(user),
        )
        # With no accounting, Slurm 24.11 now and then takes a stale errno for the result of a move.
        if "Resource temporarily unavailable for job" not in done.stderr:
            break
    return done


def sh(command: str, user: str | None = None, timeout: float = 120) -> str:
    """Run a shell command that must succeed, and return what it printed."""
    done = attempt(command, user, timeout)
    if done.returncode:
        complaint = (done.stderr or done.stdout).strip()[:600]
        raise RuntimeError(f"`{command[:600]}` exited {done.returncode}: {complaint}")
    return done.stdout.strip()


def listening(port: int) -> bool:
    sockets = pathlib.Path("/proc/net/tcp").read_text()
    return bool(re.search(rf":{port:04X} \S+ 0A ", sockets))


@functools.cache
def prepare_host() -> None:
    """Loopback, a scratch tmpfs, the lab's users, MUNGE and qbot. Later calls do nothing."""
    if not isolated():
        raise RuntimeError("call isolate() first: the lab mounts over /run and /etc/passwd")
    os.umask(0o022)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755,size=90%", "lab", "/run"], check=True)
    for folder in (ROOT, REPORTS):
        folder.mkdir()
        folder.chmod(0o1777)
    # Slurm resolves names with AI_ADDRCONFIG, which finds nothing on a host that has only 127.0.0.1.
    sh("ip link set lo up && ip addr add 127.0.0.2/8 dev lo")
    # slurmdbd writes in small pieces, and delayed ACKs would cost each sacctmgr a third of a second.
    attempt("ip route replace local 127.0.0.1 dev lo table local quickack 1")
    for name in list(os.environ):
        if re.fullmatch(r"(SLURM|SBATCH|SQUEUE)_.*|QBOT_CONF|NO_COLOR|TMPDIR|(?i:\w+_proxy)", name):
            del os.environ[name]
    os.environ["SLURM_CONF"] = str(ROOT / "no-slurm.conf")  # or libslurm would read the machine's own
    _add_users()
    _install_qbot()
    sh("mkdir /run/munge && head -c 128 /dev/urandom >munge.key && chmod 600 munge.key")
    start_munge()


def start_munge() -> None:
    sh(f"munged -f --key-file={ROOT}/munge.key --log-file={ROOT}/munge.log --seed-file={ROOT}/munge.seed")


def stop_munge() -> None:
    sh("munged --stop")


def _add_users() -> None:
    rows = {
        "passwd": [f"{name}:x:{uid}:{uid}:{name.title()}:{ROOT}:/bin/sh\n" for name, uid in PEOPLE.items()],
        "group": [f"{name}:x:{uid}:\n" for name, uid in PEOPLE.items()],
    }
    for table, extra in rows.items():
        (ROOT / table).write_text(pathlib.Path("/etc", table).read_text() + "".join(extra))
        sh(f"mount --bind {ROOT / table} /etc/{table}")


def _publish(source: pathlib.Path, name: str) -> pathlib.Path:
    """The checkout may lie where the lab's users cannot go."""
    copy = QBOT.with_name(name)
    shutil.copyfile(CHECKOUT / source, copy)
    copy.chmod(0o755)
    return copy


def _install_qbot() -> None:
    QBOT.parent.mkdir()
    os.environ["PATH"] = f"{QBOT.parent}:{os.environ['PATH']}"
    program = CHECKOUT / os.environ.get("QBOT", "build/qbot")
    if program.exists():
        _publish(program, QBOT.name)
    for variable in ("ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        options = dict(re.findall(r"(\w+)=([^:, ]*)", os.environ.get(variable, "")))
        if "suppressions" in options:
            options["suppressions"] = _publish(options["suppressions"], variable)
        options["log_path"] = REPORTS / "report"
        os.environ[variable] = ":".join(f"{key}={value}" for key, value in options.items())


def take_sanitizer_reports() -> str:
    """What sanitizers have found since the last call, in any qbot, whatever became of its exit status."""
    reports = list(REPORTS.glob("*"))
    text = "".join(report.read_text(errors="replace") for report in reports)
    for report in reports:
        report.unlink()
    return text
