#include "bot/diagnose/rules/requeues.h"

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/rules/dependency_terms.h"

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

/* Returns: (nullable): a term with a new chance, if such chances are enough to save the whole dependency. */
static const QbotTerm *
find_new_chance(const QbotRuleContext *c)
{
    const QbotDependency *dependency = &c->job->dependency;
    const QbotTerm *found = NULL;

    for (const QbotTerm *term = dependency->terms; term < dependency->terms + dependency->count; term++) {
        if (qbot_term_has_new_chance(c->snapshot, c->job, term))
            found = term;
        else if (!dependency->any && qbot_term_has_failed(c->snapshot, c->job, term))
            return NULL;
    }
    return found;
}

void
qbot_check_requeued_parents(QbotRuleContext *c)
{
    const QbotFinding *failed = qbot_findings_find(c->findings, QBOT_CAUSE_DEPENDENCY_FAILED);
    const QbotTerm *term = failed != NULL ? find_new_chance(c) : NULL;

    if (term == NULL)
        return;
    qbot_findings_remove(c->findings, (guint)(failed - c->findings->items));

    QbotFinding *finding = qbot_report(c, QBOT_CAUSE_DEPENDENCY_REQUEUED, QBOT_VERDICT_NEVER, NULL);

    finding->key.detail = term->job;
    finding->adjustments = QBOT_BY(FAILED_DEPENDENCIES);
    if (c->details == NULL)
        return;
    qbot_fact_text(finding, "parent", qbot_term_label(c->details, term));
    qbot_fact_flag(finding, "succeeded", qbot_term_target(c->snapshot, c->job, term).record->succeeded);
}
