"""What the daemon does when Slurm, a service or its own store fails."""

import contextlib
import os
import re
import shutil
import signal
import sqlite3
import time

import pytest

from harness import host, lab, web_server
from harness.office import HOME

STORE = HOME / "qbot.db"


def outbox(office):
    return office.json("outbox", None)


def await_slurm(office, answers):
    lab.expect(lambda: outbox(office)["slurm_answers"] == answers, f"slurm_answers is not {answers}", 120)


def await_broadcast(office, text, channel="email"):
    office.qbot(f"broadcast --yes --subject s '{text}'", None)
    office.await_message(text, channel)


@pytest.mark.slurm(MessageTimeout=2)
def test_slurm_in_trouble_is_never_an_empty_queue(cluster, office):
    office.subscribe("ana", ["email", "slack"])
    job = cluster.submit("-t 3-0")
    office.await_message(job, "email")
    controller = cluster.daemons["slurmctld"]

    controller.send_signal(signal.SIGSTOP)
    await_slurm(office, False)
    office.qbot("status")
    await_broadcast(office, "frozen")
    office.restart()
    controller.send_signal(signal.SIGCONT)
    await_slurm(office, True)

    host.stop_munge()
    try:
        await_slurm(office, False)
        await_broadcast(office, "no munged")
    finally:
        host.start_munge()
    await_slurm(office, True)

    cluster.stop("slurmdbd")
    office.await_message(cluster.submit("-p bigmem -t 2-0"), "email")
    cluster.start("slurmdbd")

    cluster.stop("slurmctld")
    await_slurm(office, False)
    await_broadcast(office, "down")
    cluster.start("slurmctld")
    await_slurm(office, True)
    await_broadcast(office, "back", "slack")
    assert [len(office.about(f"JobId={job}", channel)) for channel in ("email", "slack")] == [1, 1]
    assert not office.slack.edits, "a problem was taken for solved"
    assert office.log().count("polls succeed again") <= 3


def test_a_slow_controller_is_polled_less_often(cluster, office):
    def gap():
        page = lab.sh(f"curl --silent --unix-socket {HOME}/qbot.sock http://localhost/metrics")
        return float(re.search(r"^qbot_poll_gap_seconds (\S+)", page, re.M)[1])

    def stall():
        cluster.daemons["slurmctld"].send_signal(signal.SIGSTOP)
        time.sleep(3)
        backs_off = gap() >= 49
        cluster.daemons["slurmctld"].send_signal(signal.SIGCONT)
        time.sleep(0.5)  # long enough for one poll, and too short for a second
        return backs_off

    assert gap() == 1
    lab.expect(stall, "the daemon did not back off", 180)
    assert "qbot backs off" in office.attempt("doctor", None).stdout
    assert "so polls are now" in office.log()


def test_a_job_id_that_is_used_again_is_news(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    job = cheap_cluster.submit("-t 3-0 -J before")
    office.await_message("before", "email")
    office.stop()
    cheap_cluster.stop("slurmctld")
    shutil.rmtree(cheap_cluster.run / "state")
    (cheap_cluster.run / "state").mkdir()
    cheap_cluster.start("slurmctld")
    assert cheap_cluster.submit("-t 3-0 -J afterwards") == job
    office.start()
    office.await_message("afterwards", "email")


def test_what_went_stale_in_the_outbox_is_not_sent(cheap_cluster, office):
    for user in ("ana", "ben"):
        office.subscribe(user, ["email"])
        office.fault["email", user] = "busy" if user == "ana" else "reject"
    jobs = [cheap_cluster.submit("-t 3-0", user) for user in ("ana", "ben")]
    lab.expect(lambda: sum(bool(one["answer"]) for one in outbox(office)["messages"]) == 2, "nothing was tried")
    office.crash()
    lab.sh(f"scancel {' '.join(jobs)}")
    office.heal()
    office.start()
    await_slurm(office, True)
    office.qbot("outbox retry all", None)
    lab.expect(lambda: not outbox(office)["messages"], "the outbox did not empty")
    assert not office.received


def test_retry_after_outlasts_a_restart(make_office, monkeypatch):
    monkeypatch.setattr(web_server, "RETRY_AFTER", 600)
    office = make_office()
    office.subscribe("ana", ["slack"])
    office.fault["slack"] = "busy"
    office.qbot("broadcast --yes --subject s first", None)
    lab.expect(lambda: outbox(office)["messages"][0]["answer"], "it was not tried")
    office.crash()
    office.heal()
    office.start()
    office.await_log("it asked for a wait")

    office.subscribe("ben", ["email", "slack"])
    office.qbot("broadcast --yes --subject s second", None)
    office.await_message("second", "email", "ben")
    office.stop()
    office.qbot("run --once || true", "dee")
    assert len(office.tries["slack"]) == 1


def test_a_hung_service_holds_up_nothing_else(office):
    office.subscribe("ana")
    office.fault.update(slack="hang", teams="drip")
    await_broadcast(office, "news")
    lab.expect(lambda: office.tries["slack"] and office.tries["teams"], "they were not tried")
    office.stop()
    assert "stopped without waiting any longer for slack" in office.log()

    office.heal()
    office.start()
    office.await_message("news", "slack")
    assert len(office.about("news", "email")) == 1


@pytest.mark.office(started=False)
def test_a_full_disk_loses_and_repeats_nothing(cheap_cluster, office, scratch):
    with contextlib.ExitStack() as stack:
        lab.sh(f"mount -t tmpfs -o size=8m,mode=1777 small {scratch}")
        stack.callback(lab.sh, f"umount --lazy {scratch}")
        office.configure(store={"path": scratch / "qbot.db"}, email={"per_minute": 60})
        office.start()
        office.subscribe("ana", ["email"])
        for number in range(4):
            office.qbot(f"broadcast --yes --subject s 'accepted {number}'", None)
        lab.attempt(f"cat /dev/zero >{scratch}/filler")

        job = cheap_cluster.submit("-t 3-0")
        office.await_log("the disk is full")
        assert "the disk is full" in office.attempt("broadcast --yes --subject s refused", None).stderr
        office.qbot("status")

        (scratch / "filler").unlink()
        office.await_message(job, "email")
        office.await_messages(4, "accepted", "email")
        assert len(office.received) == len({kept.text for kept in office.received}) == 5
        assert office.log().count("the disk is full") <= 6


def test_a_store_that_cannot_be_used_is_left_alone(office):
    def refusal():
        before = STORE.read_bytes()
        done = office.attempt("run", "dee")
        assert (done.returncode, STORE.read_bytes()) == (1, before)
        return done.stderr

    office.subscribe("ana", ["email"])
    assert "another qbot daemon" in office.attempt("run", "dee").stderr
    office.qbot("status")

    # As docs/store.md tells it.
    with contextlib.closing(sqlite3.connect(STORE)) as live, contextlib.closing(sqlite3.connect(HOME / "copy")) as copy:
        live.backup(copy)
    office.stop()
    with contextlib.closing(sqlite3.connect(STORE)) as store:
        store.execute("PRAGMA user_version = 1000")
    assert "newer qbot" in refusal()
    shutil.copyfile(HOME / "copy", STORE)
    os.truncate(STORE, 10_000)
    assert "is damaged" in refusal()

    shutil.copyfile(HOME / "copy", STORE)
    office.start()
    await_broadcast(office, "restored")
