"""The first fix is the one that a good support desk would give, and no fix does needless harm."""

import re

import pytest

from diagnosis.actor import why
from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab

plain = Scene(twins=5)


def ranks(job, user="ana", **site):
    return [fix["rank"] for fix in why(job, user, **site)[0]["fixes"]]


@plain
def test_only_the_smallest_cut_is_offered(me):
    job = me.submit("-t 20-0")
    return Stuck(job, "never", first_fix="Partition=long TimeLimit=14-00", no_fix="TimeLimit=2-00")


@plain
def test_the_resource_that_loses_least_is_cut(me):
    qos = me.qos("MaxTRESMinsPerJob=cpu=500")
    me.staff(f"modify user {me.user} set qos={qos} defaultqos={qos}")
    return Stuck(me.submit("-n 3 -t 200"), "never", first_fix="TimeLimit=2:46:00", no_fix="NumTasks")


@plain
def test_a_dearer_place_comes_before_a_deep_cut_and_says_its_price(me):
    me.partition("MaxTime=30-0 TRESBillingWeights=CPU=2.5")
    return Stuck(me.submit("-t 28-0"), "never", first_fix="Partition=part", says=("2.5 times as much",))


@plain
def test_a_slight_cut_comes_before_a_far_dearer_place(me):
    me.partition("MaxTime=30-0 TRESBillingWeights=CPU=50")
    return Stuck(me.submit("-t 14-01:00:00"), "never", first_fix="TimeLimit=14-00", says=("50 times as much",))


@plain
def test_the_cheapest_qos_is_chosen_and_the_time_is_restated(me):
    brief, _, cheaper = me.qos("MaxWall=10"), me.qos("UsageFactor=9"), me.qos("UsageFactor=3")
    job = me.submit(f"-q {brief} -t 60")
    site = "never_suggest = normal"
    return Stuck(job, "never", site=site, first_fix=f"QOS={cheaper} TimeLimit=1:00:00", says=("3 times as much",))


@plain
def test_another_account_comes_before_a_costlier_qos(me):
    account, costly = me.account("MaxWall=30"), me.qos("MaxWall=600 UsageFactor=4")
    job = me.submit(f"-A {account} -t 400")
    return Stuck(job, "never", first_fix="Account=", says=(costly, "4 times as much"))


@plain
def test_an_account_can_be_ruled_out(me):
    account = me.account("MaxWall=30")
    return Stuck(me.submit(f"-A {account} -t 40"), "never", site="never_suggest = ASTRO", no_fix="Account=")


@plain
def test_big_memory_is_not_the_way_round_a_time_limit(me):
    me.partition("Nodes=c1 MaxTime=14-0")
    lab.sh(f"scontrol create PartitionName=big{me.user} AllowGroups={me.user} Nodes=m1 MaxTime=30-0")
    return Stuck(me.submit("-t 15-0"), "never", first_fix="TimeLimit=14-00", no_fix="big")


@plain
def test_the_site_forbids_a_new_partition(me):
    return Stuck(me.submit("-t 3-0"), "never", site="never_change = Partition", no_fix="Partition=", first_fix="Time")


@plain
def test_the_site_forbids_a_new_time_and_size(me):
    job = me.submit(f"-q {me.qos('MaxTRESMinsPerJob=cpu=100')} -n 4 -t 60")
    site = "never_change = time, size"
    return Stuck(job, "never", site=site, no_fix="Time|Num", unblock=f"{UPDATE}{job} QOS=normal")


@pytest.fixture(scope="module")
def slurm(host):
    with lab.Cluster(**lab.NO_ACCOUNTING) as cluster:
        yield cluster


@pytest.mark.xdist_group("advice")
class TestByHand:
    def test_a_pipeline_is_mended_by_running_its_failed_step_again(self, slurm):
        alive, failed = slurm.submit("--begin=now+1hour", script="true"), slurm.ended(3)
        job = slurm.submit(f"-d afterany:{alive},afterok:{failed}", script="true")
        last = slurm.submit(f"-d afterok:{job}", script="true")
        assert ranks(job) == ["rerun", "dependency", "cancel"]
        done = lab.attempt(f"qbot fix {job} --yes", "ana")
        assert done.returncode == 1 and "nothing was changed" in done.stderr
        assert failed in slurm.field(job, "%E")

        command = why(last, "ana")[0]["fixes"][0]["text"].splitlines()[-1].strip()
        assert command == f"{UPDATE}{job} Dependency=afterany:{alive},afterok:NEW"
        lab.sh(command.replace("NEW", slurm.submit("", script="true")), "ana")
        assert why(last, "ana")[0]["verdict"] == "scheduled"
        lab.sh(f"{UPDATE}{alive} StartTime=now", "ana")
        lab.expect(lambda: slurm.started(last), "the pipeline did not go on")

    def test_a_site_that_forbids_new_dependencies_gets_no_such_command(self, slurm):
        job = slurm.submit(f"-d afterok:{slurm.ended(3)}")
        assert "Dependency=" not in str(why(job, "ana", site="never_change = dependency")[0]["fixes"])

    def test_a_rerun_goes_on_waiting_for_the_tasks_that_still_run(self, slurm):
        array = slurm.submit("-a 1-2", script=f"[ $SLURM_ARRAY_TASK_ID = 1 ] && exit 1; flock -s {slurm.run}/finish :")
        job = slurm.submit(f"-d afterok:{array}")
        lab.expect(lambda: sorted(slurm.field(array, "%T").split()) == ["FAILED", "RUNNING"], "no task failed")
        assert f"qbot why {array}_1" in why(array, "ana")[0]["summary"]
        command = why(job, "ana")[0]["fixes"][0]["text"].splitlines()[-1]
        lab.sh(command.replace("NEW", slurm.ended(0)), "ana")
        assert f"afterany:{array}" in slurm.field(job, "%E")
        lab.sh(f"scancel {job} {array}")

    def test_a_move_of_many_jobs_states_the_highest_price(self, slurm):
        lab.sh("scontrol create PartitionName=metered Nodes=c1 MaxTime=20-0 TRESBillingWeights=CPU=1,Mem=0.25G")
        free, costly = slurm.submit("-t 19-0 -c 8 --mem=10M", "ben"), slurm.submit("-t 19-0 --mem=60G", "ben")
        shown = " ".join(lab.sh("qbot why", "ben").split())
        lab.sh(f"scancel {free} {costly} && scontrol delete PartitionName=metered")
        assert "up to 16 times" in shown and f"JobId={free},{costly} Partition=metered" in shown

    def test_a_mixed_partition_with_only_scarce_nodes_in_service_is_not_offered(self, slurm):
        lab.sh("scontrol create PartitionName=mixed Nodes=c2,g1,m1 MaxTime=30-0")
        job = slurm.submit("-t 20-0")
        with_ordinary = str(why(job, "ana")[0]["fixes"])
        lab.sh("scontrol update NodeName=c2 State=DRAIN Reason=fan")
        without = str(why(job, "ana")[0]["fixes"])
        lab.sh(f"scancel {job} && scontrol update NodeName=c2 State=RESUME && scontrol delete PartitionName=mixed")
        assert "mixed" in with_ordinary and "mixed" not in without

    def test_staff_are_told_whose_job_it_is(self, slurm):
        job = slurm.submit("-H", script="true")
        assert lab.sh(f"qbot fix {job} --yes").startswith(f"Job {job} belongs to ana")

    def test_a_throttled_array_shows_its_progress_and_can_be_widened(self, slurm):
        job = slurm.submit("-a 1-9%2", script=f"[ $SLURM_ARRAY_TASK_ID = 1 ] && exit 1; flock -s {slurm.run}/finish :")
        lab.expect(lambda: slurm.started(f"{job}_3") and slurm.started(f"{job}_2"), "the array did not start")
        (answer,) = why(job, "ana")
        facts = answer["findings"][0]["facts"]
        assert [facts[name] for name in ("running", "pending", "ended", "failed")] == [2, 6, 1, 1]
        assert ranks(job) == ["wait", "whole"]
        lab.sh(f"qbot fix {job} --pick 1 --yes", "ana")
        lab.expect(lambda: slurm.started(f"{job}_5"), "the wider throttle started nothing")
        lab.sh(f"scancel {job}")

    def test_a_distant_deadline_leaves_waiting_the_first_advice(self, slurm):
        job = slurm.submit("-a 1-9%2 -t 10 --deadline=now+3days")
        lab.expect(lambda: slurm.started(f"{job}_2"), "the array did not start")
        first = why(job, "ana")[0]["fixes"][0]
        lab.sh(f"scancel {job}")
        assert first["rank"] == "wait" and "if it has not started by" in first["text"]

    def test_before_maintenance_waiting_comes_first_and_a_cut_keeps_half(self, slurm):
        lab.sh(
            "scontrol create reservation ReservationName=firmware StartTime=now+300minutes Duration=120"
            " Flags=MAINT,IGNORE_JOBS Nodes=ALL Users=root"
        )
        six, long, too_long = slurm.submit("-t 6:00:00"), slurm.submit("-t 23:00:00"), slurm.submit("-t 20-0")
        assert (ranks(six), ranks(long)) == (["wait", "cut"], ["wait"])
        assert re.search(r"from \w+ \d+ \w+ \d\d:\d\d", why(long, "ana")[0]["fixes"][0]["text"])
        assert re.findall(r"TimeLimit=(\S+)", lab.sh(f"qbot why {too_long}", "ana")) == ["14-00:00:00"]
        together = lab.attempt(f"qbot fix {six} --all --pick 1 --yes", "ana").stdout
        assert slurm.field(long, "%l") == "23:00:00", together
