"""`qbot why` on a job that has ended, from slurmctld and then from slurmdbd."""

import json
import re
import types

import pytest

from harness import lab

pytestmark = pytest.mark.xdist_group("results")

MEASURED = {"JobAcctGatherType": "jobacct_gather/linux", "JobAcctGatherParams": "OverMemoryKill"}
GREEDY = "python3 -c 'import time; x = bytearray(200 << 20); time.sleep(60)'"

# The job, the cause of its first finding, and patterns that the answer must hold.
ENDINGS = [
    ("completed", "completed", ["exit code 0"]),
    ("failed", "exit-code", [r"exit code 3\b", "log"]),
    ("not_found", "exit-code", ["127", "not found", "module"]),
    ("not_executable", "exit-code", ["126", "chmod"]),
    ("killed", "exit-code", ["137", "SIGKILL", "memory"]),
    ("crashed_inside", "exit-code", ["139", "segmentation fault"]),
    ("crashed", "signal", ["SIGSEGV", "segmentation fault"]),
    ("no_log", "log-not-opened", ["mkdir", "never ran"]),
    ("greedy", "out-of-memory", ["20 MB", r"--mem=\d+M"]),
    ("timed_out", "out-of-time", ["time"]),
    ("cancelled", "cancelled", ["by you", "before it started"]),
    ("stopped", "cancelled", ["administrator"]),
    ("lost", "node-failure", ["m1", "not of your script"]),
    ("array", "array-tasks", ["3 of its tasks failed", "--array=2-3,5", r"_2\b"]),
    ("pair", "exit-code", [r"exit code 4\b"]),
]


def why(job, user="ana"):
    (entry,) = json.loads(lab.sh(f"qbot why --json {job}", user))["jobs"]
    return entry


def prose(entry):
    return " ".join([entry["summary"], *(item["text"] for item in entry["findings"] + entry["fixes"])])


def stage(cluster):
    jobs = {
        "completed": cluster.submit("", script="true"),
        "failed": cluster.submit("", script="exit 3"),
        "not_found": cluster.submit("", script="no-such-program"),
        "not_executable": cluster.submit("", script="/etc/passwd"),
        "killed": cluster.submit("", script="sh -c 'kill -KILL $$'; exit $?"),
        "crashed_inside": cluster.submit("", script="sh -c 'kill -SEGV $$'; exit $?"),
        "crashed": cluster.submit("", script="kill -SEGV $$"),
        "no_log": cluster.submit("-o /no/such/folder/%j.log", script="true"),
        "greedy": cluster.submit("--mem=20", script=GREEDY),
        "array": cluster.submit("-a 1-6", script="case $SLURM_ARRAY_TASK_ID in 2|3|5) exit 1; esac"),
        "pair": cluster.submit("-n1 : -n1", script="exit 4"),
        "cancelled": cluster.submit("-H"),
        "stopped": cluster.running("", "ana"),
        "timed_out": cluster.running("", "ana"),
        "lost": cluster.running("-p bigmem --no-requeue", "ana"),
    }
    lab.sh(f"scancel {jobs['cancelled']}", "ana")
    lab.sh(f"scancel {jobs['stopped']} && scontrol update NodeName=m1 State=DOWN Reason=fan")
    lab.sh(f"scontrol update JobId={jobs['timed_out']} TimeLimit=0:01 EndTime=now+1")
    lab.expect(lambda: not lab.sh("squeue -h"), "the jobs did not end", 120)
    ids = ",".join(jobs.values())
    lab.expect(lambda: "Unknown" not in lab.sh(f"sacct -n -o End -j {ids}"), "slurmdbd did not hear of the ends")
    return jobs


@pytest.fixture(scope="module")
def ended(host):
    with lab.Cluster(JobAcctGatherFrequency=1, **MEASURED) as cluster:
        jobs = stage(cluster)
        listed = {name: why(job) for name, job in jobs.items()}
        cluster.forget_jobs()
        assert not lab.sh("squeue -h -t all")
        yield types.SimpleNamespace(cluster=cluster, jobs=jobs, listed=listed)


@pytest.mark.parametrize(("name", "cause", "patterns"), ENDINGS, ids=[row[0] for row in ENDINGS])
def test_the_end_is_put_into_words_before_and_after_slurmctld_forgets(ended, name, cause, patterns):
    for entry in (ended.listed[name], why(ended.jobs[name])):
        assert (entry["verdict"], entry["findings"][0]["cause"]) == (None, cause)
        assert (entry["forecast"], entry["forecast_text"], entry["other_jobs"]) == (None, "", 0)
        for pattern in patterns:
            assert re.search(pattern, prose(entry)), prose(entry)
        assert not re.search(r"\{\{|  | [.,]", prose(entry))


def test_the_log_that_could_not_be_opened_is_named(ended):
    assert f"/no/such/folder/{ended.jobs['no_log']}.log" in prose(ended.listed["no_log"])


def test_memory_used_is_what_sacct_shows(ended):
    job = ended.jobs["greedy"]
    peak = int(lab.sh(f"sacct -nP --noconvert -o MaxRSS -j {job}.batch"))
    facts = why(job)["findings"][-1]["facts"]
    assert (facts["memory_used_count"], facts["memory_asked_count"]) == (-(-peak // 2**20), 20)


def test_one_task_of_an_array_is_explained_alone(ended):
    array = ended.jobs["array"]
    assert [why(f"{array}_{task}")["state"] for task in (1, 2)] == ["COMPLETED", "FAILED"]


def test_the_past_of_others_stays_private(ended):
    done = lab.attempt(f"qbot why {ended.jobs['failed']}", "ben")
    assert (done.returncode, done.stdout) == (1, "")
    assert "someone else's" in done.stderr
    assert why(ended.jobs["failed"], None)["state"] == "FAILED"


def test_a_job_that_never_was(ended):
    done = lab.attempt("qbot why 99999", "ana")
    assert done.returncode == 1
    assert "no job 99999" in done.stderr


def test_accounting_that_is_down_is_named(ended):
    ended.cluster.stop("slurmdbd")
    done = lab.attempt(f"qbot why {ended.jobs['failed']}", "ana")
    ended.cluster.start("slurmdbd")
    assert done.returncode == 1
    assert "accounting database does not answer" in done.stderr
