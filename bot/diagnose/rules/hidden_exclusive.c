#include "bot/diagnose/rules/hidden_exclusive.h"

#include "bot/diagnose/quirks/node_selection.h"
#include "bot/diagnose/rules/limits/hierarchy.h"

/* The reason for a limit that jobs share can outlive its cause. It cannot on an idle partition, where Slurm
 * gets to every job, once no job of the owner's is left that might have filled the limit. */
static gboolean
reason_is_current(const QbotSnapshot *snapshot, const QbotJob *job, const QbotPartition *partition)
{
    if (qbot_reason_in(job->reason, "*Max*PerJob*,*Max*PerNode*"))
        return TRUE;
    if (job->is_component || partition->load.allocated > 0 || !qbot_reason_in(job->reason, "QOSMax*PerUser*"))
        return FALSE;
    for (const QbotJob *other = qbot_snapshot_user(snapshot, job->uid)->first_job; other != NULL;
         other = other->next_of_user) {
        if (other->state != QBOT_JOB_PENDING)
            return FALSE;
    }
    return TRUE;
}

static QbotVerdict
judge_by_limits(const QbotRuleContext *c, const QbotJob *job, gboolean whole_nodes)
{
    QbotFindings findings;
    QbotRuleContext attempt = {.snapshot = c->snapshot,
                               .job = job,
                               .bound = QBOT_OPTIMISTIC,
                               .action = QBOT_ACTION_QUEUED,
                               .findings = &findings,
                               .earliest = c->snapshot->now,
                               .partition = job->partitions->pdata[0],
                               .qos = job->qos->pdata[0]};

    findings.count = 0;
    attempt.request = qbot_job_request(c->snapshot, job, attempt.partition, attempt.qos, QBOT_OPTIMISTIC);
    attempt.request.whole_nodes = whole_nodes;
    qbot_check_limits(&attempt);
    return qbot_verdict_so_far(&attempt);
}

gboolean
qbot_seems_exclusive(const QbotRuleContext *c)
{
    const QbotJob *job = c->action == QBOT_ACTION_UPDATE ? c->before : c->job;
    const QbotPartition *partition = job->partitions->len == 1 ? job->partitions->pdata[0] : NULL;

    return partition != NULL && partition->forces_sharing && partition->jobs_per_cpu > 1 &&
           job->qos->len == 1 &&
           qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_FORCED_SHARING_HIDES_EXCLUSIVE) &&
           reason_is_current(c->snapshot, job, partition) &&
           judge_by_limits(c, job, FALSE) == QBOT_VERDICT_SCHEDULED &&
           judge_by_limits(c, job, TRUE) == QBOT_VERDICT_NEVER;
}
