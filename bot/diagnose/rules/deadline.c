#include "bot/diagnose/rules/deadline.h"

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/rules/reservations.h"

/* Slurm goes by --time-min here even where it would never shorten the job, and takes unlimited time as none.
 */
static gint64
time_needed(const QbotJob *job)
{
    return job->time_min > 0 ? job->time_min : job->time_limit == QBOT_UNLIMITED ? 0 : job->time_limit;
}

gint64
qbot_latest_start(const QbotJob *job)
{
    return job->deadline - time_needed(job);
}

static QbotFinding *
report(const QbotRuleContext *c, QbotCause cause, QbotVerdict verdict)
{
    QbotFinding *finding = qbot_report(c, cause, verdict, NULL);

    qbot_fact_time(finding, "deadline", c->job->deadline);
    qbot_fact_time(finding, "latest", qbot_latest_start(c->job));
    if (time_needed(c->job) > 0)
        qbot_fact_duration(finding, "needed", time_needed(c->job));
    return finding;
}

void
qbot_check_deadline(QbotRuleContext *c)
{
    const QbotJob *job = c->job;

    if (job->deadline == 0)
        return;

    gint64 latest = qbot_latest_start(job);
    QbotVerdict verdict = qbot_verdict_so_far(c);

    if (c->earliest > latest) {
        QbotFinding *finding = report(c, QBOT_CAUSE_DEADLINE_MISSED, QBOT_VERDICT_NEVER);

        finding->adjustments = QBOT_BY(TIME);
        finding->fitting_time = qbot_time_within(job->deadline - c->earliest);
        if (c->earliest > c->snapshot->now)
            qbot_fact_time(finding, "begins", c->earliest);
    } else if (c->details != NULL && verdict != QBOT_VERDICT_NEVER) {
        gint64 until = qbot_blocked_until(c->findings);
        gboolean freed_in_time = until > 0 && until <= latest;
        QbotFinding *finding = report(c, QBOT_CAUSE_DEADLINE, verdict);

        /* A deadline that leaves time for the block to pass must not make that block seem endless. */
        finding->until = freed_in_time ? until : 0;
        qbot_fact_flag(finding, "at_risk",
                       job->start_time > latest || (verdict == QBOT_VERDICT_BLOCKED && !freed_in_time));
    }
}
