#include "bot/diagnose/rules/timing.h"

#include "bot/diagnose/rules/requeues.h"

/* slurmctld forgets a task some minutes after its end, so only those that it still lists are counted. */
static void
describe_progress(const QbotFamily *family, QbotFinding *finding)
{
    gint64 pending = 0, ended = 0, failed = 0;

    for (const QbotJob *task = family->first; task != NULL; task = task->next_of_family) {
        pending += task->state == QBOT_JOB_PENDING ? task->tasks : 0;
        ended += task->state == QBOT_JOB_ENDED ? task->tasks : 0;
        failed += task->state == QBOT_JOB_ENDED && !task->succeeded ? task->tasks : 0;
    }
    qbot_fact_count(finding, "pending", pending);
    qbot_fact_count(finding, "ended", ended);
    qbot_fact_count(finding, "failed", failed);
}

static void
check_throttle(const QbotRuleContext *c)
{
    const QbotJob *job = c->job;
    const QbotFamily *family = job->throttle > 0 ? qbot_snapshot_family(c->snapshot, job->family) : NULL;

    if (family == NULL || family->running < job->throttle)
        return;

    QbotFinding *finding = qbot_report(c, QBOT_CAUSE_ARRAY_THROTTLE, QBOT_VERDICT_SCHEDULED, NULL);

    qbot_fact_count(finding, "allowed", job->throttle);
    qbot_fact_count(finding, "running", family->running);
    if (c->details != NULL)
        describe_progress(family, finding);
}

void
qbot_check_timing(QbotRuleContext *c)
{
    const QbotJob *job = c->job;

    check_throttle(c);
    if (job->begin_time == 0 || qbot_check_requeue(c))
        return;

    QbotFinding *finding = qbot_report(c, job->is_cron ? QBOT_CAUSE_SCRONTAB : QBOT_CAUSE_BEGINS_LATER,
                                       QBOT_VERDICT_SCHEDULED, NULL);

    qbot_fact_time(finding, "begins", job->begin_time);
    qbot_fact_duration(finding, "until", job->begin_time - c->snapshot->now);
}
