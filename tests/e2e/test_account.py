"""subscribe, confirm, unsubscribe, set, mute, status and test, through a running daemon."""

import datetime
import re
import signal
import time
import zoneinfo

import pytest

from harness import lab
from harness.office import CHANNELS, INI, flow_url
from harness.post import SITE_FLOW


def channel(office, name, user="ana"):
    return next(entry for entry in office.json("status", user)["channels"] if entry["channel"] == name)


def refused(office, words, complaint, user="ana", status=1):
    done = office.attempt(words, user)
    assert (done.returncode, complaint in done.stderr) == (status, True), done.stderr


def last_code(office, mailbox, count=1):
    return re.search(r"qbot confirm (\d+)", office.await_messages(count, "qbot confirm", "email", mailbox)[-1].text)[1]


def test_subscribing_and_testing_each_channel(make_office):
    office = make_office()
    assert [entry["state"] for entry in office.json("status")["channels"]] == ["off"] * 3 + ["unavailable"] * 2
    refused(office, "test", "qbot subscribe email")
    refused(office, "subscribe pigeon", "email", status=2)
    refused(office, "subscribe teams", "no shared Teams workflow")
    for url in (flow_url("ana", "127.0.0.2"), flow_url("ana").replace("https", "http")):
        assert office.attempt(f"subscribe teams '{url}'").returncode != 0

    assert "ana@example.edu" in office.qbot("subscribe Email 'Ana <ANA@example.edu>'")
    office.qbot("subscribe slack")
    lab.sh(f"printf '%s\\r\\n' '{flow_url('ana')}' | qbot subscribe teams - -c {INI}", "ana")
    assert [entry["state"] for entry in office.json("status")["channels"]] == ["on"] * 3 + ["unavailable"] * 2
    assert office.received == []

    assert [entry["result"] for entry in office.json("test")["channels"]] == ["accepted"] * 3
    assert [len(office.about("This is a test", name)) for name in CHANNELS] == [1, 1, 1]

    office.fault.update(email="refuse", slack="bad_login", teams="busy")
    done = office.attempt("test")
    assert done.returncode == 1
    assert all(words in done.stdout for words in ("550", "invalid_auth", "429"))
    assert channel(office, "email")["state"] == "refused"
    assert "550" in office.qbot("status")
    office.qbot("subscribe email")
    assert channel(office, "email")["state"] == "on"

    office.attempt("test")
    office.heal()
    office.qbot("test")
    assert channel(office, "email")["state"] == "on"
    assert any("too many tests" in office.attempt("test").stderr for _ in range(4))

    assert "still come by teams" in office.qbot("unsubscribe slack")
    office.reload(teams=SITE_FLOW, slack=None, trial={"to": "staff@example.edu"})
    refused(office, "subscribe slack", "It offers email and teams")
    assert "on trial" in office.qbot("subscribe teams", "ben")
    assert "on trial" in office.qbot("test", "ben")
    assert len(office.about("ben", "email", "staff")) == 1
    assert office.about("", "teams", "ben") == []


def test_another_address_gets_a_code_and_nothing_else(make_office):
    office = make_office()
    office.qbot("subscribe email")
    for bad in ("nobody", "'a@b.org, c@d.org'", "\"$(printf 'a@b.org\\r\\nRCPT TO:<c@d.org>')\""):
        assert office.attempt(f"subscribe email {bad}").returncode != 0
    refused(office, "confirm 123456", "no address awaits")

    office.fault["email", "typo"] = "refuse"
    office.qbot("subscribe email typo@example.org")
    lab.expect(lambda: office.json("status")["deliveries"][0]["state"] == "failed", "the code was not refused")
    assert channel(office, "email")["state"] == "on"

    said = office.qbot("subscribe email home@example.org")
    code = last_code(office, "home")
    assert code not in said + office.qbot("status") + office.qbot("status --json") + office.log()
    office.qbot("test")
    assert (len(office.about("", "email", "home")), len(office.about("", "email", "ana"))) == (1, 1)
    refused(office, f"confirm {code}", "no address awaits", "ben")
    refused(office, "confirm 0", "not the code")
    office.qbot(f"confirm {code[:3]} {code[3:]}")
    office.qbot("subscribe email home@example.org")
    office.qbot("test")
    assert (len(office.about("", "email", "home")), len(office.about("", "email", "ana"))) == (2, 1)

    office.qbot("subscribe email victim@example.org")
    code = last_code(office, "victim")
    assert ["too many" in office.attempt("confirm 0").stderr for _ in range(5)] == [False] * 4 + [True]
    refused(office, f"confirm {code}", "no address awaits")
    for _ in range(2):
        office.qbot("subscribe email victim@example.org")
    office.restart()
    refused(office, "subscribe email other@example.org", "at most 5 codes a day")
    assert channel(office, "email")["address"] == "home@example.org"


def test_site_addresses(make_office, scratch):
    table, script = scratch / "map.csv", scratch / "lookup"
    table.write_bytes(b'\xef\xbb\xbfName;E-mail;Login\r\n"Silva; Ana";ana.silva@example.edu;ana\r\n')
    script.write_text(
        f"#!/bin/sh\necho $1 >>{scratch}/asked\n"
        "case $1 in ben) echo b.ng@example.edu;; u0001) echo 'password: hunter2';; u0002) exit 3;; esac\n"
    )
    script.chmod(0o755)
    office = make_office(users={"address_map": table, "address_command": script})
    for user, address in {"ana": "ana.silva", "ben": "b.ng", "cho": "cho"}.items():
        office.qbot("subscribe email", user)
        office.qbot("test", user)
        assert len(office.about("", "email", address)) == 1
    assert (scratch / "asked").read_text().split() == ["ben", "cho"]
    refused(office, "subscribe email", "is no mail address", "u0001")
    refused(office, "subscribe email", "exited with status 3", "u0002")

    table.write_text("ana a.silva@example.edu\ncho one@example.edu\ncho two@example.edu\n")
    assert channel(office, "email")["address"] == "a.silva@example.edu"
    assert "map.csv:3: cho already has another address, on line 2" in channel(office, "email", "cho")["answer"]

    office.reload(users={"mail_domain": None})
    refused(office, "subscribe email", "qbot subscribe email ADDRESS", "u0003")


def test_status_does_not_wait_for_a_directory_that_hangs(make_office, scratch):
    script = scratch / "lookup"
    script.write_text(f'#!/bin/sh\n[ "$1" = ben ] || exit 0\necho >>{scratch}/asked\nexec sleep 60\n')
    script.chmod(0o755)
    office = make_office()
    office.subscribe("ben", ["email", "slack"])
    office.reload(users={"address_command": script})
    assert "did not finish in 2 s" in channel(office, "slack", "ben")["answer"]
    assert (scratch / "asked").read_text() == "\n"


def test_settings(make_office):
    office = make_office(**{"partition gpu": {"pending_after": "12h"}})
    assert re.search(r"12h +in partition gpu", office.qbot("status"))
    lab.expect(lambda: "cannot read the queue" in office.qbot("status"), "status is silent about the missing Slurm")
    assert "until you subscribe" in office.qbot("set pending_after 1.5 Hours")
    for words in ("remind_after=off", "alerts = OFF", "timezone -03:30", "quiet-hours 10pm - 7am"):
        office.qbot(f"set {words}")
    office.qbot("set timezone pacific/auckland")
    assert re.search(r"due Mon \d+ \w+ 08:00 NZ", office.qbot("set digest Weekly Monday 8am"))
    for words in ("digest hourly", "quiet_hours night", "timezone Mars", "alerts maybe"):
        refused(office, f"set {words}", "example", status=2)
    refused(office, "set pending_after soon", "1h30m", status=2)
    refused(office, "set timezon UTC", "Did you mean timezone?", status=2)

    office.restart()
    status = office.json("status")
    assert {key: setting["value"] for key, setting in status["settings"].items()} == {
        "alerts": "off",
        "pending_after": "1h30m",
        "remind_after": "off",
        "digest": "weekly mon 08:00",
        "quiet_hours": "22:00-07:00",
        "timezone": "Pacific/Auckland",
        "failures": "off",
    }
    due = datetime.datetime.fromisoformat(status["next_digest"]).astimezone(zoneinfo.ZoneInfo("Pacific/Auckland"))
    assert (due.weekday(), due.hour) == (0, 8)
    assert -60 < due.timestamp() - time.time() < 8 * 86400
    for key in status["settings"]:
        office.qbot(f"set {key} default")
    assert office.json("status")["settings"] == office.json("status", "ben")["settings"]


@pytest.mark.office(users={"policy": "opt-out"})
def test_opt_out_mutes_and_leaving(cheap_cluster, office):
    def job_is_told(user):
        """Once a later job has been told of, the earlier ones have had their turn."""
        office.await_message(f"JobId={cheap_cluster.submit('-t 3-0', user)}", "email", user)

    assert channel(office, "email")["by_policy"]
    office.qbot("unsubscribe", "ben")
    office.qbot("mute all --for 1h", "cho")
    office.qbot("set alerts off")
    array = cheap_cluster.submit("-a 1-3 -t 3-0")
    for user in ("ben", "cho"):
        cheap_cluster.submit("-t 3-0", user)
    assert f"Muted job {array}." in office.qbot(f"mute {array}_2")
    office.qbot("set alerts on")
    assert "check the number" in office.qbot("mute 999999")
    refused(office, "mute train", "is not a job", status=2)
    refused(office, "mute 1 --for ever", "1h30m", status=2)
    office.restart()
    job_is_told("u0001")
    job_is_told("u0002")
    assert {kept.user for kept in office.received} == {"u0001", "u0002"}
    assert [mute["job"] for mute in office.json("status")["mutes"]] == [array, "999999"]

    office.qbot(f"unmute {array}")
    office.await_message(f"JobId={array}", "email")
    assert "mute on every job still holds" in office.qbot("unmute 1", "cho")

    office.fault["email", "cho"] = "busy"
    office.qbot("unmute all", "cho")
    lab.expect(lambda: "451" in office.qbot("status", "cho"), "status does not show the server's answer")
    office.qbot("unsubscribe", "cho")
    assert [entry["state"] for entry in office.json("status", "cho")["deliveries"]] == ["dropped"]


def test_status_answers_while_slurm_is_frozen(cheap_cluster, office):
    lab.expect(lambda: office.json("status")["poll"]["state"] == "ok", "no poll")
    cheap_cluster.daemons["slurmctld"].send_signal(signal.SIGSTOP)
    time.sleep(1.5)  # for a poll to be stuck in it
    answered = lab.attempt(f"timeout 8 qbot -c {INI} status", "ana")
    cheap_cluster.daemons["slurmctld"].send_signal(signal.SIGCONT)
    assert answered.returncode == 0
