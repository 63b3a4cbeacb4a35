"""Each fault that `qbot doctor` finds, and the cure that it names."""

import json

import pytest

from harness import host as private_host
from harness import lab
from harness.office import CHANNELS, HOME, INI
from harness.post import LOGIN, SITE_FLOW


def troubles(office, user="dee", config=INI):
    """{check: "state: text. cure"} of all that is not well."""
    done = office.attempt("doctor --json", user, config)
    report = json.loads(done.stdout)
    assert report["ok"] == (done.returncode == 0) == all(check["state"] != "failed" for check in report["checks"])
    unwell = [check for check in report["checks"] if check["state"] != "ok"]
    assert all(check["cure"] for check in unwell)
    return {check["check"]: "{state}: {text}. {cure}".format(**check) for check in unwell}


def finds(office, check, *words, user="dee", config=INI):
    found = troubles(office, user, config)
    assert all(word in found.get(check, "") for word in words), found


@pytest.mark.office(email=LOGIN, teams=SITE_FLOW)
def test_in_the_daemon(office, scratch):
    assert troubles(office, None) == {}
    assert "No check failed" in office.qbot("doctor", None)

    for channel, name in zip(CHANNELS, ("password", "token", "webhook"), strict=True):
        (HOME / name).chmod(0o644)
        finds(office, channel, "failed", f"chmod 600 {HOME / name}")
        (HOME / name).chmod(0)
        finds(office, channel, "failed", "Permission denied", user=None)
        (HOME / name).chmod(0o600)
    for fault, channels in {"bad_login": CHANNELS[:2], "wrong_certificate": CHANNELS, "down": CHANNELS[:2]}.items():
        office.fault.update(dict.fromkeys(channels, fault))
        found = troubles(office)
        assert all(f"[{channel}]" in found.get(channel, "") for channel in channels), (fault, found)
        office.heal()
    assert office.received == []

    (scratch / "account/test").mkdir(parents=True)
    office.reload(site={"templates": scratch})
    (scratch / "account/test/text.mustache").write_text("\n{{#open}}")
    finds(office, "templates", "failed", "text.mustache:2")

    office.configure(watch={"intervall": "1s"})
    assert office.attempt("doctor").returncode == 78
    finds(office, "configuration", "failed", "intervall")


def test_with_no_daemon(cheap_cluster, make_office, scratch):
    office = make_office(started=False)
    assert list(troubles(office)) == ["daemon"]
    assert not (HOME / "qbot.db").exists()

    finds(office, "store", "failed", "user ana cannot write", user="ana")
    (HOME / "qbot.db").write_text("no database" * 100)
    office.give(HOME / "qbot.db")
    finds(office, "store", "failed", "damaged", "backup")

    (scratch / "map").write_text("ana ana@example.edu\nben ben.example.edu\n")
    for sections, check, words in [
        ({"users": {"staff": "ana, @nemo"}}, "staff", ["warning", "no group @nemo"]),
        ({"users": {"address_map": scratch / "map"}}, "addresses", ["failed", "map:2"]),
        ({"users": {"address_map": None, "address_command": "false"}}, "addresses", ["failed", "exit 0"]),
        ({"users": {"address_command": None, "mail_domain": None}}, "addresses", ["warning", "mail_domain"]),
        ({"trial": {"to": "staff@example.edu"}}, "trial", ["warning", "To go live"]),
        (dict.fromkeys(["trial", *CHANNELS]), "channels", ["failed", "Add an [email]"]),
    ]:
        office.configure(**sections)
        finds(office, check, *words)

    login = scratch / "login.ini"
    login.write_text("[control]\nserver = 127.0.0.1:7817\ndaemon_user = dee\n")
    assert list(troubles(office, config=login)) == ["daemon"]
    finds(office, "daemon", "failed", "[control] listen", config=login)
    private_host.stop_munge()
    try:
        assert "munge" not in troubles(office), "it is needed only between hosts"
        finds(office, "munge", "failed", "systemctl start munge", config=login)
    finally:
        private_host.start_munge()


def test_without_slurm_or_disk_space(make_office, scratch):
    lab.sh(f"mount -t tmpfs -o size=1m,mode=777 small {scratch}")
    try:
        office = make_office(store={"path": scratch / "qbot.db"})
        finds(office, "slurm", "failed", 'Make "squeue" work for user dee', user=None)
        lab.attempt(f"cat /dev/zero >{scratch}/filler")
        finds(office, "store", "failed", "Free some space")
        (scratch / "filler").unlink()
        office.stop()
    finally:
        lab.sh(f"umount -l {scratch}")


@pytest.mark.slurm(PrivateData="jobs,reservations")
def test_private_data_is_judged_as_the_daemons_user_and_the_cure_works(cluster, office):
    cure = "sacctmgr modify user dee set AdminLevel=Operator"
    finds(office, "visibility", "failed", "jobs, reservations", cure, user=None)
    assert "hides jobs" in office.qbot("status")
    lab.sh(f"{cure} -i")
    lab.expect(lambda: troubles(office, None) == {}, "the cure does not work")


@pytest.mark.office(
    site={"never_suggest": "long, bigmen", "support": "help@example.edu"}, control={"listen": "127.0.0.1:7817"}
)
def test_the_sites_rules_are_checked_and_reach_a_login_node(cheap_cluster, office, scratch):
    finds(office, "site", "failed", '"bigmen"', "Did you mean bigmem?")
    login = "[control]\nsocket = /nonexistent\nserver = 127.0.0.1:7817\ndaemon_user = dee\n"
    (scratch / "follows.ini").write_text(login)
    (scratch / "own.ini").write_text(f"{login}[site]\nnever_suggest = gpu\n")
    job = cheap_cluster.submit("-t 3-0")
    assert "Partition=long" not in office.qbot(f"why {job}", config=scratch / "follows.ini")
    assert "Partition=long" in office.qbot(f"why {job}", config=scratch / "own.ini")
