"""What qbot says when its own count and Slurm's behaviour do not agree.

On a real cluster that comes of something that qbot does not model, or of a reason that Slurm has not rewritten. Both
are staged here by a scheduler that does not run: only salloc, which takes its nodes at once, starts a job.
"""

import re
import subprocess

import pytest

from diagnosis.actor import Actor, why
from harness import lab

pytestmark = pytest.mark.xdist_group("uncertainty")
ASLEEP = {
    "SchedulerType": "sched/builtin",
    "SchedulerParameters": "batch_sched_delay=3600,sched_interval=3600,bf_interval=1",
}
FALSE_HOPE = "start soon|by itself|room now|Nothing is wrong"


@pytest.fixture(scope="class")
def asleep(host):
    with lab.Cluster(**ASLEEP) as cluster:
        yield cluster


def prose(answer):
    return " ".join([answer["summary"], *(item["text"] for item in answer["findings"] + answer["fixes"])])


def causes(answer):
    return [finding["cause"] for finding in answer["findings"]]


@pytest.fixture
def refused():
    """Leaves a job of salloc's, which Slurm tries once as it is submitted, in the queue with this reason."""
    clients = []

    def submit(me, options, reason):
        command = ["salloc", "--no-shell", "--quiet", *options.split()]
        clients.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, **lab.identity(me.user)))
        job = lab.expect(lambda: lab.sh(f"squeue -ah -t PD -u {me.user} -o %i"), "salloc queued no job")
        me.await_reason(job, reason)
        return job

    yield submit
    for client in clients:
        lab.sh("scancel -t PD")
        client.kill()
        client.wait()


def after_lifting(refused, me, limits, options, reason):
    """The QOS, and the answer for a job whose reason is left over from the first of two limits.

    Even this scheduler runs now and then, which ends the old reason, so then it tries again."""
    for _ in range(8):
        qos = me.qos(limits[0])
        job = refused(me, f"-q {qos} {options}", reason)
        me.staff(f"modify qos {qos} set {limits[1]}")
        [answer] = why(job, me.user)
        if answer["slurm_reason"] == reason:
            return qos, answer
        me.sh(f"scancel {job}")
    raise AssertionError(f"Slurm never kept the reason {reason}")


class TestSchedulerAsleep:
    def test_room_alone_is_no_promise_of_a_start(self, asleep):
        job = asleep.submit("-p bigmem", "ana")
        lab.expect(lambda: "start soon" not in prose(why(job, "ana")[0]), "it is still to start soon")
        [answer] = why(job, "ana")
        assert "cannot see why" in answer["summary"]
        assert "cannot tell whether it will start" in prose(answer)
        assert not re.search(FALSE_HOPE, prose(answer))

    def test_a_limit_that_slurm_names_is_not_passed_over(self, asleep, refused):
        limits = ("MaxTRESPU=gres/gpu=1", "MaxTRESPU=gres/gpu=3")
        qos, answer = after_lifting(refused, Actor(asleep, "ben"), limits, "-p gpu --gres=gpu:2", "QOSMaxGRESPerUser")
        assert "names a limit" in answer["summary"]
        assert re.search(rf"QOSMaxGRESPerUser.*{qos}.*3 GPUs.*2 GPUs.*cannot tell whether", prose(answer))
        assert not re.search(f"{FALSE_HOPE}|qbot why", prose(answer))

    @pytest.mark.parametrize("now_allowed", [5, -1])
    def test_an_old_reason_is_an_ordinary_wait(self, asleep, refused, now_allowed):
        me = Actor(asleep, "cho")
        lab.sh("squeue -h -t R | grep -q . || salloc --no-shell -N4 --exclusive", "dee")
        limits = ("MaxJobsPU=0", f"MaxJobsPU={now_allowed}")
        _, answer = after_lifting(refused, me, limits, "", "QOSMaxJobsPerUserLimit")
        assert answer["problem"] == "queue:batch"  # which is what `qbot report` counts by
        assert "limit-not-reached" in causes(answer) and "left over" in prose(answer)
        assert "qbot why" not in prose(answer)


@pytest.mark.slurm(SchedulerParameters="defer,batch_sched_delay=3600,sched_interval=3600,bf_interval=5")
def test_a_job_that_slurm_has_yet_to_try_starts_soon(cheap_cluster):
    def caught_before_backfill():
        job = cheap_cluster.submit("", "ana", "true")
        [answer] = why(job, "ana")
        return "it should start soon" in answer["summary"] and job

    job = lab.expect(caught_before_backfill, "no job was said to start soon")
    lab.expect(lambda: cheap_cluster.started(job), "it did not start")
