"""Jobs that differ or keep changing, on a real cluster. The rules are tried in full in tests/unit/."""

import re

import pytest

from harness import lab


def words(text):
    return " ".join(text.split())


def verdict_at_last_poll(office):
    return next((row["verdict"] for row in office.json("report", None)["verdicts"] if row["jobs"]), None)


@pytest.mark.office(watch={"pending_after": "6s", "burst": 2})
def test_a_node_that_flaps_neither_silences_a_job_nor_uses_up_the_burst(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    cheap_cluster.running("-w c1 --exclusive")
    job = cheap_cluster.submit("-w c1")
    for _ in range(5):
        for state, verdict in (("DRAIN Reason=fan", "blocked"), ("RESUME", "waiting")):
            lab.sh(f"scontrol update NodeName=c1 State={state}")
            lab.expect(lambda seen=verdict: verdict_at_last_poll(office) == seen, f"the job is not {verdict}")
    assert len(office.about(f"Job {job} ", "email")) == 1

    office.await_message(f"Job {cheap_cluster.submit('-t 3-0')} ", "email")


@pytest.mark.slurm(AuthInfo="cred_expire=5")
@pytest.mark.office(watch={"pending_after": "12s"})
def test_the_owner_hears_of_a_job_that_is_requeued_sooner_than_its_threshold(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    job = cheap_cluster.submit(script="scontrol requeue $SLURM_JOB_ID; sleep 60")

    text = office.await_message(f"Job {job} ", "email").text
    assert "as planned" not in text


def test_a_message_and_a_mute_are_true_of_each_job(cheap_cluster, make_office):
    office = make_office(watch={"never_after": "0s", "remind_after": "2s"})
    train, copy, plot = (cheap_cluster.submit(options) for options in ("-t 3-0", "-t 3-0", "-t 20-0 -J plot"))
    lab.expect(lambda: office.json("report", None)["total"]["jobs"] == 3, "no poll saw the jobs")
    assert "also covers 2 other jobs" in office.qbot(f"mute {train} --all")
    assert f"qbot unmute {train}" in office.qbot(f"unmute {plot}")
    assert f"{train} and the jobs with its problem" in office.qbot("status")
    office.qbot(f"unmute {train}")

    office.subscribe("ana", ["email"])
    text = words(office.await_message(f"Job {train} ", "email").text)
    assert f"asks for the same, and is stuck for the same reason ({copy})" in text
    assert f'- Job {plot} "plot" will never start' in text

    assert "You will still hear about 2 other jobs" in office.qbot(f"mute {train}")
    assert train not in office.await_message(f"Job {copy} ", "email").text


def test_a_fix_harms_no_job_more_than_it_says(cheap_cluster):
    """The partition long takes 3 days, but 20 days would have to be cut."""
    train, plot = (cheap_cluster.submit(options) for options in ("-t 3-0", "-t 20-0"))
    first_fix = re.split(r"\n +2\. ", lab.sh("qbot why", "ana").split(" 1. ")[1])[0]
    assert f"JobId={train} Partition=long" in first_fix
    assert f"JobId={plot}" not in first_fix


@pytest.mark.office(trial={"to": "cho@example.edu"}, watch={"burst": 1})
def test_what_a_trial_told_staff_is_told_to_its_owner_afterwards(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    job = cheap_cluster.submit("-t 3-0")
    office.await_message(f"Job {job} ", "email", "cho")
    office.restart()
    assert not office.about("", "email")

    office.reload(trial=None)
    assert "Reminder" not in office.await_message(f"Job {job} ", "email").text
