"""A cluster that has AuthType=auth/slurm, and runs no MUNGE."""

import json

import pytest

from harness import lab

pytestmark = pytest.mark.skipif(lab.slurm_release() < (23, 11), reason="auth/slurm came with Slurm 23.11")

KEY = "mkdir -p /run/slurm /run/slurmctld && head -c 1024 /dev/urandom >slurm.key && chmod 600 slurm.key"


@pytest.fixture
def no_munge(host):
    lab.stop_munge()
    yield
    if lab.attempt("munge -n").returncode:
        lab.start_munge()


def test_only_a_login_node_needs_munge_and_is_told_so(no_munge, make_office, scratch):
    (login := scratch / "login.ini").write_text(
        "[control]\nsocket = /nonexistent/qbot.sock\nserver = 127.0.0.1:7817\ndaemon_user = dee\n"
    )
    settings = lab.NO_ACCOUNTING | {"AuthType": "auth/slurm", "CredType": "cred/slurm"}
    with lab.Cluster(edit=KEY, **settings) as cluster:
        office = make_office()
        job = cluster.submit("-t 3-0")
        office.qbot("subscribe email")
        office.await_message(job, "email")
        assert {check["state"] for check in office.json("doctor", None)["checks"]} == {"ok"}

        office.restart(control={"listen": "127.0.0.1:7817"})
        assert f"JobId={job}" in office.qbot(f"why {job}", config=login)
        done = office.attempt("subscribe email", "ben", login)
        assert (done.returncode, "auth/slurm" in done.stderr) == (1, True), done.stderr
        checks = json.loads(office.attempt("doctor --json", None).stdout)["checks"]
        assert [check["check"] for check in checks if check["state"] != "ok"] == ["munge"]

        lab.start_munge()
        office.qbot("subscribe email", "ben", login)
        office.await_message(cluster.submit("-t 3-0", "ben"), "email", "ben")
        office.stop()
