#include "bot/diagnose/rules/context.h"

#include "bot/diagnose/quirks/missing_time_limit.h"
#include "bot/diagnose/quirks/node_selection.h"

#include <string.h>

QbotFinding *
qbot_report(const QbotRuleContext *c, QbotCause cause, QbotVerdict verdict, const char *subject)
{
    return qbot_findings_add(c->findings, c->job, cause, verdict, subject);
}

gboolean
qbot_slurm_says(const QbotRuleContext *c, const char *patterns)
{
    const QbotJob *job = c->job;

    /* Slurm keeps one reason for all of a job's partitions and QOS, so with several it could be any one's.
     * And a hetjob shows Resources without having been tested. */
    if (c->action == QBOT_ACTION_SUBMIT || job->partitions->len > 1 || job->qos->len > 1 ||
        (job->is_component && strstr(patterns, "Resources") != NULL))
        return FALSE;
    /* The reason says nothing about a partition, QOS or account that an update moves the job to. */
    if (c->action == QBOT_ACTION_UPDATE &&
        (c->before->partitions != job->partitions || c->before->qos != job->qos ||
         c->before->association != job->association))
        return FALSE;
    return qbot_reason_in(job->reason, patterns);
}

gint64
qbot_least_time(const QbotRuleContext *c)
{
    const QbotJob *job = c->job;

    /* A job without --time shows the MaxTime of one partition of its list, but gets that of the one in which
     * it runs. */
    if (job->partitions->len > 1 && c->partition != NULL && c->bound == QBOT_OPTIMISTIC &&
        qbot_may_have_no_time(job))
        return MIN(job->time_limit, c->partition->max_time);
    if (c->bound == QBOT_PESSIMISTIC && qbot_features_count_nodes(job->extras->features) &&
        qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_COUNTED_FEATURES_DEFEAT_BACKFILL))
        return job->time_limit;
    /* Only the backfill scheduler shortens a job to its --time-min, and it never does so for a hetjob. */
    return job->time_min > 0 && c->snapshot->settings.backfills && !job->is_component
               ? MIN(job->time_min, job->time_limit)
               : job->time_limit;
}

QbotVerdict
qbot_verdict_so_far(const QbotRuleContext *c)
{
    const QbotFinding *worst = qbot_findings_worst(c->findings);

    return worst != NULL ? worst->verdict : QBOT_VERDICT_SCHEDULED;
}

QbotPlacement
qbot_rule_place(const QbotRuleContext *c, const QbotNodeFilter *filter)
{
    return qbot_cache_place(c->cache, &c->request, filter);
}

void
qbot_rule_allocate(const QbotRuleContext *c, const QbotNodeFilter *filter, gboolean per_node,
                   QbotAllocation *allocation)
{
    qbot_cache_allocate(c->cache, c->snapshot, &c->request, filter, per_node, allocation);
}
