"""Where PrivateData hides what a verdict needs, the daemon answers; without one, qbot says what it cannot see."""

import re

import pytest

from diagnosis.actor import why
from harness import lab

CANNOT_SEE = r"cannot see|could not see|hid(es|den)|private"


def prose(entry):
    return " ".join([entry["summary"], *(item["text"] for item in entry["findings"] + entry["fixes"])])


@pytest.mark.slurm(PrivateData="jobs,usage,users,reservations")
def test_limits_maintenance_and_others_jobs(cluster, make_office):
    cluster.account("modify account phys set GrpTRES=cpu=20", "modify user dee set AdminLevel=Operator")
    window = "StartTime=now+5hours Duration=120 Flags=MAINT Nodes=m1 Users=root"
    lab.sh(f"scontrol create reservation ReservationName=firmware {window}")
    theirs = cluster.running("-n 16 -J secret-thesis")
    too_large, kept_out = cluster.submit("-n 24"), cluster.submit("-n 8")
    too_late, too_long = cluster.submit("-p bigmem -t 10:00:00 --mem 200G"), cluster.submit("-t 3-0")
    dependent = cluster.submit(f"-d afterok:{theirs}")
    jobs = [too_large, kept_out, too_late, too_long, dependent]
    lab.expect(lambda: "None" not in cluster.field(",".join(jobs), "%r"), "Slurm did not look at the jobs")

    alone = dict(zip(jobs, why(" ".join(jobs), "ana"), strict=True))
    assert [job for job in jobs if alone[job]["verdict"] == "never"] == [too_long], "it must not guess"
    assert alone[dependent]["verdict"] == "scheduled"
    for job in (too_large, kept_out, too_late):
        assert re.search(CANNOT_SEE, prose(alone[job]), re.I), alone[job]

    office = make_office()
    lab.expect(lambda: office.json(f"why {too_large}")["jobs"][0]["verdict"] == "never", "the daemon was not asked")
    helped = office.json(f"why {' '.join(jobs)}")["jobs"]
    assert [entry["verdict"] for entry in helped] == ["never", "waiting", "blocked", "never", "scheduled"]
    assert "phys" in prose(helped[0])
    assert "firmware" in prose(helped[2])
    assert not re.search(r"secret-thesis|\bben\b", str(helped))

    refused = office.attempt(f"why {too_large}", "ben")
    assert refused.returncode == 1
    assert "phys" not in refused.stdout + refused.stderr


@pytest.mark.slurm(PrivateData="nodes,partitions")
def test_nodes_and_partitions(cheap_cluster):
    cheap_cluster.running("-N4 --exclusive")
    waiting, held = cheap_cluster.submit("-N2"), cheap_cluster.submit("-H")
    entries = why(f"{waiting} {held}", "ana")
    assert [entry["verdict"] for entry in entries] == ["waiting", "never"]
    assert re.search(CANNOT_SEE, prose(entries[0]), re.I), entries[0]
