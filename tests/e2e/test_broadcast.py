"""Broadcasts and the outbox, through the real commands."""

import datetime
import os
import pty
import re
import subprocess
import time

import pytest

from harness import lab
from harness.office import CHANNELS, INI
from harness.post import LOGIN

HOSTILE = "<!channel> <b>x</b> [a](http://evil.example) {{DATE(1)}} {{subject}} %n $(id) é"


def broadcast(office, options, text="text"):
    return office.json(f"broadcast --subject News {options} '{text}'", None)


def state_of(office, number):
    return office.json(f"broadcast list {number}", None)["broadcasts"][0]


def in_terminal(words, typed):
    ours, theirs = pty.openpty()
    command = subprocess.Popen(f"qbot -c {INI} {words}", shell=True, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, typed.encode())
    shown = b""
    with pytest.raises(OSError, match="Input/output"):  # how a terminal says that the other side has closed
        while True:
            shown += os.read(ours, 4096)
    os.close(ours)
    return command.wait(), shown.decode()


def test_audiences_are_remembered_while_slurm_is_down(cluster, office):
    cluster.account("add account chem", "add user cho account=chem")
    for user in ("ana", "cho", "dee"):
        office.subscribe(user, ["email"])
    office.subscribe("cho", ["slack"])
    for user, options in [("ana", "-p gpu,long"), ("ben", "-p gpu"), ("cho", "-A chem")]:
        cluster.submit(f"--begin now+1day {options}", user)
    cluster.running("-N2 -w c[1-2]", "ana")
    cluster.submit("--begin now+1day -A chem -w c4", "cho")
    lab.expect(lambda: broadcast(office, "--dry-run --to node:c4")["reached"] == 1, "the jobs were not seen")

    cluster.stop("slurmctld")
    office.crash()
    office.start()
    expected = {
        "subscribers": (3, 1), "active": (2, 1), "partition:gpu": (1, 1), "Partition:LONG": (1, 0),
        "partition:bigmem": (0, 0), "account:chem": (1, 0), "account:astro": (1, 1), "account:phys": (1, 1),
        "all": (2, 1), "user:dee": (1, 0), "user:ana,ben": (1, 1), "user:ana --to active --to user:dee": (3, 1),
        "node:c2": (1, 0), "node:c3": (0, 0), "'node:c[2,4]'": (2, 0), "node:g1": (0, 0), "node:g1,g2": (0, 1),
        "'node:g[1-2] c3, c4'": (2, 1), "'NODE:c1, account:chem,'": (2, 0),
    }  # fmt: skip
    plans = {to: broadcast(office, f"--dry-run --to {to}") for to in expected}
    assert {to: (plan["reached"], plan["not_reached"]) for to, plan in plans.items()} == expected
    assert plans["subscribers"]["channels"] == {"email": 3, "slack": 1, "teams": 0}
    assert "Did you mean partition:gpu?" in office.attempt("broadcast --subject s --to partition:gpuu t", None).stderr

    shown = office.qbot("broadcast --yes --subject Outage --to account:chem,user:cho --to node:c4 'Back by noon'", None)
    assert "Slurm is not answering, so this is the audience as last known" in shown
    text, _ = office.await_message("Back by noon", "email", "cho")
    assert text.startswith("[lab] Outage")
    assert "to the users whom it concerns" in text
    assert "ben" not in plans["user:ana,ben"]["footer"]
    assert "those who have jobs on c[2,4]" in plans["'node:c[2,4]'"]["footer"]
    office.await_message("Back by noon", "slack", "cho")
    assert len(office.received) == 2

    office.reload(users={"policy": "opt-out"})
    office.qbot("unsubscribe", "ana")
    office.qbot("unsubscribe", "ben")
    assert broadcast(office, "--dry-run")["reached"] == 2


@pytest.mark.slurm(PrivateData="jobs")
def test_an_audience_that_slurm_hides_is_an_error(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    cheap_cluster.submit("-H")
    hidden = "hides jobs from qbot"
    lab.expect(lambda: hidden in office.attempt("broadcast --subject s --to active t", None).stderr, "no poll")
    cheap_cluster.stop("slurmctld")
    office.crash()
    office.start()
    for to in ("active", "partition:batch", "account:astro", "node:c1", "user:ana,active"):
        done = office.attempt(f"broadcast --yes --subject s --to {to} text", None)
        assert (done.returncode, hidden in done.stderr) == (1, True), done.stderr
    assert [broadcast(office, f"--dry-run --to {to}")["reached"] for to in ("subscribers", "user:ana")] == [1, 1]
    office.reload(users={"policy": "opt-out"})
    assert "That is not everyone" in office.qbot("broadcast --dry-run --subject s text", None)


def test_asking_scheduling_and_calling_off(office):
    office.subscribe("ana")
    for words in ("broadcast --yes --subject s forged", "broadcast list", "broadcast cancel 1", "outbox drop all"):
        assert "only staff" in office.attempt(words, "ben").stderr
    assert "refused broadcast to ben" in office.log()

    for words, status, complaint in [
        ("--subject s unasked", 1, "--yes"),
        ("--yes no-subject", 2, "--subject"),
        ("--yes --subject s ' '", 2, "text is empty"),
        ("--yes --subject s --to everybody text", 2, "not an audience"),
        ("--yes --subject s --to , text", 2, "not an audience"),
        ("--yes --subject s --to user: text", 2, "not an audience"),
        ("--yes --subject s --to all text", 1, "no slurmdbd"),
        ("--yes --subject s --to user:ana,nobody-here text", 1, "no user nobody-here"),
        ("--yes --subject s --to 'node:c[1-5]' text", 1, "no node c5"),
        ("--yes --subject s --to 'node:c[1-' text", 2, "as Slurm does"),
        ("--yes --subject s --to 'node:c[1-999999999]' text", 2, "more than 200000 nodes"),
        ("--yes --subject s --at '2020-01-01 10:00' text", 2, "has passed"),
        (f"--yes --subject s {'x' * 6001}", 2, "6001 characters"),
        ("--yes --subject s - </dev/zero", 2, "too long"),
        ("cancel 99", 1, "no broadcast 99"),
    ]:
        done = office.attempt(f"broadcast {words}", None)
        assert (done.returncode, complaint in done.stderr) == (status, True), done.stderr
    status, shown = in_terminal("broadcast --subject s declined", "\n")
    assert (status, "reaches 1 person: email 1, slack 1, teams 1" in shown) == (1, True)
    assert office.json("broadcast list", None)["broadcasts"] == []

    status, shown = in_terminal(f"broadcast --subject Hello '{HOSTILE}'", "y\n")
    assert (status, "3 of 3 sent" in shown) == (0, True), shown
    for channel in CHANNELS:
        office.await_message("%n $(id) é", channel)
    _, mail = office.await_message("Hello", "email")
    assert "<b>x</b>" not in mail.get_body("html").get_content()

    office.qbot("unsubscribe teams")
    lab.sh(rf"printf '\357\273\277one\r\n\r\ntwo\r\n' | qbot -c {INI} broadcast --yes --subject Saved -")
    assert state_of(office, 2)["text"] == "one\n\ntwo"

    never = broadcast(office, "--yes --at now+1h", "called off")["id"]
    soon = broadcast(office, "--yes --at now+3s", "scheduled")
    office.qbot(f"broadcast cancel {never}", "dee")
    office.restart()
    office.await_message("scheduled", "email")
    assert time.time() >= datetime.datetime.fromisoformat(soon["at"]).timestamp()
    record = state_of(office, never)
    assert (record["state"], record["sender"], record["cancelled_by"]) == ("cancelled", "root", "dee")
    assert "left to call off" in office.attempt(f"broadcast cancel {never}", None).stderr
    assert not office.about("called off", "email")


@pytest.mark.office(users={"policy": "opt-out"}, email={"per_minute": 1200, **LOGIN}, slack=None, teams=None)
def test_a_long_broadcast_keeps_its_pace_and_lets_alerts_by(cheap_cluster, office):
    crowd = list(lab.CROWD)[:80]
    for user in crowd:
        cheap_cluster.submit("--begin now+1day", user)
    lab.expect(lambda: broadcast(office, "--dry-run")["reached"] == len(crowd), "the jobs were not seen")

    def copies(text):
        return [kept for kept in office.received if text in kept.text]

    assert broadcast(office, "--yes", "long one")["seconds"] == 4
    lab.expect(lambda: len(copies("long one")) >= 20, "it did not start")
    office.restart()
    lab.expect(lambda: state_of(office, 1)["state"] == "done", "it did not end", 120)
    assert sorted(kept.user for kept in copies("long one")) == crowd
    assert copies("long one")[-1].time - copies("long one")[0].time > 3
    assert len(office.mail.logins) < 20

    office.reload(email={"per_minute": 60})
    broadcast(office, "--yes", "slow one")
    shown = office.qbot("broadcast --dry-run --subject Next text", None)
    assert re.search(r"takes about [23] minutes.*\n +email: [23] minutes", shown), "it waits for the one before"
    office.await_message(cheap_cluster.submit("-t 3-0"), "email")
    assert "called off" in office.qbot("broadcast cancel 2", None)
    lab.expect(lambda: state_of(office, 2)["channels"]["email"]["queued"] == 0, "it goes on")
    assert 0 < state_of(office, 2)["channels"]["email"]["sent"] == len(copies("slow one")) < len(crowd)


@pytest.mark.office(slack={"per_minute": 1200}, email=None, teams=None)
def test_a_crowd_on_slack_is_not_held_to_the_rate_of_look_ups(office):
    crowd = list(lab.CROWD)[:36]
    office.slack.members = [f"{user}@example.edu" for user in crowd]
    for user in crowd:
        office.subscribe(user, ["slack"])
    assert broadcast(office, "--yes")["channel_seconds"] == {"slack": 2}
    lab.expect(lambda: state_of(office, 1)["state"] == "done", "it did not end")
    assert sorted(kept.user for kept in office.received) == crowd
    assert len(office.slack.lookups) < 20


def test_outbox_shows_retries_and_drops(office):
    def messages():
        return {(one["user"], one["channel"]): one for one in office.json("outbox", None)["messages"]}

    assert "Nothing waits" in office.qbot("outbox", None)
    for user in ("ana", "ben"):
        office.subscribe(user, ["email", "slack"])
    office.fault.update({("email", "ana"): "refuse", ("email", "ben"): "reject", "slack": "bad_login"})
    broadcast(office, "--yes", "first")
    lab.expect(lambda: [one["state"] for one in messages().values()].count("failed") == 2, "nothing failed")
    office.await_log("slack needs mending")
    shown = office.qbot("outbox", None)
    assert "slack: 3 queued, 0 failed; resting" in shown
    assert "invalid_auth" in shown
    assert "554" in messages()["ben", "email"]["answer"]
    assert broadcast(office, "--dry-run")["channels"]["email"] == 1, "a refused address rests"

    office.heal()
    dropped = messages()["ben", "email"]["id"]
    office.qbot(f"outbox drop {dropped}", None)
    assert "already dropped" in office.attempt(f"outbox retry {dropped}", None).stderr
    assert office.attempt("outbox drop", None).returncode == 2
    office.qbot("outbox retry all", None)
    office.await_message("can no longer reach you by email", "slack")
    lab.expect(lambda: not messages(), "the outbox did not empty")
    assert {(kept.user, kept.channel) for kept in office.received if "first" in kept.text} == {
        ("ana", "email"), ("ana", "slack"), ("ben", "slack"),
    }  # fmt: skip
    assert office.log().count("slack is working again") == 1
