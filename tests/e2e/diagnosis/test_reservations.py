"""Reservations and maintenance."""

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab


def reserve(name, terms):
    lab.sh(f"scontrol create reservation ReservationName={name} {terms}")
    return name


def plan_maintenance(_cluster):
    reserve("firmware", "StartTime=now+5hours Duration=120 Flags=MAINT Nodes=ALL Users=root")


def begin_maintenance(_cluster):
    reserve("firmware", "StartTime=now Duration=120 Flags=MAINT,IGNORE_JOBS Nodes=ALL Users=root")


def reserve_some_nodes(_cluster):
    reserve("firmware", "StartTime=now+5hours Duration=120 Flags=MAINT Nodes=c[1-2] Users=root")
    reserve("backup", "StartTime=now+3hours Duration=60 Flags=DAILY Nodes=m1 Users=root")
    reserve("urgent", "StartTime=now+2hours Duration=60 Flags=TIME_FLOAT Nodes=g1 Users=root")
    reserve("course", "StartTime=now Duration=2-0 Nodes=g2 Users=root")


ahead = Scene(before=plan_maintenance, **lab.NO_ACCOUNTING)
partial = Scene(before=reserve_some_nodes)


@ahead
def test_runs_into_maintenance(me):
    job = me.submit("-t 8:00:00")
    return Stuck(job, "blocked", says=("maintenance", "firmware"), sooner=f"{UPDATE}{job} TimeLimit=4:30:00")


@ahead
def test_a_deadline_keeps_it_from_being_shortened(me):
    job = me.submit("-t 8:00:00 --time-min=60 --deadline=now+3days")
    sooner = f"{UPDATE}{job} TimeLimit=4:30:00"
    return Stuck(job, "blocked", says=("8 hours", "Wait"), never_says=("not likely",), sooner=sooner)


@ahead
def test_too_long_whatever_the_maintenance(me):
    return Stuck(me.submit("-t 3-0"), "never", says=("batch",))


@ahead
def test_ends_before_the_maintenance(me):
    me.stranger.running("-p bigmem -t 60 -c 4")
    return Stuck(me.submit("-p bigmem --exclusive -t 60"), "waiting", never_says=("maintenance",))


@Scene(before=begin_maintenance, twins=2, **lab.NO_ACCOUNTING)
def test_maintenance_under_way(me):
    return Stuck(me.submit("-t 10"), "blocked", says=("maintenance",), never_says=("TimeLimit=",))


@partial
def test_maintenance_on_half_of_the_nodes(me):
    job = me.submit("-N3 -t 6:00:00")
    return Stuck(job, "blocked", says=("maintenance",), sooner=f"{UPDATE}{job} TimeLimit=4:30:00")


@partial
def test_other_nodes_are_only_busy(me):
    me.stranger.running("-w c[3-4] -n2 -t 60")
    return Stuck(me.submit("-N2 --exclusive -t 10:00:00"), "waiting")


@partial
def test_runs_into_a_daily_reservation(me):
    job = me.submit("-p bigmem --mem 200G -t 4:00:00")
    return Stuck(job, "blocked", says=("backup",), sooner=f"{UPDATE}{job} TimeLimit=2:30:00")


@partial
def test_longer_than_the_gap_between_daily_reservations(me):
    job = me.submit("-p bigmem --mem 200G -t 24:00:00")
    return Stuck(job, "never", says=("backup", "TimeLimit=20:30"), no_fix="TimeLimit=2:")


@partial
def test_longer_than_a_floating_reservation_allows(me):
    job = me.submit("-p gpu --gres gpu:a100:1 -t 4:00:00")
    return Stuck(job, "never", says=("urgent",), unblock=f"{UPDATE}{job} TimeLimit=1:30:00")


@partial
def test_node_is_reserved_for_others(me):
    return Stuck(me.submit("-p gpu --gres gpu:t4:1"), "blocked", says=("course",))


def own_reservation(me, start):
    terms = f"StartTime={start} Duration=600 Flags=OVERLAP,IGNORE_JOBS Nodes=g2 Users={me.user}"
    return reserve(f"for-{me.user}", terms)


@partial
def test_own_reservation_lies_ahead(me):
    name = own_reservation(me, "now+3days")
    return Stuck(me.submit(f"-p gpu --reservation {name}"), "scheduled", says=(name,), starts=False)


@partial
def test_too_large_for_its_own_reservation(me):
    name = own_reservation(me, "now+3days")
    return Stuck(me.submit(f"-p gpu -N2 --reservation {name}"), "never", says=(name,), unreachable=True)


@partial
def test_shut_out_of_its_reservation_behind_a_dead_dependency(me):
    name = own_reservation(me, "now+3days")
    job = me.submit(f"-p gpu --reservation {name} -d afterok:{me.ended(1)}")
    me.await_reason(job, "DependencyNeverSatisfied")
    if lab.attempt(f"scontrol update ReservationName={name} Users=root").returncode:  # 24.11 refuses
        return Stuck(job, "never", unreachable=True)
    return Stuck(job, "never", says=(name,), unblock=f"{UPDATE}{job} ReservationName= Dependency=")


@Scene(**lab.NO_ACCOUNTING)
def test_own_reservation_has_ended(me):
    name = own_reservation(me, "now")
    job = me.submit(f"-p gpu --reservation {name} -H")
    lab.sh(f"scontrol update ReservationName={name} EndTime=now+2")
    lab.expect(lambda: "State=ACTIVE" not in lab.attempt(f"scontrol show res {name}").stdout, "it goes on")
    me.sh(f"scontrol release {job}")
    unblock = f"{UPDATE}{job} ReservationName= && scontrol release {job}"
    return Stuck(job, "never", says=("reservation",), unblock=unblock)


@partial
def test_a_fix_does_not_count_on_time_min_with_counted_features(me):
    options = f"-t 900 --time-min 30 -N 3 --ntasks-per-node 2 -c 4 -C 'intel*2' -q {(qos := me.qos())}"
    job = me.submit_before_staff(options, f"modify qos {qos} set MaxWall=400")
    site = "never_suggest = normal"
    return Stuck(job, "never", site=site, says=("TimeLimit=4:",), unblock=f"{UPDATE}{job} TimeLimit=120")
