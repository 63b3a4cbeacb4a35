"""`qbot why` as a command: what it takes, what it prints, and what it costs the controller."""

import datetime
import json
import re
import subprocess
import types

import pytest

from diagnosis.actor import why
from diagnosis.terminal import on_terminal
from harness import lab, scheduler

pytestmark = pytest.mark.xdist_group("why")
COLOUR = re.compile(r"\x1b\[[\d;]*m")
HOSTILE_NAMES = [
    b"\x1b[2J\x1b]0;owned\x07",
    b"two\r\nlines",
    b"bad\xff\xfebytes",
    b"{{job}} %n%s",
    b"$(touch pwned); `touch pwned`",
    "right\u202eleft \x9b31m".encode(),
    b"x" * 1000,
]


@pytest.fixture(scope="module")
def queue(host):
    nodes, partitions = [*lab.NODES, scheduler.CLOCK_NODE], [*lab.PARTITIONS, scheduler.CLOCK_PARTITION]
    with lab.Cluster(nodes, partitions, MinJobAge=3600, **lab.NO_ACCOUNTING) as cluster:
        scheduler.start_clock(cluster)
        yield types.SimpleNamespace(
            cluster=cluster,
            failed=cluster.ended(3),
            running=cluster.running("-p bigmem", "ana"),
            filler=cluster.running("-N4 --exclusive -t 2:00:00 -J secret-thesis"),
            waiting=cluster.submit("-N4"),
            others=cluster.submit("-N4 -J secret-thesis", "ben"),
            too_long=[cluster.submit(f"-t 3-0 -J train{n}") for n in range(30)],
            held=cluster.submit("-H"),
            array=cluster.submit("-a 1-5000 -t 3-0", "cho"),
            pair=cluster.submit("-t 3-0 : -t 10", "cho"),
        )


def test_json_holds_what_is_promised(queue):
    job = queue.too_long[0]
    lab.expect(lambda: queue.cluster.field(job, "%r") == "PartitionTimeLimit", "no scheduler looked at the job")
    document = json.loads(lab.sh(f"qbot why --json {job}", "ana"))
    (entry,) = document["jobs"]
    assert document["version"] == 1
    assert [entry[key] for key in ("job", "name", "tasks", "verdict")] == [job, "train0", 1, "never"]
    assert entry["slurm_reason"] == "PartitionTimeLimit"
    finding = entry["findings"][0]
    assert (finding["cause"], finding["verdict"]) == ("partition-time-limit", "never")
    assert (
        finding["facts"].items() >= {"partition": "batch", "asked_seconds": 259200, "allowed_seconds": 172800}.items()
    )
    assert entry["fixes"][-1]["effect"] == "cancels"


def test_many_ids_are_answered_in_order(queue):
    ids = [queue.held, queue.waiting, *queue.too_long[:3]]
    assert [entry["job"] for entry in why(" ".join(ids), "ana")] == ids


def test_an_array_or_heterogeneous_job_is_one_entry(queue):
    (array,) = why(queue.array, "cho")
    assert (array["tasks"], array["verdict"]) == (5000, "never")
    for spelling in (f"{queue.array}_7", f"'{queue.array}_[1-5000]'", queue.pair, f"{queue.pair}+1"):
        assert [entry["verdict"] for entry in why(spelling, "cho")] == ["never"], spelling


def test_a_job_that_is_not_pending(queue):
    for job, state in [(queue.running, "running"), (queue.failed, "failed")]:
        (entry,) = why(job, "ana")
        assert entry["verdict"] is None
        assert not any(fix["commands"] for fix in entry["fixes"])
        assert state in entry["summary"].lower()


def test_the_estimate_is_slurms(queue):
    expected = lab.expect(lambda: queue.cluster.field(queue.waiting, "%S").replace("N/A", ""), "no estimate")
    estimate = lab.until(lambda: why(queue.waiting, "ana")[0]["estimated_start"], 30)
    gap = datetime.datetime.fromisoformat(estimate) - datetime.datetime.fromisoformat(expected).astimezone()
    assert abs(gap.total_seconds()) <= 120


def test_all_my_jobs_are_grouped_by_cause(queue):
    text = lab.sh("qbot why", "ana")
    assert re.search(r"\b(30|29 more)\b", text)
    assert text.count("Partition=long") <= 2
    assert len(text.splitlines()) < 60
    assert all(job in text for job in (queue.too_long[0], queue.held, queue.waiting))


def test_others_are_never_named(queue):
    text = lab.sh(f"qbot why; qbot why --json; qbot why {queue.waiting}", "ana")
    assert not re.search(rf"secret-thesis|\b(ben|cho|61002|{queue.filler}|{queue.others}|{queue.array})\b", text)


def test_no_jobs(queue):
    assert re.search(r"\b(no|none)\b", lab.sh("qbot why", "u0001"), re.I)
    assert why("", "u0001") == []


@pytest.mark.parametrize("columns", [50, 80, 132])
def test_it_fits_the_window(queue, columns):
    status, shown = on_terminal("qbot why", columns=columns)
    # A command that was broken over lines could not be pasted.
    prose = [line for line in COLOUR.sub("", shown).splitlines() if not re.match(r"\s*(scontrol|scancel) ", line)]
    assert status == 0
    assert columns / 2 < max(map(len, prose)) <= columns


def test_colour_only_on_a_terminal(queue):
    command = f"qbot why {queue.held}"
    assert COLOUR.search(on_terminal(command)[1])
    for plain in (f"NO_COLOR=1 {command}", f"{command} | cat", f"{command} --json"):
        assert "\x1b" not in on_terminal(plain)[1], plain


@pytest.mark.parametrize(
    "word", ["999999", "0", "4701x", "4701_", "47_1_2", "4701+", "99999999999999999999", "Priorty"]
)
def test_a_bad_id_gets_a_clear_error(queue, word):
    done = lab.attempt(f"qbot why {word}", "ana")
    assert done.returncode in (1, 2)
    assert word in done.stderr
    assert done.stdout == ""


def test_a_job_name_stays_text(queue):
    for name in HOSTILE_NAMES:
        command = ["sbatch", "--parsable", "-t", "3-0", "-J", name, "--wrap", "true"]
        job = subprocess.run(command, check=True, capture_output=True, text=True, **lab.identity("dee")).stdout.strip()
        status, shown = on_terminal(f"NO_COLOR=1 qbot why {job}", "dee")
        assert status == 0
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", shown), name
        assert name != HOSTILE_NAMES[3] or name.decode() in " ".join(shown.split())
        for command in why(job, "dee")[0]["fixes"][-1]["commands"]:
            lab.sh(command, "dee")
    assert not (lab.ROOT / "pwned").exists()


def rpcs_of(queue, command):
    before = queue.cluster.requests()
    lab.sh(command, "ana")
    return {
        name: count - before.get(name, 0)
        for name, count in queue.cluster.requests().items()
        if count != before.get(name)
    }


def test_a_stuck_job_does_not_cost_the_whole_queue(queue):
    for job in (queue.too_long[0], queue.held, queue.running):
        rpcs = rpcs_of(queue, f"qbot why {job}")
        assert "REQUEST_JOB_INFO" not in rpcs
        assert sum(rpcs.values()) <= 8, rpcs


def test_many_jobs_cost_no_more_than_a_few(queue):
    for command in ("qbot why", f"qbot why {queue.waiting}", f"qbot why {' '.join(queue.too_long)}"):
        rpcs = rpcs_of(queue, command)
        assert sum(rpcs.values()) <= 10, rpcs
        assert all(re.search("INFO|PRIORITY_FACTORS", name) for name in rpcs), "it only reads"


@pytest.mark.parametrize(
    ("reason", "says"),
    [
        ("QOSMaxGRESPerUser", "GPU"),
        ("dependencyneversatisfied", "never start"),
        ("'(ReqNodeNotAvail, Reserved for maintenance)'", "maintenance"),
    ],
)
def test_a_reason_needs_no_cluster(host, reason, says):
    assert says in " ".join(lab.sh(f"SLURM_CONF=/nonexistent qbot why {reason}", "ana", timeout=30).split())


def test_a_missing_slurm_conf_is_named_at_once(host):
    done = lab.attempt("SLURM_CONF=/nonexistent qbot why 4701", "ana", timeout=30)
    assert done.returncode in (1, 78)
    assert "/nonexistent" in done.stderr
