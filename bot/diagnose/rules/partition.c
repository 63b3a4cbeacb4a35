#include "bot/diagnose/rules/partition.h"

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/quirks/job_states.h"
#include "bot/diagnose/quirks/job_updates.h"

static QbotFinding *
report(const QbotRuleContext *c, QbotCause cause, QbotVerdict verdict, guint adjustments)
{
    QbotFinding *finding = qbot_report(c, cause, verdict, c->partition->name);

    finding->adjustments = adjustments;
    qbot_fact_text(finding, "partition", c->partition->name);
    return finding;
}

static gboolean
is_over_max_time(const QbotRuleContext *c)
{
    gint64 allowed = c->partition->max_time;

    /* With EnforcePartLimits, sbatch holds the whole time to the limit, whatever --time-min says. */
    gboolean ignores_time_min =
        c->action == QBOT_ACTION_SUBMIT
            ? c->snapshot->settings.enforces_partition_limits != QBOT_ENFORCE_NO
            : c->action == QBOT_ACTION_UPDATE &&
                  qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_UPDATE_IGNORES_TIME_MIN);
    gint64 time = ignores_time_min ? c->job->time_limit : qbot_least_time(c);

    return time > allowed &&
           !(c->bound == QBOT_OPTIMISTIC && c->job->is_component && c->job->time_min > 0 &&
             c->job->time_min <= allowed) &&
           !(c->qos != NULL && c->qos->lifts_time);
}

/* Staff can exempt a job from MaxTime, and no field shows that. But Slurm tests this limit before it looks at
 * priorities or nodes, so a job that shows one of those reasons has been let through. So has one whose start
 * the backfill scheduler has planned, which from 24.11 may show no reason. */
static gboolean
was_let_through(const QbotRuleContext *c)
{
    return c->job->time_min == 0 && c->job->dependency.count == 0 && c->job->begin_time == 0 &&
           !c->job->reason_is_early &&
           (qbot_slurm_says(c, "Priority,Resources,ReqNodeNotAvail,Licenses,*Jobs*") ||
            (c->job->start_time > c->snapshot->now && qbot_slurm_says(c, "None")));
}

gboolean
qbot_seems_exempt_from_max_time(const QbotRuleContext *c)
{
    return is_over_max_time(c) && was_let_through(c);
}

static void
check_time(const QbotRuleContext *c)
{
    gint64 allowed = c->partition->max_time;

    if (!is_over_max_time(c) || was_let_through(c))
        return;

    QbotFinding *finding = report(c, QBOT_CAUSE_PARTITION_TIME_LIMIT, QBOT_VERDICT_NEVER, QBOT_BY(TIME));

    finding->fitting_time = allowed;
    qbot_fact_duration(finding, "asked", qbot_least_time(c));
    qbot_fact_duration(finding, "allowed", allowed);
    qbot_fact_flag(finding, "unconfirmed", !g_str_equal(c->job->reason, "PartitionTimeLimit"));
    qbot_fact_flag(finding, "at_least", qbot_least_time(c) < c->job->time_limit);
}

static void
check_node_counts(const QbotRuleContext *c)
{
    const QbotPartition *partition = c->partition;
    const QbotSize *size = &c->job->size;
    gint64 most = MAX(size->max_nodes, size->min_nodes);

    if (size->nodes_lost && qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_NODE_COUNT_IS_LOST))
        report(c, QBOT_CAUSE_NODE_COUNT_LOST, QBOT_VERDICT_NEVER, QBOT_BY(RELEASE));
    if (most > partition->max_nodes && (c->qos == NULL || !c->qos->lifts_max_nodes)) {
        QbotFinding *finding = report(c, QBOT_CAUSE_PARTITION_MAX_NODES, QBOT_VERDICT_NEVER, QBOT_BY(NODES));

        qbot_fact_amount(finding, "asked", most, "node");
        qbot_fact_amount(finding, "allowed", partition->max_nodes, "node");
        qbot_fact_flag(finding, "upper_end", size->min_nodes <= partition->max_nodes);
    }
    if (size->min_nodes < partition->min_nodes && (c->qos == NULL || !c->qos->lifts_min_nodes)) {
        QbotFinding *finding =
            report(c, QBOT_CAUSE_PARTITION_MIN_NODES, QBOT_VERDICT_NEVER, QBOT_BY(MORE_NODES));

        qbot_fact_amount(finding, "asked", size->min_nodes, "node");
        qbot_fact_amount(finding, "required", partition->min_nodes, "node");
    }
}

static void
check_memory(const QbotRuleContext *c)
{
    if (c->request.memory_over_cap == 0)
        return;

    QbotFinding *finding = report(c, QBOT_CAUSE_PARTITION_MEMORY_LIMIT, QBOT_VERDICT_NEVER, QBOT_BY(MEMORY));

    qbot_fact_amount(finding, "asked", c->request.memory_over_cap, "mem");
    qbot_fact_amount(finding, "allowed", c->partition->max_memory.size, "mem");
    qbot_fact_flag(finding, "all_memory", c->request.all_memory);
}

void
qbot_check_partition(QbotRuleContext *c)
{
    check_time(c);
    check_node_counts(c);
    check_memory(c);
    /* A partition in the state DRAIN takes no new jobs but still starts those that it has, so it is
     * not down. */
    if (c->action == QBOT_ACTION_SUBMIT && !c->partition->accepts)
        qbot_fact_flag(report(c, QBOT_CAUSE_PARTITION_DOWN, QBOT_VERDICT_NEVER, 0), "refuses", TRUE);
    else if (!c->partition->starts)
        qbot_fact_flag(report(c, QBOT_CAUSE_PARTITION_DOWN, QBOT_VERDICT_BLOCKED, 0), "inactive",
                       !c->partition->accepts);
}
