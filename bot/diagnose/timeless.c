#include "bot/diagnose/timeless.h"

gboolean
qbot_shows_most_time(const QbotJob *job)
{
    QBOT_EACH (const QbotPartition, partition, job->partitions) {
        if (job->time_limit == partition->max_time)
            return job->time_min == 0;
    }
    return FALSE;
}

gboolean
qbot_may_have_no_time(const QbotJob *job)
{
    gboolean lacks_default = FALSE;

    QBOT_EACH (const QbotPartition, partition, job->partitions)
        lacks_default |= !partition->has_default_time;
    return lacks_default && qbot_shows_most_time(job) &&
           !qbot_reason_in(job->reason, "*Wall*,PartitionTimeLimit");
}

gboolean
qbot_limit_counts_minutes(const QbotSnapshot *snapshot, const QbotLimit *limit)
{
    switch (limit->kind) {
    case QBOT_LIMIT_GROUP_MINUTES:
        return snapshot->settings.safe_budgets;
    case QBOT_LIMIT_MINUTES_PER_JOB:
    case QBOT_LIMIT_USER_RUN_MINUTES:
    case QBOT_LIMIT_ACCOUNT_RUN_MINUTES:
    case QBOT_LIMIT_GROUP_RUN_MINUTES:
        return TRUE;
    default:
        return FALSE;
    }
}

void
qbot_check_timeless(const QbotLimitCase *l)
{
    const QbotCase *c = l->c;
    const QbotFinding *worst = qbot_findings_worst(c->findings);

    /* A fix gives the job its time. */
    if (c->original != NULL || c->partition->has_default_time || !qbot_may_have_no_time(c->job) ||
        (worst != NULL && worst->verdict == QBOT_VERDICT_NEVER))
        return;

    /* Slurm refuses it although the time shown would fit. A shared limit may only have been full until now.
     */
    gboolean refused = (worst == NULL || worst->verdict == QBOT_VERDICT_SCHEDULED) &&
                       (qbot_slurm_says(c, "*MinutesPerJob*") ||
                        (qbot_slurm_says(c, "*Minutes*") && qbot_fits_now(c, QBOT_NEED_ALL)));

    if (!refused && c->details == NULL)
        return;

    QbotFinding *finding = refused
                               ? qbot_limit_report(l, QBOT_CAUSE_NO_TIME_LIMIT, QBOT_VERDICT_NEVER)
                               : qbot_limit_report(l, QBOT_CAUSE_MAYBE_NO_TIME_LIMIT, QBOT_VERDICT_SCHEDULED);

    qbot_fact_text(finding, "own_partition", c->partition->name);
}
