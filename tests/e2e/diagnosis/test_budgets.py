"""Budgets: too small for the job, or spent, and whether they refill."""

from diagnosis.judge import UPDATE, Scene, Stuck
from harness import lab

for_good = Scene(PriorityDecayHalfLife="0", PriorityUsageResetPeriod="NONE")


def spent_account(me):
    """Two seconds of 60,000 MB are 2,000 MB-minutes."""
    account = me.account()
    job = me.cluster.submit(f"-A {account} --mem 60000", me.user, "sleep 2")
    lab.expect(lambda: me.cluster.field(job, "%T") == "COMPLETED", "the spending job did not end")
    me.staff(f"modify account {account} set GrpTRESMins=mem=1500")
    return account


@for_good
def test_budget_smaller_than_the_job(me):
    account = me.account("GrpTRESMins=cpu=600")
    job = me.submit(f"-A {account} -n4 -t 4:00:00")
    return Stuck(job, "never", says=(account, "TimeLimit="), unblock=f"{UPDATE}{job} TimeLimit=2:00:00")


@for_good
def test_wall_budget_smaller_than_the_job(me):
    qos = me.qos("GrpWall=100")
    job = me.submit(f"-q {qos} -t 4:00:00")
    return Stuck(job, "never", says=(qos,), unblock=f"{UPDATE}{job} TimeLimit=90")


@for_good
def test_budget_spent_for_good(me):
    account = spent_account(me)
    job = me.submit(f"-A {account} --mem 100 -t 10")
    return Stuck(job, "never", says=(account, "support|staff"), unblock=f"{UPDATE}{job} Account=astro")


@Scene(PriorityDecayHalfLife="0", PriorityUsageResetPeriod="YEARLY")
def test_budget_spent_until_the_reset(me):
    account = spent_account(me)
    return Stuck(me.submit(f"-A {account} --mem 100 -t 10"), "blocked", says=(account, r"\bJan"))


@Scene(AccountingStorageEnforce="associations,limits,qos")
def test_budget_spent_until_it_decays(me):
    """Without `safe` the size of the job does not matter."""
    account = spent_account(me)
    return Stuck(me.submit(f"-A {account} --mem 1000 -t 60"), "blocked", says=(account,))
