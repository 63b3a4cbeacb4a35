#include "bot/diagnose/rules/requeues.h"

/* A node fails now and then, but not this often under one job. */
enum {
    FEWEST_RESTARTS_FOR_LOOP = 3
};

/* Whether nodes that are powered up on demand have failed. Where Slurm hides them, they may have. */
static gboolean
may_have_failed_to_boot(const QbotPartition *partition)
{
    QBOT_EACH (const QbotNodeGroup, group, partition->groups) {
        if (group->sample->failed_to_boot)
            return TRUE;
    }
    return partition->nodes->unseen > 0;
}

gboolean
qbot_check_requeue(const QbotRuleContext *c)
{
    const QbotJob *job = c->job;
    gboolean on_demand = FALSE, preemptible = FALSE;

    /* A requeue resets the submit time. A later begin time is one that somebody has set. */
    if (job->restarts == 0 || job->is_cron ||
        job->begin_time - job->submit_time > c->snapshot->settings.requeue_pause + QBOT_MINUTE)
        return FALSE;
    QBOT_EACH (const QbotPartition, partition, job->partitions) {
        on_demand |= may_have_failed_to_boot(partition);
        preemptible |= partition->preemptible;
    }
    QBOT_EACH (const QbotQos, qos, job->qos)
        preemptible |= qos->preemptible;

    gboolean loops = on_demand && job->restarts >= FEWEST_RESTARTS_FOR_LOOP;
    QbotFinding *finding =
        qbot_report(c, loops ? QBOT_CAUSE_REQUEUE_LOOP : QBOT_CAUSE_REQUEUED, QBOT_VERDICT_WAITING, NULL);

    qbot_fact_time(finding, "begins", job->begin_time);
    qbot_fact_count(finding, "restarts", job->restarts);
    qbot_fact_flag(finding, "on_demand", on_demand);
    qbot_fact_flag(finding, "preemptible", preemptible);
    return TRUE;
}
