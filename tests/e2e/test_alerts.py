"""Who is told what on a real cluster. The rules themselves are tried over weeks in tests/unit/test_alerts.c."""

import datetime
import re
import time
import zoneinfo

import pytest

from harness import lab
from harness.office import CHANNELS

TOO_LONG = "-t 3-0"
TOO_LONG_FOR_BIGMEM = "-p bigmem -t 2-0"
TOO_LONG_FOR_GPU = "-p gpu -t 2-0"
NO_LIMIT = {"burst": 100}


def await_a_poll(cluster, office):
    """Returns once a poll has seen all that went before, and its mail has arrived: cho's is sent last."""
    office.subscribe("cho", ["email"])
    job = cluster.submit("-p long -t 15-0", "cho")
    office.await_message(f"Job {job} ", "email", "cho")
    lab.sh(f"scancel {job}")


def subjects(office, user="ana"):
    return [message.raw["Subject"] for message in office.about("", "email", user)]


def commands(text):
    return re.findall(r"^\s+((?:scontrol|scancel) .*)$", text, re.MULTILINE)


def test_a_backlog_is_one_message_and_a_restart_repeats_nothing(cheap_cluster, make_office):
    office = make_office(watch={"never_after": "0s", "held_after": "0s"})
    office.subscribe("ana")
    office.stop()
    root = last = cheap_cluster.submit(TOO_LONG)
    for _ in range(10):
        last = cheap_cluster.submit(f"-d afterok:{last}")
    twins = [cheap_cluster.submit(TOO_LONG_FOR_BIGMEM) for _ in range(20)]
    array = cheap_cluster.submit("-a 1-50000 -H")
    cheap_cluster.submit("--begin now+3hours")
    office.start()

    for channel in CHANNELS:
        text = office.await_message(f"Job {root} ", channel).text
        assert f"{twins[0]} " in text
        assert f"{array} " in text
    assert subjects(office)[0].endswith("(and 2 more problems)")

    joiner = cheap_cluster.submit(TOO_LONG_FOR_BIGMEM)
    office.restart()
    await_a_poll(cheap_cluster, office)
    assert [len(office.about("", channel)) for channel in CHANNELS] == [1, 1, 1]

    lab.sh(f"scancel {' '.join(twins)} {joiner}")
    again = cheap_cluster.submit(TOO_LONG_FOR_BIGMEM)
    office.await_message(f"Job {again} ", "email")


def test_thresholds_by_partition_and_person(cheap_cluster, make_office):
    office = make_office(**{"partition bigmem": {"pending_after": "2s"}})
    for user in ("ana", "ben"):
        office.subscribe(user, ["email"])
    office.qbot("set pending_after 2s", "ben")
    cheap_cluster.running("-N4 --exclusive", "dee")
    cheap_cluster.running("-p bigmem --exclusive", "dee")
    patient, impatient = cheap_cluster.submit("-N2"), cheap_cluster.submit("-N2", "ben")
    in_bigmem = cheap_cluster.submit("-p bigmem")

    office.await_message(f"Job {impatient} ", "email", "ben")
    text = office.await_message(f"Job {in_bigmem} ", "email").text
    await_a_poll(cheap_cluster, office)
    assert f"Job {patient} " not in text
    assert len(subjects(office)) == 1


@pytest.mark.office(watch={"burst": 2})
def test_what_a_burst_holds_back_is_folded_into_the_next(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    for options in (TOO_LONG, "-H"):
        office.await_message(f"Job {cheap_cluster.submit(options)} ", "email")
    held_back = [cheap_cluster.submit(options) for options in (TOO_LONG_FOR_BIGMEM, TOO_LONG_FOR_GPU)]
    await_a_poll(cheap_cluster, office)
    assert len(subjects(office)) == 2

    office.reload(watch={"burst": 3})
    text = office.await_messages(3, "", "email")[2].text
    assert all(f"Job {job} " in text for job in held_back)


@pytest.mark.office(watch={"remind_after": "2s"})
def test_reminders_thread_and_the_slack_message_is_edited(cheap_cluster, office):
    office.subscribe("ana", ["email", "slack"])
    job = cheap_cluster.submit(TOO_LONG)

    first, reminder = office.await_messages(2, f"Job {job} ", "email")[:2]
    assert "Reminder" in reminder.text
    assert reminder.raw["Subject"] == first.raw["Subject"]
    assert reminder.raw["In-Reply-To"] == first.raw["Message-ID"]
    post, reply = office.await_messages(2, f"Job {job} ", "slack")[:2]
    assert reply.raw["thread_ts"] == post.raw["ts"]

    lab.sh(commands(first.text)[0], "ana")
    lab.expect(lambda: office.slack.edits, "the Slack message was not edited")
    (edit,) = office.slack.edits
    assert edit.raw["ts"] == post.raw["ts"]
    assert f"Cleared: Job {job} " in edit.text
    assert "scontrol" not in edit.text
    assert not office.about("Cleared", "slack")
    assert not office.about("Cleared", "email")


def test_an_unsent_alert_is_reworded_or_withdrawn(cheap_cluster, make_office):
    office = make_office(watch={"never_after": "0s", "held_after": "0s"})
    for user in ("ana", "ben"):
        office.subscribe(user, ["slack"])
    office.stop()
    cancelled, muted, kept = (cheap_cluster.submit(options) for options in (TOO_LONG, TOO_LONG_FOR_GPU, "-H"))
    released = cheap_cluster.submit("-H", "ben")
    office.fault["slack"] = "busy"
    office.start()
    lab.expect(lambda: office.tries["slack"], "nothing was tried")

    lab.sh(f"scancel {cancelled}; scontrol release {released}")
    office.qbot(f"mute {muted}")
    await_a_poll(cheap_cluster, office)
    office.heal()
    text = office.await_message(f"Job {kept} ", "slack").text
    assert f"Job {cancelled} " not in text
    assert f"Job {muted} " not in text

    office.qbot(f"unmute {muted}")
    office.await_message(f"Job {muted} ", "slack")
    assert not office.about("", "slack", "ben")


@pytest.mark.office(watch=NO_LIMIT)
def test_quiet_hours_and_pauses_hold_alerts_and_what_cleared_is_never_sent(cheap_cluster, office):
    hour = datetime.datetime.now(datetime.UTC).hour
    for user in ("ana", "ben"):
        office.subscribe(user, ["email"])
    office.qbot("set timezone UTC", "ben")
    office.qbot(f"set quiet_hours {hour:02}:00-{(hour + 2) % 24:02}:00", "ben")
    assert "partition gpu are paused" in office.qbot("pause --partition GPU --for 1h", None)
    stays = {user: cheap_cluster.submit(TOO_LONG_FOR_GPU, user) for user in ("ana", "ben")}
    goes = [cheap_cluster.submit("-p gpu -H", "ana"), cheap_cluster.submit("-H", "ben")]
    await_a_poll(cheap_cluster, office)
    assert subjects(office) == subjects(office, "ben") == []
    assert [pause["partition"] for pause in office.json("report", None)["pauses"]] == ["gpu"]

    lab.sh(f"scancel {' '.join(goes)}")
    await_a_poll(cheap_cluster, office)
    assert "The pause is over" in office.qbot("resume", None)
    office.qbot("set quiet_hours off", "ben")
    for user, job in stays.items():
        assert "hold" not in office.await_message(f"Job {job} ", "email", user).text


@pytest.mark.office(watch={"never_after": "0s", "interval": "1h"})
def test_what_is_silenced_does_not_leave_before_the_next_poll(cheap_cluster, office):
    jobs = {user: cheap_cluster.submit(TOO_LONG, user) for user in ("ana", "ben", "cho")}
    for user in jobs:
        office.subscribe(user, ["email"])
    office.fault["email"] = "busy"
    office.restart()
    lab.expect(lambda: len(office.json("outbox", None)["messages"]) == len(jobs), "no alerts were posted")

    def held():
        soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(minutes=30)
        waits = {one["user"]: one["next_try"] for one in office.json("outbox", None)["messages"]}
        return {user for user, until in waits.items() if until and datetime.datetime.fromisoformat(until) > soon}

    office.qbot(f"mute {jobs['ana']}")
    assert held() == {"ana"}
    office.qbot("set alerts off", "ben")
    assert held() == {"ana", "ben"}
    office.qbot("pause --partition long --for 1m", None)
    assert held() == set(jobs)

    office.heal()
    office.restart()
    office.await_message(f"Job {jobs['cho']} ", "email", "cho")
    assert [message.user for message in office.received] == ["cho"]


def test_pause_resume_and_report_refuse_what_is_wrong(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    office.qbot("pause --for 1h", None)
    job = cheap_cluster.submit(TOO_LONG)
    lab.expect(lambda: office.attempt("report", None).stdout.count("partition-time-limit"), "no poll saw the job")
    for words, user, status, complaint in [
        ("pause --for 1h", "ana", 1, "staff"),
        ("resume", "ana", 1, "staff"),
        ("report", "ana", 1, "staff"),
        ("pause", None, 2, "--for 4h"),
        ("pause --for soon", None, 2, "soon"),
        ("pause --for 0s", None, 2, "from 1s to 30d"),
        ("pause --for 31d", None, 2, "from 1s to 30d"),
        ("pause --partition gpus --for 1h", None, 1, "there are: batch, "),
    ]:
        done = office.attempt(words, user)
        assert (done.returncode, complaint in done.stderr) == (status, True), (words, done.stderr)

    office.restart()
    assert "whole cluster are paused" in office.qbot("resume --partition gpu", None)
    office.qbot("broadcast --yes --subject Outage 'Storage is down'", None)
    office.await_message("Storage is down", "email")
    assert len(subjects(office)) == 1
    office.qbot("resume", None)
    office.await_message(f"Job {job} ", "email")
    assert "not paused" in office.qbot("resume", None)


def test_a_maintenance_is_announced_moved_and_called_off(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    office.qbot("set timezone Asia/Kathmandu")
    cheap_cluster.running("-N4 --exclusive -t 30")
    long, array, short = (cheap_cluster.submit(options) for options in ("-t 8:0:0", "-t 7:0:0 -a 1-50", "-t 20"))
    start = int(time.time()) + 5 * 3600
    local = datetime.datetime.fromtimestamp(start, zoneinfo.ZoneInfo("Asia/Kathmandu"))
    lab.sh(
        f"scontrol create reservation Reservation=firmware StartTime=$(date -d @{start} +%FT%T) Duration=120"
        " Flags=MAINT Nodes=ALL Users=root;"
        "scontrol create reservation Reservation=drift StartTime=now+20hours Duration=60"
        " Flags=MAINT,TIME_FLOAT Nodes=m1 Users=root"
    )

    text = office.await_message("firmware", "email").text
    assert f"{local:%H:%M}" in text
    assert "51 of your jobs" in text
    assert f"Job {short} " not in text
    assert len(commands(text)) == 2
    for command in commands(text):
        lab.sh(command, "ana")
    for job in (long, array):
        assert cheap_cluster.field(job, "%l").startswith("4:")

    lab.sh("scontrol update Reservation=firmware StartTime=now+9hours Duration=120")
    assert "None of your jobs" in " ".join(office.await_message("has moved", "email").text.split())
    lab.sh("scontrol delete Reservation=firmware")
    office.await_message("called off", "email")
    await_a_poll(cheap_cluster, office)
    assert len(subjects(office)) == 3


@pytest.mark.office(watch=NO_LIMIT)
def test_no_job_is_blamed_on_maintenance_and_its_end_brings_no_flood(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    cheap_cluster.running("-N4 --exclusive")
    lab.sh(
        "scontrol create reservation Reservation=repair StartTime=now Duration=60"
        " Flags=MAINT,IGNORE_JOBS Nodes=ALL Users=root"
    )
    office.await_message("under way", "email")
    job = cheap_cluster.submit("-N2")
    office.qbot("set pending_after 4s")
    time.sleep(4)
    await_a_poll(cheap_cluster, office)
    assert len(subjects(office)) == 1

    ended = time.monotonic()
    lab.sh("scontrol delete Reservation=repair")
    office.await_message(f"Job {job} ", "email")
    assert time.monotonic() - ended >= 3


def test_the_digest_and_the_report_come_at_their_hour(cheap_cluster, make_office):
    office = make_office(watch=NO_LIMIT)
    cheap_cluster.running("-N4 --exclusive", "dee")
    dead, waits, cleared = (cheap_cluster.submit(options) for options in (TOO_LONG, "-N2", "-H"))
    cheap_cluster.submit("-p gpu -t 2-0 --gpus 2 -c 3 -a 1-10", "u0001")
    cheap_cluster.submit("--begin now+3hours", "u0002")

    # Clocks that are some seconds off a whole minute bring the next one soon.
    office.stop()
    due = int(time.time()) + 12
    offset = -due % 60
    clock = datetime.datetime.fromtimestamp(due + offset, datetime.UTC)
    office.configure(report={"to": "staff@example.edu", "schedule": f"daily {clock:%H:%M}"})
    office.start(TZ=f"LAB-00:00:{offset:02}")
    for user in ("ana", "ben"):
        office.subscribe(user, ["email", "slack"])
        office.qbot("set alerts off", user)
        office.qbot(f"set digest daily {clock:%H:%M}", user)
    await_a_poll(cheap_cluster, office)
    lab.sh(f"scancel {cleared}")

    text = office.await_message("Your digest", "email").text
    assert text.index(f"Job {dead} ") < text.index(f"Job {waits} ") < text.index(f"Job {cleared} ")
    mailed = " ".join(office.await_message("Queue report", "email", "staff").text.split())
    assert "u0001 (not-subscribed): 10 jobs, asking for 30 CPUs and 20 GPUs" in mailed
    await_a_poll(cheap_cluster, office)
    assert len(office.about("Your digest", "email")) == 1
    assert subjects(office, "ben") == office.about("digest", "slack") == []

    lab.expect(lambda: office.json("report", None)["total"]["jobs"] == 12, "the report does not count 12 jobs")
    report = office.json("report", None)
    assert [row["jobs"] for row in report["verdicts"]] == [11, 0, 1, 1]
    assert {row["partition"]: row["gpus"] for row in report["partitions"]} == {"gpu": 20, "batch": 0}
    assert [row["jobs"] for row in report["ages"]] == [12, 0, 0, 0, 0]
    assert re.search(r"^partition-time-limit +never +11 +2 +31 +20 ", office.qbot("report", None), re.MULTILINE)


def test_a_crowd_is_told_once_each_of_their_own_jobs(cheap_cluster, make_office):
    office = make_office(started=False, watch={"never_after": "0s"}, users={"policy": "opt-out"})
    jobs = {user: cheap_cluster.submit(TOO_LONG, user) for user in (f"u{n:04}" for n in range(60))}

    shown = office.qbot("run --dry-run", "dee")
    assert dict(re.findall(r"^To (\w+) .*\n\[lab\] Job (\d+) ", shown, re.MULTILINE)) == jobs
    office.configure(email={"per_minute": 6000})
    office.start()
    for user, job in jobs.items():
        assert set(re.findall(r"JobId=(\d+)", office.await_message("", "email", user).text)) == {job}
    await_a_poll(cheap_cluster, office)
    assert all(len(subjects(office, user)) == 1 for user in jobs)
