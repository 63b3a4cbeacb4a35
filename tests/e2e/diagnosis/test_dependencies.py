"""Dependencies of every type, followed to their root."""

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab

dead = Scene(**lab.NO_ACCOUNTING)
alive = Scene(twins=2, **lab.NO_ACCOUNTING)


@dead
def test_dependency_failed(me):
    parent = me.ended(3)
    job = me.submit(f"-d afterok:{parent}")
    return Stuck(job, "never", says=(parent, r"\b3\b", "scancel"), unblock=f"{UPDATE}{job} Dependency=")


@dead
def test_both_of_two_alternatives_failed(me):
    first, second = me.ended(3), me.ended(4)
    job = me.submit(f"-d 'afterok:{first}?afterok:{second}'")
    return Stuck(job, "never", says=(f"waits for jobs {first}, {second}", "any one"), never_says=("start only if",))


@dead
def test_both_of_two_parents_failed(me):
    first, second = me.ended(3), me.ended(4)
    return Stuck(me.submit(f"-d afterok:{first}:{second}"), "never", says=(first, second), never_says=("any one",))


@dead
def test_dependency_failed_two_links_up(me):
    root = me.ended(3)
    return Stuck(me.submit(f"-d afterok:{me.submit(f'-d afterok:{root}')}"), "never", says=(root,))


@dead
def test_dead_jobs_behind_it_are_counted(me):
    job = me.submit(f"-d afterok:{me.ended(1)}")
    children = [me.submit(f"-d afterok:{job}") for _ in range(5)]
    grandchild = me.submit(f"-d afterok:{children[0]}")
    return Stuck(job, "never", says=(r"\b(6|7)\b",), behind=(*children, grandchild))


@dead
def test_parent_was_cancelled(me):
    parent = me.submit("-H")
    job = me.submit(f"-d afterok:{parent}")
    me.sh(f"scancel {parent}")
    return Stuck(job, "never", says=(parent, "cancelled"), unblock=f"{UPDATE}{job} Dependency=")


@dead
def test_waits_for_a_failure_that_did_not_come(me):
    parent = me.ended(0)
    job = me.submit(f"-d afternotok:{parent}")
    return Stuck(job, "never", says=(parent,), unblock=f"{UPDATE}{job} Dependency=")


@dead
def test_parent_can_never_run(me):
    root = me.submit("-t 3-0")
    job = me.submit(f"-d afterany:{me.submit(f'-d afterok:{root}')}")
    return Stuck(job, "never", says=(root, "batch"), unblock=f"{UPDATE}{root} Partition=long", first_fix=root)


@dead
def test_parent_is_held(me):
    parent = me.submit("-H")
    job = me.submit(f"-d afterok:{parent}")
    return Stuck(job, "never", says=(parent,), unblock=f"scontrol release {parent}", first_fix=f"release {parent}")


@dead
def test_parent_is_someone_elses_and_stuck(me):
    parent = me.stranger.submit("-t 3-0 -J secret-thesis")
    job = me.submit(f"-d afterok:{parent}")
    return Stuck(job, "never", never_says=("secret-thesis", f"(JobId=|scancel ){parent}"))


@dead
def test_parent_is_blocked(me):
    parent = me.submit(f"-p {me.partition('State=DOWN')}")
    return Stuck(me.submit(f"-d afterok:{parent}"), "blocked", says=(parent,))


@dead
def test_one_of_two_failed(me):
    failed = me.ended(2)
    job = me.submit(f"-d afterok:{failed}:{(alive := me.running())}")
    unblock = f"{UPDATE}{job} Dependency=afterok:{alive}"
    return Stuck(job, "never", says=(failed,), unblock=unblock, keeps_waiting=True)


@dead
def test_every_alternative_failed(me):
    first, second = me.ended(1), me.ended(2)
    job = me.submit(f"-d 'afterok:{first}?afterok:{second}'")
    return Stuck(job, "never", says=(f"{first}|{second}",), unblock=f"{UPDATE}{job} Dependency=")


@dead
def test_failed_dependency_and_too_long(me):
    job = me.submit(f"-t 3-0 -d afterok:{me.ended(1)}")
    return Stuck(job, "never", says=("batch",), unblock=f"{UPDATE}{job} Dependency= Partition=long")


@dead
def test_too_long_behind_a_live_dependency(me):
    job = me.submit(f"-t 3-0 -d afterok:{me.running()}")
    return Stuck(job, "never", says=("batch",), unblock=f"{UPDATE}{job} Partition=long", keeps_waiting=True)


@dead
def test_singleton_behind_a_held_namesake(me):
    first = me.submit("-J nightly -H")
    return Stuck(me.submit("-J nightly -d singleton"), "never", says=(first,), unblock=f"scontrol release {first}")


def array_whose_second_task_failed(me):
    array = me.cluster.submit("-a 1-2", me.user, "[ $SLURM_ARRAY_TASK_ID = 1 ]")
    lab.expect(lambda: set(me.cluster.field(array, "%T").split()) == {"COMPLETED", "FAILED"}, "the array runs on")
    return array


@dead
def test_one_task_of_the_parent_array_failed(me):
    array = array_whose_second_task_failed(me)
    job = me.submit(f"-d afterok:{array}")
    return Stuck(job, "never", says=(array,), unblock=f"{UPDATE}{job} Dependency=")


@dead
def test_corresponding_task_failed(me):
    array = array_whose_second_task_failed(me)
    job = me.submit(f"-a 2 -d aftercorr:{array}")
    return Stuck(job, "never", says=(array,), unblock=f"{UPDATE}{job} Dependency=")


@alive
def test_dependency_alive(me):
    parent = me.running()
    return Stuck(me.submit(f"-d afterok:{parent}"), "scheduled", says=(parent,), never_says=("scancel",))


@alive
def test_one_alternative_is_alive(me):
    parent = me.running()
    return Stuck(me.submit(f"-d 'afterok:{me.ended(1)}?afterok:{parent}'"), "scheduled", says=(parent,))


@alive
def test_one_alternative_is_stuck_and_one_alive(me):
    return Stuck(me.submit(f"-d 'afterok:{me.submit('-t 3-0')}?afterok:{me.running()}'"), "scheduled")


@alive
def test_singleton_behind_a_running_namesake(me):
    me.stranger.submit("-J nightly -H")
    first = me.running("-J nightly")
    return Stuck(me.submit("-J nightly -d singleton"), "scheduled", says=(f"{first}|nightly",))


@alive
def test_corresponding_tasks_alive(me):
    array = me.running("-a 1-2")
    return Stuck(me.submit(f"-a 1-2 -d aftercorr:{array}"), "scheduled", says=(array,))


@alive
def test_some_minutes_after_a_start(me):
    parent = me.running()
    return Stuck(me.submit(f"-d after:{parent}+90"), "scheduled", says=(parent,), starts=False)


@Scene(MinJobAge=2, **lab.NO_ACCOUNTING)
def test_failed_parent_is_forgotten(me):
    parent = me.submit("-H")
    job = me.submit(f"-d afterok:{parent}")
    me.sh(f"scancel {parent}")
    me.await_reason(job, "DependencyNeverSatisfied")
    lab.expect(lambda: not me.cluster.field(parent, "%T"), "the parent was not purged", 120)
    return Stuck(job, "never", says=(parent,))
