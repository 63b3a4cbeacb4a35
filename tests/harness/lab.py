"""A private, real Slurm cluster: slurmctld, one slurmd a node and, for accounting, slurmdbd and MariaDB.

It runs on the private host of host.py, whose names are offered here too. There is one cluster at a time.
"""

import contextlib
import dataclasses
import fcntl
import functools
import itertools
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence

from harness.host import (
    CHECKOUT,
    CROWD,
    QBOT,
    ROOT,
    USERS,
    attempt,
    expect,
    identity,
    isolate,
    listening,
    prepare_host,
    sh,
    start_munge,
    stop_munge,
    until,
)

__all__ = [
    "CHECKOUT",
    "CROWD",
    "NODES",
    "NO_ACCOUNTING",
    "PARTITIONS",
    "QBOT",
    "ROOT",
    "USERS",
    "Cluster",
    "Node",
    "attempt",
    "expect",
    "identity",
    "isolate",
    "listening",
    "prepare_host",
    "sh",
    "slurm_release",
    "start_munge",
    "stop_munge",
    "until",
]


@dataclasses.dataclass(frozen=True)
class Node:
    name: str
    shape: str  # as in slurm.conf
    gpus: int = 0
    gpu_model: str = ""  # empty for GPUs with no type
    gpu_cores: tuple[str, ...] = ()  # such as ("0-7", "8-15"); the GPUs are bound to these in equal parts
    shards: int = 0  # over all its GPUs; GresTypes must name shard

    @property
    def gres(self) -> str:
        gpus = ":".join(filter(None, ["gpu", self.gpu_model, str(self.gpus)]))
        return f"Gres={gpus}" + f",shard:{self.shards}" * bool(self.shards) if self.gpus else ""

    @property
    def gres_conf(self) -> list[str]:
        if not self.gpus:
            return []
        start = f"NodeName={self.name} Name=gpu" + f" Type={self.gpu_model}" * bool(self.gpu_model)
        each = self.gpus // max(len(self.gpu_cores), 1)
        lines = [
            f"{start} File={{run}}/gpu[{part * each}-{(part + 1) * each - 1}]" + f" Cores={cores}" * bool(cores)
            for part, cores in enumerate(self.gpu_cores or [""])
        ]
        return lines + [f"NodeName={self.name} Name=shard Count={self.shards}"] * bool(self.shards)

    @property
    def has_slurmd(self) -> bool:
        return not re.search(r"State=(CLOUD|FUTURE)", self.shape)


NODES = (
    *(Node(f"c{n}", "CPUs=16 RealMemory=64000 Features=intel") for n in (1, 2, 3, 4)),
    Node("g1", "CPUs=16 RealMemory=128000", 4, "a100"),
    Node("g2", "CPUs=16 RealMemory=128000", 4, "t4"),
    Node("m1", "CPUs=32 RealMemory=512000 Features=amd"),
)
PARTITIONS = (
    "PartitionName=batch Nodes=c[1-4] Default=YES MaxTime=2-0 DefaultTime=1:00:00",
    "PartitionName=long Nodes=c[3-4] MaxTime=14-0 DefaultTime=1:00:00",
    "PartitionName=gpu Nodes=g[1-2] MaxTime=1-0 DefaultTime=1:00:00",
    "PartitionName=bigmem Nodes=m1 MaxTime=1-0 DefaultTime=1:00:00",
)
FIRST_NODE_PORT = 17001
DBD_PORT = 6819

SETTINGS = {
    "ClusterName": "lab",
    "SlurmctldHost": "localhost(127.0.0.1)",
    "SlurmUser": "root",
    "AuthType": "auth/munge",
    "CredType": "cred/munge",
    "StateSaveLocation": "{run}/state",
    "SlurmdSpoolDir": "{run}/spool/%n",
    "SlurmctldPidFile": "{run}/slurmctld.pid",
    "SlurmdPidFile": "{run}/slurmd-%n.pid",
    "SlurmctldLogFile": "{run}/slurmctld.log",
    "SlurmdLogFile": "{run}/slurmd-%n.log",
    "ProctrackType": "proctrack/pgid",
    "TaskPlugin": "task/none",
    "MpiDefault": "none",
    "MailProg": "/bin/true",
    "SelectType": "select/cons_tres",
    "SelectTypeParameters": "CR_Core_Memory",
    "PriorityType": "priority/multifactor",
    "PriorityWeightFairshare": 10000,
    "PriorityWeightAge": 1000,
    "SlurmdParameters": "config_overrides",
    "ReturnToService": 2,
    "KillWait": 1,
    "MessageTimeout": 30,  # a loaded test machine is slow
    "MaxJobCount": 300000,
    "MaxArraySize": 100001,
    "FirstJobId": 4701,  # four digits, so that a message that names a job cannot match by chance
    "DefMemPerCPU": 1000,
    "GresTypes": "gpu",
    "Licenses": "matlab:2",
    "AccountingStorageType": "accounting_storage/slurmdbd",
    "AccountingStorageHost": "127.0.0.1",
    "AccountingStorageTRES": "gres/gpu,gres/gpu:a100,gres/gpu:t4,license/matlab",
    "AccountingStorageEnforce": "associations,limits,qos,safe",
    "SchedulerParameters": "bf_interval=1,sched_interval=1,batch_sched_delay=0,bf_window=43200",
}
NO_ACCOUNTING = {
    "AccountingStorageType": "accounting_storage/none",
    "AccountingStorageTRES": "",
    "AccountingStorageEnforce": "",
    "PriorityType": "priority/basic",
}

SLURMDBD_CONF = """\
AuthType=auth/munge
DbdHost=localhost
SlurmUser=root
LogFile={run}/slurmdbd.log
PidFile={run}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""
JOB_SUBMIT = """\
function slurm_job_submit(job, partitions, uid)
{rule}
return slurm.SUCCESS
end
function slurm_job_modify(job, old, partitions, uid) return slurm.SUCCESS end
"""
MARIADB = f"mariadb --no-defaults -S {ROOT}/db.sock"


@functools.cache
def slurm_release() -> tuple[int, int]:
    # Not sh(): a test asks this before the host is prepared.
    version = subprocess.run(["slurmctld", "-V"], check=True, capture_output=True, text=True).stdout
    year, month = re.search(r"(\d+)\.(\d+)", version).groups()
    return int(year), int(month)


@functools.cache
def _start_database() -> None:
    options = (
        f"--no-defaults --user=root --datadir={ROOT}/db --tmpdir={ROOT} --innodb-log-file-size=16M"
        " --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=0 --innodb-file-per-table=0"
    )
    sh(f"mariadb-install-db {options} --skip-test-db --auth-root-authentication-method=normal")
    sh(f"mariadbd {options} --socket={ROOT}/db.sock --bind-address=127.0.0.1 >db.log 2>&1 &")
    expect((ROOT / "db.sock").exists, "MariaDB did not start")
    expect(lambda: attempt(f"{MARIADB} -e 'select 1'").returncode == 0, "MariaDB does not answer")


class Cluster:
    """A fresh cluster with an empty queue. With accounting, USERS are in account astro, a child of phys.

    Keyword arguments are lines of slurm.conf, laid over SETTINGS; an empty value leaves the line out.
    Cluster(**NO_ACCOUNTING) is much cheaper. Each of `nodes` gets a slurmd, unless its shape has State=CLOUD or
    State=FUTURE. `partitions` are further lines of slurm.conf.

    `files` go beside slurm.conf, by name: topology.conf, say, or an epilog, which is made executable if it begins
    with #!. In them and in the settings, {run} stands for that folder. `submit_rule` is the body of a
    job_submit.lua, over `job`, `partitions` and `uid`. `edit` is a shell command, run in that folder before Slurm
    starts.
    """

    numbers = itertools.count(1)
    marks = itertools.count(1_000_000)
    expect = staticmethod(expect)

    def __init__(
        self,
        nodes: Sequence[Node] = NODES,
        partitions: Sequence[str] = PARTITIONS,
        *,
        files: Mapping[str, str] | None = None,
        submit_rule: str | None = None,
        edit: str = "",
        **settings: object,
    ) -> None:
        self.run = ROOT / f"cluster{next(self.numbers)}"
        self.nodes = nodes
        self.settings = SETTINGS | ({} if submit_rule is None else {"JobSubmitPlugins": "lua"}) | settings
        self.daemons: dict[str, subprocess.Popen] = {}
        self._write_configuration(partitions)
        for name, text in (files or {}).items():
            self._write(name, text)
        if submit_rule is not None:
            self.set_submit_rule(submit_rule)
        if edit:
            sh(f"cd {self.run} && {edit}")
        self._finish = (self.run / "finish").open("w")
        self.keep_jobs_running()
        os.environ["SLURM_CONF"] = str(self.run / "slurm.conf")
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._boot()
            on_failure.pop_all()

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for daemon in self.daemons.values():
            daemon.kill()
        while self.daemons:
            self.daemons.popitem()[1].wait()
        ports = range(FIRST_NODE_PORT, FIRST_NODE_PORT + len(self.nodes))
        expect(lambda: not any(map(listening, ports)), "a slurmd outlived its cluster")
        self._finish.close()
        shutil.rmtree(self.run, ignore_errors=True)

    def _write_configuration(self, partitions: Sequence[str]) -> None:
        (self.run / "state").mkdir(parents=True)
        lines = [f"{key}={value}" for key, value in self.settings.items() if value != ""]
        for port, node in enumerate(self.nodes, FIRST_NODE_PORT):
            (self.run / "spool" / node.name).mkdir(parents=True)
            address = f"NodeHostname=localhost NodeAddr=127.0.0.1 Port={port}"
            lines.append(f"NodeName={node.name} {address} {node.shape} {node.gres}")
        for number in range(max((node.gpus for node in self.nodes), default=0)):
            os.mknod(self.run / f"gpu{number}", 0o20644, os.makedev(1, 3))
        self._write("slurm.conf", "\n".join([*lines, *partitions, ""]))
        self._write("gres.conf", "".join(f"{line}\n" for node in self.nodes for line in node.gres_conf))
        (self.run / "cgroup.conf").write_text("CgroupPlugin=disabled\n" if slurm_release() >= (24, 5) else "")
        (self.run / "slurmdbd.conf").write_text(SLURMDBD_CONF.format(run=self.run))
        (self.run / "slurmdbd.conf").chmod(0o600)

    def _write(self, name: str, text: str) -> None:
        (self.run / name).write_text(text.replace("{run}", str(self.run)))
        (self.run / name).chmod(0o755 if text.startswith("#!") else 0o644)

    def set_submit_rule(self, rule: str) -> None:
        """Replace the rule of a cluster that was made with one, if only with an empty one."""
        script = self.run / "job_submit.lua"
        # Slurm loads the script again only if its time stamp has moved on by a whole second.
        stamp = script.stat().st_mtime + 1 if script.exists() else 1
        self._write(script.name, JOB_SUBMIT.format(rule=rule))
        os.utime(script, (stamp, stamp))

    def _boot(self) -> None:
        if self.settings["AccountingStorageType"] == "accounting_storage/slurmdbd":
            self.start_accounting()
        self.start("slurmctld")
        names = [node.name for node in self.nodes if node.has_slurmd]
        for name in names:
            self.start(f"slurmd -N {name}")
        if names:
            states = f"sinfo -a -h -o %t -n {','.join(names)}"
            expect(lambda: set(attempt(states).stdout.split()) == {"idle"}, "the nodes did not register")

    def start_accounting(self) -> None:
        _start_database()
        # With Debian 13's MariaDB client, a slurmdbd that has to create its own database dies.
        sh(f"{MARIADB} -e 'create or replace database slurm_acct_db'")
        self.start("slurmdbd")
        for change in ("cluster lab", "account phys", "account astro parent=phys"):
            sh(f"sacctmgr -i add {change}")
        sh(f"sacctmgr -i add user {','.join(USERS)} account=astro")

    def start(self, name: str, *options: str) -> None:
        """Start "slurmctld" or "slurmdbd" and wait for it to answer, or start "slurmd -N c1"."""
        command = [*name.split(), "-D", *options]
        if name.startswith("slurmd "):  # in a PID namespace of its own, so that its jobs end with it
            reaper = ["sh", "-c", '"$@"; exit $?', "-"]
            command = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child", *reaper, *command]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.daemons[name] = subprocess.Popen(command, cwd=ROOT, **quiet)
        if name == "slurmdbd":
            self._await(name, DBD_PORT, "sacctmgr -n show cluster")
        elif name == "slurmctld":
            self._await(name, int(self.settings.get("SlurmctldPort", 6817)), "scontrol ping | grep ' UP'")

    def _await(self, name: str, port: int, question: str) -> None:
        # A client that finds the port closed sleeps for a second or more, so watch the port first.
        until(lambda: listening(port) or self.daemons[name].poll() is not None, 90, 0.03)
        if not (listening(port) and until(lambda: attempt(question).returncode == 0, 60)):
            log = attempt(f"tail -n 8 {self.run}/{name}.log").stdout
            raise RuntimeError(f"{name} did not start:\n{log}")

    def stop(self, name: str) -> None:
        daemon = self.daemons.pop(name)
        if name.startswith("slurmd "):
            daemon.kill()
        else:
            daemon.terminate()
        daemon.wait()

    def forget_jobs(self) -> None:
        """Make slurmctld forget every job at once, as it would after MinJobAge. slurmdbd keeps them."""
        self.stop("slurmctld")
        sh(f"rm {self.run}/state/job_state*")
        self.start("slurmctld", "-i")

    def account(self, *changes: str) -> None:
        """Run sacctmgr changes, and wait until slurmctld has heard of them."""
        # Changes arrive in order, so a last one that harms nothing shows that all have.
        mark = f"MaxJobsAccrue={next(self.marks)}"
        for change in (*changes, f"modify user root set {mark}"):
            sh(f"sacctmgr -i {change}")
        if "slurmctld" in self.daemons:
            heard = "scontrol show assoc_mgr flags=assoc users=root"
            expect(lambda: mark in sh(heard), "slurmctld did not hear from slurmdbd")

    def qos(self, name: str, limits: str) -> None:
        self.account(f"add qos {name} {limits}", f"modify user where account=astro set qos+={name}")

    def submit(self, options: str = "", user: str | None = "ana", script: str | None = None) -> str:
        """Submit a job that, by default, runs until let_jobs_finish() and then succeeds."""
        script = script or f"exec flock --shared {self.run}/finish true"
        return sh(f"sbatch --parsable -o /dev/null {options} --wrap {shlex.quote(script)}", user)

    def let_jobs_finish(self) -> None:
        fcntl.flock(self._finish, fcntl.LOCK_UN)

    def keep_jobs_running(self) -> None:
        fcntl.flock(self._finish, fcntl.LOCK_EX)

    def running(self, options: str = "", user: str | None = "ben") -> str:
        job = self.submit(options, user)
        expect(lambda: self.started(job), f"job {job} ({options}) did not start")
        return job

    def ended(self, exit_code: int, options: str = "", user: str | None = "ana") -> str:
        job = self.submit(options, user, f"exit {exit_code}")
        expect(lambda: self.field(job, "%T") in ("FAILED", "COMPLETED"), f"job {job} did not end")
        return job

    @staticmethod
    def field(job: str, spec: str) -> str:
        """What `squeue -o spec` prints of the job."""
        return attempt(f"squeue -h -t all -j {job} -o '{spec}'").stdout.strip()

    def started(self, job: str) -> bool:
        return bool({"RUNNING", "COMPLETED"} & set(self.field(job, "%T").split()))

    @staticmethod
    def requests() -> dict[str, int]:
        """How many RPCs of each type slurmctld has served, such as REQUEST_JOB_INFO."""
        counts = re.findall(r"(REQUEST_\w+)\s+\(\s*\d+\) count:(\d+)", sh("sdiag"))
        return {name: int(count) for name, count in counts if name != "REQUEST_STATS_INFO"}
