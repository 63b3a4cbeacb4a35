#include "bot/diagnose/queue/queue.h"

#include "bot/base/parallel.h"
#include "bot/diagnose/rules/judge.h"

enum {
    JOBS_A_BATCH = 4000
};

static void
judge_job(const QbotQueue *queue, const QbotJob *job, QbotPlacementCache *cache)
{
    QbotFindings findings;
    QbotRuleContext c = {.snapshot = queue->snapshot,
                         .job = job,
                         .bound = QBOT_OPTIMISTIC,
                         .action = qbot_present_action(job),
                         .cache = cache,
                         .findings = &findings};

    qbot_judge(&c);

    const QbotFinding *worst = qbot_findings_worst(&findings);
    const QbotFinding *maintenance = qbot_findings_find(&findings, QBOT_CAUSE_MAINTENANCE);

    *qbot_job_status(queue, job) = (QbotJobStatus){
        .key = worst->key,
        .own_verdict = worst->verdict,
        .verdict = worst->verdict,
        .in_maintenance =
            worst->verdict == QBOT_VERDICT_BLOCKED && maintenance != NULL && maintenance->under_way,
        .has_dependency = job->dependency.count > 0,
        .partition = c.partition,
        .groups = c.groups,
        .root = job,
    };
}

static void
judge_batch(guint batch, gpointer data)
{
    const QbotQueue *queue = data;
    const GPtrArray *jobs = queue->snapshot->jobs;
    QbotPlacementCache *cache = qbot_cache_borrow(queue->caches);

    for (guint i = batch * JOBS_A_BATCH; i < MIN((batch + 1) * JOBS_A_BATCH, jobs->len); i++) {
        if (((const QbotJob *)jobs->pdata[i])->state == QBOT_JOB_PENDING)
            judge_job(queue, jobs->pdata[i], cache);
    }
    qbot_cache_return(queue->caches, cache);
}

void
qbot_queue_judge_all(QbotQueue *queue)
{
    queue->statuses = qbot_arena_new(queue->arena, QbotJobStatus, queue->snapshot->jobs->len);
    qbot_parallel_for(queue->snapshot->jobs->len / JOBS_A_BATCH + 1, 1, judge_batch, queue);
}

void
qbot_queue_judge(const QbotQueue *queue, QbotRuleContext *c)
{
    /* A cache key holds the address of the job's extras, and only the snapshot's live as long as
     * the cache. */
    gboolean may_cache = c->action == QBOT_ACTION_QUEUED ||
                         (c->action == QBOT_ACTION_UPDATE && c->before->extras == c->job->extras);

    c->snapshot = queue->snapshot;
    c->cache = may_cache ? qbot_cache_borrow(queue->caches) : NULL;
    qbot_judge(c);
    qbot_cache_return(queue->caches, g_steal_pointer(&c->cache));
}
