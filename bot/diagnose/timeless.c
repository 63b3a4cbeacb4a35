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

/* Slurm has had its pick of nodes. A shared limit that it names may otherwise only have been full until now.
 */
static gboolean
is_refused_on_free_nodes(const QbotCase *c)
{
    return qbot_slurm_says(c, "*Minutes*") && qbot_fits_now(c, QBOT_NEED_ALL);
}

gboolean
qbot_may_have_lost_its_time(const QbotCase *c)
{
    return c->job->time_limit == QBOT_UNLIMITED && c->partition->max_time == QBOT_UNLIMITED &&
           c->partition->has_default_time && c->original == NULL && c->job->priority != 0 &&
           !is_refused_on_free_nodes(c);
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

    gboolean asked = qbot_may_have_lost_its_time(c);

    /* A fix gives the job its time. */
    if (c->original != NULL ||
        (!asked && (c->partition->has_default_time || !qbot_may_have_no_time(c->job))) ||
        (worst != NULL && worst->verdict == QBOT_VERDICT_NEVER))
        return;

    /* Slurm refuses it although the time shown would fit. */
    gboolean refused = !asked && (worst == NULL || worst->verdict == QBOT_VERDICT_SCHEDULED) &&
                       (qbot_slurm_says(c, "*MinutesPerJob*") || is_refused_on_free_nodes(c));

    if (!refused && c->details == NULL)
        return;

    QbotFinding *finding = refused
                               ? qbot_limit_report(l, QBOT_CAUSE_NO_TIME_LIMIT, QBOT_VERDICT_NEVER)
                               : qbot_limit_report(l, QBOT_CAUSE_MAYBE_NO_TIME_LIMIT, QBOT_VERDICT_SCHEDULED);

    qbot_fact_text(finding, "own_partition", c->partition->name);
    qbot_fact_flag(finding, "asked_for_none", asked);
}
