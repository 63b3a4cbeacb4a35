"""Two real clusters on one slurmdbd. The commands run on a host of `lab`, and ask about `north`."""

import json
import os
import re
import shutil
import subprocess

import pytest

from harness import lab
from harness.office import HOME, INI, Office

pytestmark = pytest.mark.xdist_group("clusters")

NORTH = """\
ClusterName=north
SlurmctldPort=6827
StateSaveLocation={run}/state
SlurmdSpoolDir={run}/spool
SlurmctldPidFile={run}/slurmctld.pid
SlurmctldLogFile={run}/slurmctld.log
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17101 CPUs=4 RealMemory=8000
PartitionName=short Nodes=n1 Default=YES MaxTime=1:00:00
PartitionName=week Nodes=n1 MaxTime=7-0
"""


@pytest.fixture(scope="module")
def clusters(host):
    with lab.Cluster(lab.NODES[:4], lab.PARTITIONS[:2]) as home:
        run = home.run / "north"
        for folder in ("state", "spool"):
            (run / folder).mkdir(parents=True)
        own = NORTH.format(run=run)
        keys = "|".join(re.findall(r"^\w+", own, re.M))
        (run / "slurm.conf").write_text(re.sub(rf"(?m)^({keys})=.*\n", "", (home.run / "slurm.conf").read_text()) + own)
        shutil.copy(home.run / "cgroup.conf", run)
        lab.sh("sacctmgr -i add cluster north && sacctmgr -i add account astro cluster=north")
        lab.sh(f"sacctmgr -i add user {','.join(lab.USERS)} account=astro cluster=north")
        environment = os.environ | {"SLURM_CONF": str(run / "slurm.conf")}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        home.daemons["north"] = subprocess.Popen(["slurmctld", "-D"], env=environment, **quiet)
        lab.expect(lambda: lab.listening(6827), "north's controller did not start")
        home.daemons["n1"] = subprocess.Popen(["slurmd", "-D", "-N", "n1"], env=environment, **quiet)
        lab.expect(lambda: "idle" in lab.attempt("sinfo -M north -h -o %t").stdout, "north did not come up")
        yield home


@pytest.fixture
def job(clusters):
    """An id that is a held job on lab, and on north a job that is too long."""
    there = clusters.submit("-M north -t 2:00:00", script="true").removesuffix(";north")
    while int(here := clusters.submit("--hold")) < int(there):
        pass
    assert here == there
    return here


def cause(command: str) -> str:
    return json.loads(lab.sh(f"{command} --json", "ana"))["jobs"][0]["findings"][0]["cause"]


def await_success(job: str) -> None:
    def state() -> str:
        return json.loads(lab.sh(f"qbot why -M north {job} --json", "ana"))["jobs"][0]["state"]

    lab.expect(lambda: state() == "COMPLETED", "the fix did not start the job")


def test_why_and_fix(clusters, job):
    assert cause(f"qbot why {job}") == cause(f"qbot why -M lab {job}") == "held-by-owner"
    for spelling in (
        "qbot why -M north",
        "qbot -MNorth why",
        "qbot why --clusters=north",
        "SLURM_CLUSTERS=north qbot why",
    ):
        assert cause(f"{spelling} {job}") == "partition-time-limit"
    assert cause(f"SLURM_CLUSTERS=all qbot why {job}") == "held-by-owner"
    assert cause(f"SLURM_CLUSTERS=north,lab qbot why --cluster lab {job}") == "held-by-owner"

    shown = lab.sh(f"SLURM_CLUSTERS=north qbot why {job}", "ana")
    assert f"scontrol -M north update JobId={job} Partition=week" in shown
    assert f"scancel -M north {job}" in shown
    assert f"qbot fix -M north {job}" in shown
    lab.sh(f"qbot fix -M north {job} --yes", "ana")
    await_success(job)
    assert clusters.field(job, "%r %P") == "JobHeldUser batch"


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("qbot why -M south", 1, "cluster called south"),
        ("SLURM_CLUSTERS=lab,north qbot why", 0, "SLURM_CLUSTERS names several clusters"),
        ("qbot why -M all", 2, "one at a time"),
        ("qbot why -M '../x; y'", 2, "is not one"),
        ("qbot why -M", 2, "needs the name of a cluster"),
    ],
)
def test_a_bad_name_is_explained(clusters, command, status, words):
    done = lab.attempt(command, "ana")
    assert (done.returncode, words in done.stderr) == (status, True), done.stderr


def test_check(clusters, scratch):
    (scratch / "plain.sh").write_text("#!/bin/sh\n#SBATCH -t 2:00:00 -o /dev/null\ntrue\n")
    (scratch / "north.sh").write_text("#!/bin/sh\n#SBATCH -t 2:00:00 -o /dev/null\n#SBATCH -M north\ntrue\n")
    assert json.loads(lab.sh(f"qbot check --json {scratch}/plain.sh", "ana"))["verdict"] == "ready"
    for command in (
        f"qbot check --json -M north {scratch}/plain.sh",
        f"qbot -M north check --json {scratch}/plain.sh",
        f"SLURM_CLUSTERS=north qbot check --json {scratch}/plain.sh",
        f"qbot check --json {scratch}/north.sh",
    ):
        done = lab.attempt(command, "ana")
        answer = json.loads(done.stdout or pytest.fail(done.stderr))
        assert (answer["verdict"], answer["findings"][0]["cause"]) == ("never", "partition-time-limit")
        (fix,) = answer["fixes"][0]["commands"]
        assert lab.sh(fix, "ana").endswith("on cluster north")


def test_each_daemon_speaks_only_for_its_own_cluster(clusters, job, scratch, make_office):
    office: Office = make_office(started=False, site={"never_change": "partition"}, slack=None, teams=None)
    office.start()
    (scratch / "login.ini").write_text(f"[control]\nsocket = {HOME}/qbot.sock\n")
    assert "Partition=week" in office.qbot(f"why -M north {job}", config=scratch / "login.ini")
    assert "watches the cluster lab, not north" in office.attempt(f"-M north mute {job}").stderr
    office.stop()
    assert "systemctl start qbot@north" in office.attempt("-M north status").stderr

    # This is how qbot@north.service starts it, and how a user's command finds north.ini beside qbot.ini.
    office.configure(site=None, control={"socket": HOME / "north.sock"}, store={"path": HOME / "north.db"})
    office.start("sh", "-c", 'exec "$@" -M north', "-")
    shutil.copy(INI, scratch / "north.ini")
    (scratch / "qbot.ini").write_text("")
    north = f"QBOT_CONF={scratch}/qbot.ini qbot -M north"
    assert "qbot subscribe -M north email" in lab.attempt(f"{north} watch {job}", "ana").stderr
    assert "qbot subscribe -M north email" in lab.sh(f"{north} status", "ana")
    assert "qbot test -M north" in lab.sh(f"{north} subscribe email", "ana")
    text = office.await_message(job, "email").text
    assert "qbot unsubscribe -M north" in text
    lab.sh(re.search(r"scontrol -M north update .*", text).group().strip(), "ana")
    await_success(job)
    assert f"qbot unmute -M north {job}" in lab.sh(f"{north} mute {job}", "ana")

    def jobs_imported() -> int:
        return json.loads(lab.sh(f"{north} history import --json"))["jobs"]

    # No job has ever started on lab.
    lab.expect(lambda: jobs_imported() > 0, "north's jobs were not imported")
