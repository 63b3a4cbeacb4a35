"""`qbot watch` and `set failures on`, from a real Slurm to a real mail server."""

import datetime
import re
import time

import pytest

from harness import lab


def mails(office, word, user="ana"):
    return [message.text for message in office.about(word, "email", user)]


def await_polls(cluster, count=3):
    goal = cluster.requests()["REQUEST_JOB_INFO"] + count
    lab.expect(lambda: cluster.requests()["REQUEST_JOB_INFO"] >= goal, "the daemon does not poll")


def test_a_watch_tells_of_the_start_and_the_end_once(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    job, dropped, unwatched = (cheap_cluster.submit("-N1 --begin=now+1hour") for _ in range(3))
    array = cheap_cluster.submit("-a 1-6 --begin=now+1hour", script="exit $((SLURM_ARRAY_TASK_ID == 4))")
    running = cheap_cluster.running("", "ana")
    office.qbot(f"watch {job},{dropped} {array}_2 {running}")
    office.qbot(f"unwatch {dropped}")
    assert office.json("status")["watches"] == [job, array, running]
    assert "someone else's" in office.attempt(f"watch {job}", "ben").stderr
    assert "no job 99999" in office.attempt("watch 99999").stderr

    lab.sh(f"scontrol update JobId={job},{dropped},{unwatched} StartTime=now")
    assert "has started" in office.await_message(job, "email").text
    office.crash()
    lab.sh(f"scontrol update JobId={array} StartTime=now")
    cheap_cluster.let_jobs_finish()
    lab.expect(lambda: not lab.sh("squeue -h"), "the jobs did not end")
    office.start()
    ended = office.await_message(array, "email").text
    assert "The failed task is 4." in ended
    assert job in ended and running in ended
    await_polls(cheap_cluster)
    # The array started and ended while the daemon was down, and the last job already ran.
    assert [len(mails(office, word)) for word in (array, running, dropped, unwatched)] == [1, 1, 0, 0]
    assert office.json("status")["watches"] == []
    assert "already ended" in office.qbot(f"watch {unwatched}")
    office.await_message(unwatched, "email")


def test_a_start_is_not_announced_after_the_end(cheap_cluster, office):
    office.subscribe("ana", ["email"])
    office.subscribe("ben", ["email"])
    now = datetime.datetime.now()
    hours = f"{now - datetime.timedelta(hours=1):%H:%M}-{now + datetime.timedelta(hours=1):%H:%M}"
    office.qbot(f"set quiet_hours {hours}", "ben")
    jobs = {user: cheap_cluster.submit("--begin=now+1hour", user) for user in ("ana", "ben")}
    for user, job in jobs.items():
        office.qbot(f"watch {job}", user)
    office.fault["email"] = "busy"
    lab.sh(f"scontrol update JobId={','.join(jobs.values())} StartTime=now")
    lab.expect(lambda: "has started" in office.qbot("status"), "no word of the start was posted")
    cheap_cluster.let_jobs_finish()
    lab.expect(lambda: "without an error" in office.qbot("status"), "no word of the end was posted")
    office.heal()
    office.qbot("outbox retry all", None)
    office.await_message(jobs["ana"], "email")
    assert not mails(office, jobs["ben"], "ben")
    office.qbot("set quiet_hours off", "ben")
    office.await_message(jobs["ben"], "email", "ben")
    await_polls(cheap_cluster)
    for user, job in jobs.items():
        (text,) = mails(office, job, user)
        assert "finished without an error" in text


def test_failures_are_grouped_and_only_for_those_who_ask(cheap_cluster, office):
    for user in ("ana", "ben"):
        office.subscribe(user, ["email"])
    office.qbot("set failures on")
    office.stop()
    sweep = [cheap_cluster.submit("-J sweep", script="exit 3") for _ in range(5)]
    array = cheap_cluster.submit("-a 1-40 -J tasks", script="exit 1")
    fine, others = cheap_cluster.submit("", script="true"), cheap_cluster.submit("", "ben", "exit 3")
    lab.expect(lambda: not lab.sh("squeue -h"), "the jobs did not end")
    office.start()
    text = " ".join(office.await_message(sweep[0], "email").text.split())
    assert f"4 more of your jobs ended in the same way ({', '.join(sweep[1:])})" in text
    assert re.search(rf"{array}.*40 of its tasks failed.*--array=1-40", text)

    # One more of the sweep is no news yet, but it goes along with a failure that is.
    late = cheap_cluster.ended(3, "-J sweep")
    await_polls(cheap_cluster, 7)
    assert not mails(office, late)
    assert late in office.await_message(cheap_cluster.ended(9, "-J other"), "email").text
    assert [len(mails(office, word)) for word in (array, fine)] == [1, 0]
    assert not mails(office, others, "ben")


@pytest.mark.slurm(MinJobAge=2)
def test_what_slurmctld_forgot_meanwhile_comes_from_slurmdbd(cluster, office):
    office.subscribe("ana", ["email"])
    office.qbot("set failures on")
    watched = cluster.submit("--begin=now+1hour", script="exit 137")
    office.qbot(f"watch {watched}")
    await_polls(cluster)
    office.stop()
    lab.sh(f"scontrol update JobId={watched} StartTime=now")
    failed = cluster.submit("-J other", script="exit 5")
    lab.expect(lambda: lab.sh("sacct -aXn -o State").split() == ["FAILED"] * 2, "the jobs did not fail")
    time.sleep(2)  # a real controller forgets no sooner than MinJobAge, and the daemon relies on that
    cluster.forget_jobs()
    office.start()
    assert "137" in office.await_message(watched, "email").text
    assert "exit code 5" in office.await_message(failed, "email").text
    await_polls(cluster, 6)
    assert [len(mails(office, job)) for job in (watched, failed)] == [1, 1]
