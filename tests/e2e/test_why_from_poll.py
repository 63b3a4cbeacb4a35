"""`qbot why` beside a daemon whose last poll is as old as a test makes it."""

import functools
import itertools
import json
import signal

import pytest

from harness import lab
from harness.office import INI, Office

pytestmark = pytest.mark.xdist_group("why_from_poll")

FRESH_READS = {"REQUEST_JOB_INFO_SINGLE", "REQUEST_NODE_INFO", "REQUEST_PARTITION_INFO", "REQUEST_RESERVATION_INFO"}
WHOLE_QUEUE = "REQUEST_JOB_INFO"
# Slurm seldom changes a reason while its schedulers are idle, so qbot's own checks must notice a change.
IDLE = "defer,batch_sched_delay=3600,sched_interval=3600,bf_interval=3600"
BUSY = "sched_interval=1,batch_sched_delay=0"


def schedule(parameters: str) -> None:
    lab.sh(f"sed -i 's/^SchedulerParameters=.*/SchedulerParameters={parameters}/' $SLURM_CONF && scontrol reconfigure")


@pytest.fixture(scope="module")
def full(host):
    nodes = [*lab.NODES[:4], lab.Node("s1", lab.NODES[0].shape)]
    partitions = [*lab.PARTITIONS[:2], "PartitionName=spare Nodes=s1 MaxTime=10"]
    with lab.Cluster(nodes, partitions, PriorityType="priority/basic") as cluster:
        cluster.account(f"add user {','.join(list(lab.CROWD)[:100])} account=astro")
        cluster.running("-N4 --exclusive -t 2-0")
        schedule(IDLE)
        yield cluster


@pytest.fixture(scope="module")
def daemon(full):
    office = Office(watch={"interval": "1h"}, users={"staff": "cho"}, slack=None, teams=None)
    yield office
    office.close()


def poll(office: Office) -> None:
    office.restart()
    lab.expect(lambda: office.attempt("report", None).returncode == 0, "the daemon has not polled")


def after_poll(office: Office, action):
    """Polls and acts. A job whose reason changes is rightly read afresh, so both are done again after that."""
    while True:
        reasons = lab.sh("squeue -o '%i %r'")
        poll(office)
        result = action()
        if lab.sh("squeue -o '%i %r'") == reasons:
            return result


def why(office: Office, job: str, user: str = "ana", config: object = INI) -> dict:
    return json.loads(office.qbot(f"why {job} --json", user, config))["jobs"][0]


def asked_of_slurm(action) -> dict[str, int]:
    before = lab.Cluster.requests()
    action()
    return {name: n - before.get(name, 0) for name, n in lab.Cluster.requests().items() if n > before.get(name, 0)}


def ahead(entry: dict) -> int:
    return next(finding["facts"]["ahead"] for finding in entry["findings"] if finding["cause"] == "queue")


def make_queue_long() -> None:
    lab.sh(f"cc -o probe {lab.CHECKOUT}/tests/bench/probe.c -lslurm && ./probe submit varied 0 1000 0")


@pytest.fixture
def no_daemon(scratch):
    config = scratch / "alone.ini"
    config.write_text(f"[control]\nsocket = {scratch}/none\n")
    return config


@pytest.fixture
def job(full, daemon):
    full.submit("", "ben")
    waiting = full.submit("-t 60")
    poll(daemon)
    yield waiting
    lab.sh("scancel -t PD")


def test_the_answer_is_the_same_and_slurm_sends_no_queue(daemon, job, no_daemon):
    def ask() -> list[dict[str, int]]:
        calls = [(f"why {job}", "ana"), (f"why {job}", "cho"), ("why", "ana")]
        return [asked_of_slurm(functools.partial(daemon.qbot, *call)) for call in calls]

    by_owner, by_staff, for_all = after_poll(daemon, ask)
    assert by_owner == by_staff == dict.fromkeys(FRESH_READS, 1)
    assert len(for_all) == len(FRESH_READS)
    assert "someone else's" in daemon.attempt(f"why {job}", "ben").stderr

    alone, polled = after_poll(daemon, lambda: (why(daemon, job, config=no_daemon), why(daemon, job)))
    assert polled["as_of"]
    assert alone["as_of"] is None
    assert ahead(alone) == 1
    for member in ("verdict", "summary", "findings", "fixes"):
        assert polled[member] == alone[member]
    assert after_poll(daemon, lambda: lab.until(lambda: "seconds ago" in daemon.qbot(f"why {job}"), 15, 1))


@pytest.mark.parametrize("options", ["-t 3-0", "--hold"])
def test_a_stuck_job_is_answered_from_the_poll(full, daemon, job, no_daemon, options):
    stuck = full.submit(options)
    assert after_poll(daemon, lambda: asked_of_slurm(lambda: why(daemon, stuck))) == dict.fromkeys(FRESH_READS, 1)
    alone, polled = after_poll(daemon, lambda: (why(daemon, stuck, config=no_daemon), why(daemon, stuck)))
    assert (polled["verdict"], polled["findings"], polled["fixes"]) == ("never", alone["findings"], alone["fixes"])
    lab.sh(polled["fixes"][0]["commands"][0], "ana")
    assert why(daemon, stuck)["verdict"] == "waiting"


def test_a_partition_that_is_widened_shows_at_once(full, daemon, job):
    stuck = full.submit("-t 3-0")
    assert after_poll(daemon, lambda: why(daemon, stuck))["as_of"]
    lab.sh("scontrol update PartitionName=batch MaxTime=4-0")
    verdict = why(daemon, stuck)["verdict"]
    lab.sh("scontrol update PartitionName=batch MaxTime=2-0")
    assert verdict == "waiting"


def test_a_limit_is_answered_from_the_poll_while_slurm_names_it(full, daemon, job):
    full.account("modify qos normal set MaxWall=2:00:00")
    try:
        stuck = full.submit("-t 5:00:00")
        assert "MaxWall" in full.field(stuck, "%r")
        assert after_poll(daemon, lambda: asked_of_slurm(lambda: why(daemon, stuck))) == dict.fromkeys(FRESH_READS, 1)
        assert why(daemon, stuck)["verdict"] == "never"
    finally:
        full.account("modify qos normal set MaxWall=-1")
    assert after_poll(daemon, lambda: why(daemon, stuck))["verdict"] == "waiting"


def test_a_chain_is_answered_from_the_poll_once_each_job_is_read(full, daemon, job, no_daemon):
    chain = [full.submit("-t 3-0")]
    for _ in range(2):
        chain.append(full.submit(f"-d afterok:{chain[-1]}"))
    for each in chain:
        asked = after_poll(daemon, functools.partial(asked_of_slurm, functools.partial(why, daemon, each)))
        assert asked == dict.fromkeys(FRESH_READS, 1) | {"REQUEST_JOB_INFO_SINGLE": len(chain)}
        alone, polled = why(daemon, each, config=no_daemon), why(daemon, each)
        for member in ("verdict", "summary", "findings", "fixes", "others"):
            assert polled[member] == alone[member]
    lab.sh(f"scontrol update JobId={chain[0]} TimeLimit=60", "ana")
    assert why(daemon, chain[-1])["verdict"] == "scheduled"


def test_a_job_that_was_freed_from_a_stuck_one_is_not_named_with_it(full, daemon, job):
    stuck = full.submit("-t 3-0")
    child = full.submit(f"-d afterok:{stuck}")
    assert after_poll(daemon, lambda: why(daemon, stuck))["other_jobs"] == 1
    lab.sh(f"scontrol update JobId={child} Dependency=", "ana")
    assert why(daemon, stuck)["other_jobs"] == 0


def test_waiting_on_someone_else_loads_no_queue(full, daemon, job):
    theirs = full.submit("--hold", "ben")
    mine = full.submit(f"-d afterok:{theirs}")
    assert WHOLE_QUEUE not in after_poll(daemon, lambda: asked_of_slurm(lambda: why(daemon, mine)))
    assert [why(daemon, mine)["verdict"], daemon.json("why")["jobs"][0]["verdict"]] == ["never", "never"]
    lab.sh(f"scontrol release {theirs}", "ben")
    assert why(daemon, mine)["verdict"] == "scheduled"
    assert "never" not in {entry["verdict"] for entry in daemon.json("why")["jobs"]}


def test_a_crowd_loads_no_queue(daemon, job):
    crowd = f"seq 130 | xargs -P4 -I% qbot -c {INI} why {job} | grep -c 'is waiting'"
    answers = []
    assert WHOLE_QUEUE not in after_poll(daemon, lambda: asked_of_slurm(lambda: answers.append(lab.sh(crowd, "ana"))))
    assert answers[-1] == "130"


def test_a_change_to_the_job_shows_at_once(full, daemon, job):
    for change, verdict in [("StartTime=now+1day", "scheduled"), ("StartTime=now", "waiting")]:
        lab.sh(f"scontrol update JobId={job} {change}", "ana")
        assert why(daemon, job)["verdict"] == verdict
    lab.sh(f"scontrol hold {job}", "ana")
    poll(daemon)
    assert why(daemon, job)["verdict"] == "never"
    lab.sh(f"scontrol release {job}", "ana")
    assert why(daemon, job)["verdict"] == "waiting"
    new = full.submit("")
    assert ahead(why(daemon, new)) == 2
    assert [entry["job"] for entry in daemon.json("why")["jobs"]] == [job, new]
    lab.sh(f"scancel {job}")
    assert why(daemon, job)["state"] == "CANCELLED"


@pytest.mark.parametrize(("key", "values"), [("Switches", "01"), ("ReqCores", "21")])
def test_a_change_to_the_layout_shows_at_once(full, daemon, job, key, values):
    changed, values = full.submit("-N2 --switches=1 --cores-per-socket=1"), itertools.cycle(values)

    def change() -> list[bool]:
        before = why(daemon, changed)
        lab.sh(f"scontrol update JobId={changed} {key}={next(values)}", "ana")
        return [bool(entry["as_of"]) for entry in (before, why(daemon, changed))]

    assert after_poll(daemon, change) == [True, False]


@pytest.mark.parametrize(
    ("change", "undo"),
    [
        ("update NodeName=c[1-4] State=DRAIN Reason=disks", "update NodeName=c[1-4] State=RESUME"),
        ("update PartitionName=batch State=DOWN", "update PartitionName=batch State=UP"),
        (
            "create Reservation=work Start=now+600 Duration=3-0 Nodes=ALL Users=root Flags=MAINT,IGNORE_JOBS",
            "delete Reservation=work",
        ),
    ],
)
def test_a_change_to_the_cluster_shows_at_once(daemon, job, change, undo):
    lab.sh(f"scontrol {change}")
    verdicts = [why(daemon, job)["verdict"], daemon.json("why")["jobs"][0]["verdict"]]
    lab.sh(f"scontrol {undo}")
    assert verdicts == ["blocked", "blocked"]
    lab.expect(lambda: why(daemon, job)["verdict"] == "waiting", "the nodes did not come back")


def test_the_end_of_a_parent_shows_at_once(full, daemon, job):
    child = full.submit(f"-d afterok:{job}")
    grandchild = full.submit(f"-d afterok:{child}")
    poll(daemon)
    assert why(daemon, grandchild)["verdict"] == "scheduled"
    lab.sh(f"scancel {job}")
    assert why(daemon, grandchild)["verdict"] == "never"
    assert {entry["verdict"] for entry in daemon.json("why")["jobs"]} == {"never"}


def test_a_parent_that_has_run_again_since_the_poll_shows_at_once(full, daemon, job):
    schedule(BUSY)
    try:
        parent = full.submit("-p spare -t 5 --requeue --hold", script='[ -n "$SLURM_RESTART_COUNT" ]')
        child = full.submit(f"-d afterok:{parent}")
        lab.sh(f"scontrol release {parent}")
        lab.expect(lambda: full.field(child, "%r") == "DependencyNeverSatisfied", "the parent did not fail")
        assert after_poll(daemon, lambda: why(daemon, child))["findings"][0]["cause"] == "dependency-failed"
        lab.sh(f"scontrol requeue {parent} && scontrol update JobId={parent} StartTime=now", "ana")
        lab.expect(lambda: full.field(parent, "%T") == "COMPLETED", "the parent did not run again")
        assert why(daemon, child)["findings"][0]["cause"] == "dependency-requeued"
    finally:
        schedule(IDLE)


def test_a_login_node_keeps_its_own_settings_and_templates(full, daemon, scratch):
    waiting = full.submit("-t 5")
    assert "Partition=" in json.dumps(why(daemon, waiting)["fixes"])

    own = scratch / "login.ini"
    own.write_text(f"{INI.read_text()}[site]\nnever_change = partition\n")
    entry = after_poll(daemon, lambda: why(daemon, waiting, config=own))
    assert entry["as_of"]
    assert "Partition=" not in json.dumps(entry["fixes"])

    (scratch / "templates/why").mkdir(parents=True)
    (scratch / "templates/why/headline.mustache").write_text("Ours: {{job}}\n")
    own.write_text(f"{INI.read_text()}[site]\ntemplates = {scratch}/templates\n")
    assert why(daemon, waiting, config=own)["headline"] == f"Ours: {waiting}"
    lab.sh("scancel -t PD")


def test_no_earlier_start_is_promised_without_the_count_of_jobs_ahead(full, daemon, job):
    schedule(BUSY)
    try:
        running = full.running("-p spare -t 5")
    finally:
        schedule(IDLE)
    full.submit("-p spare -t 5 --exclusive", "ben")
    waiting = full.submit("-t 5")
    assert "Partition=" not in json.dumps(why(daemon, waiting)["fixes"])
    daemon.daemon.send_signal(signal.SIGSTOP)
    try:
        assert "Partition=" not in json.dumps(why(daemon, waiting)["fixes"])
    finally:
        daemon.daemon.send_signal(signal.SIGCONT)
        lab.sh(f"scancel -t PD && scancel {running}")


def test_a_new_job_in_a_long_queue_is_ranked_by_the_poll(full, daemon, job):
    make_queue_long()
    full.submit("-w c1", "ben")
    poll(daemon)
    new = [full.submit(options) for options in ("", "-w c2", "-p long")][::-1]
    ranked = []
    assert WHOLE_QUEUE not in asked_of_slurm(lambda: ranked.extend(why(daemon, each) for each in new))
    assert all(entry["as_of"] for entry in ranked)

    # The poll did not see the new jobs, so each is compared with a fresh count that lacks the other two.
    daemon.stop()
    try:
        for each, entry in zip(new, ranked, strict=True):
            others = ",".join(set(new) - {each})
            lab.sh(f"scontrol update JobId={others} StartTime=now+1day")
            assert ahead(entry) == ahead(why(daemon, each)) > 500
            lab.sh(f"scontrol update JobId={others} StartTime=now")
    finally:
        daemon.start()


def test_a_hung_daemon_does_not_pass_its_crowd_to_slurm(full, daemon, job):
    make_queue_long()
    entries = []
    daemon.daemon.send_signal(signal.SIGSTOP)
    try:
        assert WHOLE_QUEUE not in asked_of_slurm(lambda: entries.append(why(daemon, job)))
    finally:
        daemon.daemon.send_signal(signal.SIGCONT)
    assert (entries[0]["verdict"], entries[0]["as_of"]) == ("waiting", None)
