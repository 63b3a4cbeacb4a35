"""A store that release 1.0.0 wrote, with many kinds of problem already told, makes no later qbot tell them again.

The fixture is the store that the released program leaves after it has told the jobs below. To make it again:

    sudo QBOT=PATH_OF_1.0.0 WRITE_FIXTURE=1 /usr/bin/python3 -m pytest tests/e2e/test_upgrade.py
"""

import contextlib
import os
import shutil
import sqlite3
import time

import pytest

from harness import lab
from harness.office import HOME

FIXTURE = lab.CHECKOUT / "tests/fixtures/store-1-told.db"
STORE = HOME / "qbot.db"
TELL_AT_ONCE = {"never_after": "0s", "held_after": "0s", "pending_after": "1s", "burst": 100}

# The stored key of a limit holds its kind, its resource and its holder, so each of these has a key of its own.
QOS_LIMITS = [
    ("MaxWall=10", "-t 20"),
    ("MaxTRESPerJob=cpu=2", "-c 4"),
    ("MaxTRESPerJob=mem=2000", "--mem 4000"),
    ("MaxTRESPerJob=node=1", "-N 2"),
    ("MaxTRESPerJob=gres/gpu=1", "-p gpu --gpus 2"),
    ("MaxTRESPerJob=license/matlab=1", "-L matlab:2"),
    ("MaxTRESPerNode=cpu=2", "-c 4"),
    ("MaxTRESMins=cpu=10", "-t 20"),
    ("MinTRES=cpu=4", "-c 1"),
    ("MaxJobsPerUser=0", ""),
    ("MaxJobsPerAccount=0", ""),
    ("GrpJobs=0", ""),
    ("MaxTRESPerUser=gres/gpu:a100=1", "-p gpu --gres gpu:a100:2"),
    ("MaxTRESPerAccount=cpu=2", "-c 4"),
    ("GrpTRES=cpu=2", "-c 4"),
    ("GrpTRESRunMins=cpu=10", "-t 20"),
    ("GrpTRESMins=cpu=10", "-t 20"),
    ("GrpWall=10", "-t 20"),
]
ACCOUNT_LIMITS = [("MaxWall=10", "-t 20"), ("GrpTRES=cpu=2", "-c 4"), ("GrpTRESMins=cpu=10", "-t 20")]
OTHER_REQUESTS = ["-t 3-0", "-H", "-p narrow -N 2", "-p wide -N 1", "-p closed", "-w c4", "-p bigmem"]
PARTITIONS = ["narrow Nodes=c[1-2] MaxNodes=1", "wide Nodes=c[1-2] MinNodes=2", "closed Nodes=c1 State=DOWN"]


def submit_stuck_jobs(cluster):
    """A fresh cluster gives these the ids that they have in the fixture, so add new ones only at the end."""
    names = [f"q{n}" for n in range(len(QOS_LIMITS))]
    cluster.account(
        *(f"add qos q{n} {limit}" for n, (limit, _) in enumerate(QOS_LIMITS)),
        f"modify user ana set qos+={','.join(names)}",
        *(f"add account a{n} {limit}" for n, (limit, _) in enumerate(ACCOUNT_LIMITS)),
        "add account personal",
        "add user ana account=a0,a1,a2",
        "add user ana account=personal MaxTRES=cpu=2",
    )
    for partition in PARTITIONS:
        lab.sh(f"scontrol create PartitionName={partition}")
    lab.sh("scontrol update NodeName=c4 State=DRAIN Reason=fan")
    cluster.running("-p bigmem --exclusive")
    failed = cluster.ended(1)
    requests = [
        *(f"-q q{n} {options}" for n, (_, options) in enumerate(QOS_LIMITS)),
        *(f"-A a{n} {options}" for n, (_, options) in enumerate(ACCOUNT_LIMITS)),
        "-A personal -c 4",
        f"-d afterok:{failed}",
        *OTHER_REQUESTS,
    ]
    jobs = [cluster.submit(options) for options in requests]
    jobs.append(cluster.submit("--begin now+1day"))
    lab.sh(f"scontrol hold {jobs[-1]}")
    return jobs


def query(sql):
    with contextlib.closing(sqlite3.connect(f"file:{STORE}?mode=ro", uri=True)) as store:
        return store.execute(sql).fetchall()


def told_problems():
    return query("SELECT job, key, told_at FROM problem WHERE told_at > 0 AND ended_at = 0 ORDER BY job")


def write_fixture(office, jobs):
    office.start()
    office.subscribe("ana", ["email"])
    lab.expect(lambda: len(told_problems()) == len(jobs), "not every job was told")
    lab.expect(lambda: not query("SELECT * FROM draft"), "not every alert was sent")
    FIXTURE.unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect(STORE)) as store:
        store.execute("VACUUM INTO ?", [str(FIXTURE)])


def install_fixture(office):
    """Its times are brought up to the present, or reminders would be due and the jobs would seem to be new ones."""
    shutil.copy(FIXTURE, STORE)
    with contextlib.closing(sqlite3.connect(STORE)) as store, store:
        store.execute("UPDATE recipient SET newest_submit = ?", [int(time.time())])
        store.execute("UPDATE problem SET told_at = ?", [int(time.time())])
        store.execute("INSERT INTO mutes SELECT user, max(job), told_at, told_at + 3600 FROM problem")
    office.give(STORE)


@pytest.mark.skipif("lab.slurm_release() != (22, 5)", reason="the fixture holds the keys of a 22.05 cluster")
# Keys hold the index of a resource, so the list of resources must stay as it was for the fixture.
@pytest.mark.slurm(AccountingStorageTRES="gres/gpu,gres/gpu:a100,gres/gpu:t4,license/matlab", FirstJobId=4701)
def test_what_the_released_program_told_is_not_told_again(cluster, make_office):
    jobs = submit_stuck_jobs(cluster)
    office = make_office(started=False, watch=TELL_AT_ONCE)
    if os.environ.get("WRITE_FIXTURE"):
        write_fixture(office, jobs)
        return
    install_fixture(office)
    before = told_problems()
    assert [str(job) for job, _, _ in before] == jobs

    office.start()
    new = cluster.submit("-p long -t 15-0")
    office.await_message(f"Job {new} ", "email")
    assert [message.raw["Subject"].split()[2] for message in office.about("", "email")] == [new]
    assert told_problems()[:-1] == before
    assert [mute["whole_problem"] for mute in office.json("status")["mutes"]] == [True]
