"""Holds, and jobs that wait because they asked to."""

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab


def build_scrontab(cluster):
    lab.sh(f"cc -o {cluster.run}/scrontab '{lab.CHECKOUT}/tests/harness/scrontab.c' -lslurm")


held = Scene(before=build_scrontab, ScronParameters="enable", RequeueExitHold=42, **lab.NO_ACCOUNTING)


@held
def test_held_by_owner(me):
    job = me.submit("-H")
    return Stuck(job, "never", says=("staff",), unblock=f"scontrol release {job}", first_fix="release")


@held
def test_held_by_staff(me):
    job = me.submit("-H")
    lab.sh(f"scontrol hold {job}")
    return Stuck(job, "never", says=("admin|staff|support",), never_says=("JobId=",))


@held
def test_held_by_staff_for_the_owner_to_release(me):
    job = me.submit("-H")
    lab.sh(f"scontrol uhold {job}")
    return Stuck(job, "never", unblock=f"scontrol release {job}")


@held
def test_held_and_too_long(me):
    job = me.submit("-H -t 3-0")
    return Stuck(job, "never", says=("batch",), unblock=f"{UPDATE}{job} Partition=long && scontrol release {job}")


@held
def test_held_by_staff_and_too_long(me):
    job = me.submit("-H -t 3-0")
    lab.sh(f"scontrol hold {job}")
    return Stuck(job, "never", says=("batch", "admin|staff|support"))


@held
def test_held_array(me):
    job = me.submit("-H -a 1-3")
    return Stuck(job, "never", unblock=f"scontrol release {job}")


@held
def test_held_heterogeneous_job(me):
    job = me.submit("-H -n1 : -n1")
    return Stuck(job, "never", unblock=f"scontrol release {job}")


@held
def test_held_behind_a_live_dependency(me):
    job = me.submit(f"-H -d afterok:{me.running()}")
    return Stuck(job, "never", unblock=f"scontrol release {job}", keeps_waiting=True)


@held
def test_begins_later(me):
    return Stuck(me.submit("--begin now+3hours"), "scheduled", says=(r"\d:\d\d",), starts=False)


@held
def test_begins_later_and_too_long(me):
    return Stuck(me.submit("--begin now+3hours -t 3-0"), "never", says=("batch",), deferred=True)


@held
def test_array_throttled(me):
    job = me.cluster.submit("-a 1-4%2", me.user)
    me.await_reason(job, "JobArrayTaskLimit")
    return Stuck(job, "scheduled", says=(r"\b2\b",))


def scrontab(me, minutes):
    me.sh(f"{me.cluster.run}/scrontab {minutes}")
    return me.sh("squeue -h --me -o %i")


@held
def test_scrontab_waits_for_its_time(me):
    return Stuck(scrontab(me, 10), "scheduled", says=("scrontab",), starts=False)


@held
def test_scrontab_too_long(me):
    """Slurm refuses every update of such a job."""
    return Stuck(scrontab(me, 4320), "never", says=("scrontab -e",), never_says=("scontrol update",))


@held
def test_requeued_and_held(me):
    job = me.running("--requeue")
    me.sh(f"scontrol requeuehold {job}")
    lab.expect(lambda: me.cluster.field(job, "%T") in ("PENDING", "REQUEUE_HOLD"), "the job was not requeued")
    return Stuck(job, "never", says=("requeue|back in",), unblock=f"scontrol release {job}", deferred=True)


@held
def test_held_for_its_exit_code(me):
    job = me.cluster.submit("--requeue", me.user, '[ -n "$SLURM_RESTART_COUNT" ] || exit 42')
    lab.expect(lambda: me.cluster.field(job, "%T") == "SPECIAL_EXIT", "the job was not held")
    return Stuck(job, "never", unblock=f"scontrol release {job}", deferred=True)


@held
def test_what_libslurm_forgets_to_free(me):
    """Under a leak checker, qbot fails if it loses any of these strings."""
    job = me.submit("-H --prefer=intel")
    lab.sh(f"scontrol update JobId={job} AdminComment=seen")
    lab.sh("scontrol update NodeName=c1 Comment=new Extra=fan")
    return Stuck(job, "never", unblock=f"scontrol release {job}")


@Scene(MinJobAge=10, twins=2, **lab.NO_ACCOUNTING)
def test_slurm_takes_over_a_hold_once_the_dependency_has_failed(me):
    """It does so when it next looks for old jobs to forget, which MinJobAge brings forward."""
    job = me.submit(f"-H -d afterok:{me.ended(1)}")
    me.await_reason(job, "JobHeldAdmin")
    return Stuck(job, "never", says=("took over your hold",), never_says=("scontrol release",))
