"""Nodes that are powered up on demand or are cleaning up, and jobs that are preempted or put back."""

import pytest

from diagnosis.actor import why
from diagnosis.judge import UPDATE
from harness import lab

SMALL = "CPUs=4 RealMemory=8000"
POWER_SAVING = {"SuspendProgram": "/bin/true", "ResumeProgram": "/bin/true", "SuspendTime": 600}


def small_cluster(names, partitions, cloud=(), accounting=False, **settings):
    nodes = [*(lab.Node(name, SMALL) for name in names), *(lab.Node(name, f"{SMALL} State=CLOUD") for name in cloud)]
    lines = ["PartitionName=DEFAULT DefaultTime=60", *(f"PartitionName={line}" for line in partitions)]
    return lab.Cluster(nodes, lines, **({} if accounting else lab.NO_ACCOUNTING) | settings)


def answer(job):
    """The answer, with its findings by cause and all of its commands in one string."""
    entry = why(job, "ana")[0]
    commands = " ".join(command for fix in entry["fixes"] for command in fix["commands"])
    return entry | {"by_cause": {item["cause"]: item for item in entry["findings"]}, "commands": commands}


def await_requeue(cluster, job, restarts):
    def put_back():
        return all(word in lab.sh(f"scontrol show job {job}") for word in ("=BeginTime", f"Restarts={restarts}"))

    lab.expect(lambda: put_back() and cluster.field(job, "%T") == "PENDING", "the job was not put back")


@pytest.mark.parametrize("shown", [False, True])
def test_cloud_nodes_fail_to_start(host, shown):
    if not shown and lab.slurm_release() >= (23, 2):
        pytest.skip("this Slurm always shows cloud nodes")
    settings = POWER_SAVING | {"ResumeTimeout": 1, "SlurmctldParameters": "power_save_interval=1"}
    if shown and lab.slurm_release() < (23, 2):
        settings["PrivateData"] = "cloud"
    with small_cluster([], ["cloud Nodes=x[1-3] Default=YES"], ["x1", "x2", "x3"], **settings) as cluster:
        assert answer(cluster.submit("--begin=now+1hour"))["verdict"] == "scheduled"
        job = cluster.submit()
        for restarts, cause in enumerate(["requeued", "requeued", "requeue-loop"], 1):
            await_requeue(cluster, job, restarts)
            entry = answer(job)
            if shown and restarts == 3:
                break
            assert (entry["verdict"], entry["findings"][0]["cause"]) == ("waiting", cause)
            assert "powered up on demand" in entry["findings"][0]["text"]
            lab.sh(f"{UPDATE}{job} StartTime=now")
        lab.sh(f"{UPDATE}{job} StartTime=now")
        lab.expect(lambda: answer(job)["verdict"] == "blocked", "all of its nodes have failed")
        assert "powered up on demand" in answer(job)["findings"][0]["text"]


def test_nodes_are_cleaning_up_or_kept_for_a_label(host):
    epilog = '#!/bin/sh\n[ "$SLURMD_NODENAME" != c1 ] || exec sleep 600\n'
    settings = {"Epilog": "{run}/epilog", "MCSPlugin": "mcs/user", "MCSParameters": "enforced,select"}
    partitions = ["first Nodes=c1", "second Nodes=c2"]
    with small_cluster(["c1", "c2"], partitions, files={"epilog": epilog}, **settings) as cluster:
        cluster.running("-p second")
        lab.sh(f"scancel {cluster.running('-p first')}")
        lab.expect(lambda: lab.sh("sinfo -h -o %T -n c1 -p first") == "completing", "the epilog did not hang")
        cleaning, labelled = answer(cluster.submit("-p first")), answer(cluster.submit("-p second"))
        assert "still cleaning up" in cleaning["summary"]
        assert cleaning["by_cause"]["nodes-completing"]["facts"]["nodes"] == "c1"
        assert labelled["by_cause"]["nodes-not-shared"]["facts"]["by_label"]
        assert "ben" not in str(labelled)
        assert cleaning["commands"] == labelled["commands"] == ""
        assert lab.sh("squeue -h -t R -u ana") == ""


def test_preemption_by_partition(host):
    partitions = [
        "top Nodes=c[1-3] PriorityTier=2 Hidden=YES PreemptMode=CANCEL",
        "spare Nodes=c[1-2] PriorityTier=1",
        "safe Nodes=c3 PriorityTier=1 PreemptMode=OFF",
    ]
    with small_cluster(
        ["c1", "c2", "c3"], partitions, PreemptType="preempt/partition_prio", PreemptMode="REQUEUE"
    ) as cluster:
        pushed = cluster.running("-p spare -w c1 --exclusive", "ana")
        cluster.running("-p top -w c1 --exclusive")
        await_requeue(cluster, pushed, 1)
        assert answer(pushed)["verdict"] == "waiting"
        assert "preempted" in answer(pushed)["by_cause"]["requeued"]["text"]

        cluster.running("-p safe --exclusive")
        high, safe = cluster.submit("-p top -N2 -w c1,c3"), cluster.submit("-p safe")
        low = answer(cluster.submit("-p spare -N2"))
        assert "put back in the queue to make room for jobs in top" in low["by_cause"]["preemption"]["text"]
        assert low["by_cause"]["priority-tier"]["facts"]["higher"] == "top"
        assert answer(high)["by_cause"]["preemption"]["facts"].keys() >= {"preempts"}
        assert "preempted_by" not in answer(high)["by_cause"]["preemption"]["facts"]
        assert "preemption" not in answer(safe)["by_cause"]
        assert "spare" not in answer(safe)["commands"]


def test_preemption_by_qos(host):
    partitions = ["batch Nodes=c1 Default=YES PreemptMode=CANCEL"]
    with small_cluster(
        ["c1"], partitions, accounting=True, PreemptType="preempt/qos", PreemptMode="REQUEUE"
    ) as cluster:
        cluster.qos("spare", "PreemptMode=cancel")
        cluster.qos("urgent", "Preempt=spare")
        cluster.running("--exclusive")
        facts = answer(cluster.submit("-q spare"))["by_cause"]["preemption"]["facts"]
        assert (facts["preempted_by"], facts["cancelled"]) == ("urgent", True)
        assert answer(cluster.submit("-q urgent"))["by_cause"]["preemption"]["facts"]["preempts"] == "spare"
        assert "preemption" not in answer(cluster.submit())["by_cause"]


@pytest.mark.skipif("lab.slurm_release() >= (23, 2)", reason="later releases keep such a job out of reservations")
def test_a_job_that_reserves_nothing_may_run_into_a_reservation(host):
    with lab.Cluster(PreemptType="preempt/qos", PreemptMode="CANCEL") as cluster:
        cluster.qos("filler", "Flags=NoReserve")
        lab.sh("scontrol create reservation Users=root Nodes=ALL StartTime=now+1hour Duration=60 Flags=DAILY")
        job = cluster.submit("-H -q filler -t 1-0")
        assert "reservation-gap" not in [finding["cause"] for finding in why(job, "ana")[0]["findings"]]
        lab.sh(f"scontrol release {job}")
        lab.expect(lambda: cluster.started(job), "the job did not start")
