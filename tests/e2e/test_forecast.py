"""The history, its forecasts and the report on a period, on a real Slurm."""

import datetime
import json
import random
import time

import pytest

from harness import lab

HOUR = 3600
AT_ONCE = {"never_after": "0s", "pending_after": "0s"}


def write_export(path, count=150):
    """Jobs of the last weeks, which waited from one to four hours. The times are local, as sacct's are."""
    chance = random.Random(1)
    lines = ["JobID|User|Partition|Eligible|Start|End|Timelimit|ReqCPUS|State"]
    for number in range(count):
        eligible = time.time() - (count - number + 2) * 3 * HOUR
        start = eligible + chance.uniform(1, 4) * HOUR
        times = [time.strftime("%FT%T", time.localtime(moment)) for moment in (eligible, start, start + 1800)]
        lines.append(f"{number + 1}|ana|batch|{'|'.join(times)}|01:00:00|1|COMPLETED")
    path.write_text("\n".join(lines))


def hours_until(text):
    return (datetime.datetime.fromisoformat(text).timestamp() - time.time()) / HOUR


def test_replay_needs_no_daemon_and_names_a_bad_line(scratch):
    write_export(scratch / "jobs.txt", 60)
    answer = json.loads(lab.sh(f"qbot history replay --json --after 2h - <{scratch}/jobs.txt", "ana"))
    assert 20 < len(answer["jobs"]) < 60
    assert answer["jobs"][0]["forecast"] is None
    assert set(answer["jobs"][-1]["forecast"]) == {"likely", "earliest", "latest", "confidence", "basis"}
    assert "started inside the interval" in lab.sh(f"qbot history replay {scratch}/jobs.txt", "ana")

    refused = lab.attempt(f"sed 3s/01:00:00/soon/ {scratch}/jobs.txt | qbot history replay -", "ana")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert 'line 3: Timelimit is "soon"' in refused.stderr


@pytest.mark.slurm(SchedulerType="sched/builtin")
@pytest.mark.office(watch=AT_ONCE)
def test_forecasts_reach_why_and_alerts_and_outlive_a_restart(cheap_cluster, office, scratch):
    def entry(job):
        return office.json(f"why {job}")["jobs"][0]

    cheap_cluster.running("-N4 --exclusive -t 3:00:00")
    job, never = cheap_cluster.submit("-t 60"), cheap_cluster.submit("-t 3-0")
    lab.expect(lambda: "too few waits" in entry(job)["forecast_text"], "it does not say that it lacks history")
    assert entry(job)["forecast"] is None

    write_export(scratch / "jobs.txt")
    assert "only staff" in office.attempt(f"history import {scratch}/jobs.txt").stderr
    assert office.json(f"history import {scratch}/jobs.txt", None)["added"] == 150
    assert office.json(f"history import {scratch}/jobs.txt", None)["added"] == 0
    forecast = entry(job)["forecast"]
    assert hours_until(forecast["earliest"]) < hours_until(forecast["likely"]) < hours_until(forecast["latest"])
    assert 1 < hours_until(forecast["likely"]) < 4
    assert entry(never)["forecast"] is None
    assert '"confidence": 0.8,' in office.qbot(f"why --json {job}")
    assert "8 in 10 such jobs start" in office.qbot("why")
    assert 1 < hours_until(json.loads(office.qbot("check --json -t 60 --wrap true"))["forecast"]["likely"]) < 5
    assert hours_until(json.loads(office.qbot("check --json -p bigmem --wrap true"))["forecast"]["latest"]) < 0.1
    assert json.loads(office.qbot("check --json --hold --wrap true"))["forecast"] is None
    assert 0.65 < office.json("history score", None)["scores"][0]["coverage"] < 0.95

    office.subscribe("ana", ["email"])
    office.await_message("8 in 10 such jobs start", "email")
    office.stop()
    assert (entry(job)["forecast"], entry(job)["forecast_text"]) == (None, "")
    office.start()
    lab.expect(lambda: entry(job)["forecast"], "the history did not outlive a restart")


def test_import_from_slurmdbd_and_the_report_on_a_period(cluster, make_office):
    array = cluster.submit("--array 1-3", "ben", "true")
    lab.expect(lambda: lab.sh(f"sacct -nX -j {array} -o State").count("COMPLETED") == 3, "slurmdbd lacks the array")
    lab.expect(lambda: not lab.sh("squeue -h"), "the array did not end")
    # A controller that has lost its state lists no job, so that only slurmdbd knows of these.
    cluster.stop("slurmctld")
    lab.sh(f"rm {cluster.run}/state/job_state* && sed -i s/FirstJobId=4701/FirstJobId=4801/ $SLURM_CONF")
    cluster.start("slurmctld", "-i")
    office = make_office(watch=AT_ONCE)
    assert office.json("history import --since 2d", None) == {"version": 1, "jobs": 3, "added": 3}

    office.subscribe("ana", ["email"])
    told, untold = cluster.submit("-t 3-0"), cluster.submit("-t 3-0", "ben")
    lab.expect(lambda: office.json("report --since 7d", None)["total"]["told_users"] == 1, "ana was not counted")
    lab.expect(lambda: office.json("report", None)["total"]["jobs"] == 2, "the daemon did not see both jobs")
    assert office.json("report --jobs", None)["causes"][0]["job_ids"] == [told, untold]
    assert f"{told} {untold}" in office.qbot("report --jobs", None)

    lab.sh(f"scontrol update JobId={told} TimeLimit=60 && scancel {untold}")
    lab.expect(lambda: office.json("report --since 7d", None)["waits"][0]["jobs"] == 4, "the start was not recorded")
    lab.expect(lambda: office.json("report --since 7d", None)["total"]["still_stuck"] == 0, "a job is still stuck")
    (cause,) = office.json("report --since 7d", None)["causes"]
    expected = {"cause": "partition-time-limit", "jobs": 2, "users": 2, "mended_after_told": 1, "cancelled": 1}
    assert {key: cause[key] for key in expected} == expected
    assert "█" in office.qbot("report --since 7d", None)
    assert "only staff" in office.attempt("report --since 7d").stderr
