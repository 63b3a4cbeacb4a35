#include "bot/diagnose/fix/harm.h"

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/fix/change.h"
#include "bot/diagnose/placement/tres_totals.h"
#include "bot/diagnose/rules/open_nodes.h"

#include <math.h>

/* Costs that differ by less than this count as equal. */
#define SAME_COST 1.005

/* One cut must keep this much more than another to be preferred, so that the simpler one wins a near tie. */
#define CLEARLY_MORE 1.05

/* What a job is taken to keep when it loses its --constraint. Nothing says how much that mattered. */
#define KEPT_WITHOUT_FEATURES 0.5

/* What it keeps when the same tasks are packed onto fewer nodes: nearly all, but its script may notice. */
#define KEPT_ON_FEWER_NODES 0.99

static double
share(gint64 after, gint64 before)
{
    return after < before ? (double)after / (double)before : 1;
}

/* For a range of nodes with no number of tasks, Slurm shows the CPUs of only one task. */
static gint64
total_cpus(const QbotJob *job)
{
    return MAX(job->size.cpus, (gint64)job->size.tasks * job->size.cpus_per_task);
}

static gint64
total_gres(const QbotJob *job)
{
    const QbotGresRequest *gres = qbot_main_gres(job->extras);

    return gres != NULL ? MAX(gres->per_job, qbot_multiply(gres->per_node, job->size.min_nodes)) : 0;
}

static gint64
total_licences(const QbotJob *job)
{
    gint64 total = 0;

    for (guint i = 0; i < job->extras->licence_count; i++)
        total = qbot_add(total, job->extras->licences[i].count);
    return total;
}

/* Memory for each CPU shrinks with the CPUs, which are counted already. */
static double
memory_kept(const QbotJob *job, const QbotJob *changed)
{
    const QbotPartition *partition = job->partitions->len > 0 ? job->partitions->pdata[0] : NULL;
    QbotMemory before =
        job->size.memory_asked || partition == NULL ? job->size.memory : partition->default_memory;
    QbotMemory after = changed->size.memory;

    if (!changed->size.memory_asked || after.size == 0)
        return 1;
    if (before.size == 0)
        before = (QbotMemory){.size = partition != NULL ? partition->largest_memory : 0};
    if (before.per_cpu)
        return share(after.size, before.size);
    return share(qbot_multiply(after.size, changed->size.min_nodes),
                 qbot_multiply(before.size, job->size.min_nodes));
}

double
qbot_share_kept(const QbotJob *job, const QbotJob *changed)
{
    const double sizes[] = {
        share(total_cpus(changed), total_cpus(job)),
        share(total_gres(changed), total_gres(job)),
        share(total_licences(changed), total_licences(job)),
        share(changed->extras->disk + 1, job->extras->disk + 1),
        memory_kept(job, changed),
        changed->size.min_nodes < job->size.min_nodes ? KEPT_ON_FEWER_NODES : 1,
    };
    /* Slurm itself counts unlimited time as a year. */
    double kept = share(MIN(changed->time_limit, 365 * QBOT_DAY), MIN(job->time_limit, 365 * QBOT_DAY));
    double smallest = 1;

    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++)
        smallest = MIN(smallest, sizes[i]);
    return kept * smallest * (changed->extras->features != job->extras->features ? KEPT_WITHOUT_FEATURES : 1);
}

/* What an hour of the job is charged. A job that takes whole nodes pays for all of them. */
static double
hourly_cost(const QbotRuleContext *c)
{
    QbotAllocation allocation;

    if (c->request.whole_nodes)
        qbot_rule_allocate(c, &(QbotNodeFilter){0}, FALSE, &allocation);
    else
        qbot_tres_totals(c->snapshot, &c->request, NULL, 0, FALSE, allocation.least);
    return qbot_billing(c->snapshot, &c->request, allocation.least) *
           (c->qos != NULL ? c->qos->usage_factor : 1);
}

static double
cost_multiple(const QbotRuleContext *before, const QbotRuleContext *after)
{
    if (before->partition == NULL || after->partition == NULL)
        return 1;

    double now = hourly_cost(before), then = hourly_cost(after);

    return then <= now * SAME_COST ? 1 : now > 0 ? then / now : INFINITY;
}

static gboolean
has_gpus(const QbotNode *node)
{
    for (guint i = 0; i < node->gres_count; i++) {
        if (g_str_equal(node->gres[i].name, "gpu") && node->gres[i].count > 0)
            return TRUE;
    }
    return FALSE;
}

/* A newer node may simply be larger all round. A big-memory node also has far more memory for each CPU. */
static gboolean
has_big_memory(const QbotNode *node, const QbotPartition *home)
{
    QBOT_EACH (const QbotNodeGroup, group, home->groups) {
        const QbotNode *usual = group->sample;

        if (2 * node->memory <= 3 * usual->memory ||
            2 * node->memory * usual->cpus <= 3 * usual->memory * node->cpus)
            return FALSE;
    }
    return home->groups->len > 0;
}

static gboolean
is_scarce(const QbotRuleContext *before, const QbotNode *node)
{
    return (qbot_main_gres(before->job->extras) == NULL && has_gpus(node)) ||
           (before->partition != NULL && has_big_memory(node, before->partition));
}

gboolean
qbot_has_scarce_node_free(const QbotRuleContext *before, const QbotPartition *partition)
{
    QBOT_EACH (const QbotNodeGroup, group, partition->free_groups) {
        if (is_scarce(before, group->sample))
            return TRUE;
    }
    return FALSE;
}

/* Whether the job's own request is what rules out the nodes of its present partition. */
static gboolean
needs_other_nodes(const QbotRuleContext *before)
{
    const QbotExtras *extras = before->job->extras;

    return before->partition == NULL || extras->reservation != NULL || before->request.memory_over_cap > 0 ||
           !qbot_rule_place(before, &(QbotNodeFilter){0}).fits;
}

static gboolean
takes_scarce_nodes(const QbotRuleContext *before, const QbotRuleContext *after)
{
    if (after->partition == NULL || g_ptr_array_find(before->job->partitions, after->partition, NULL))
        return FALSE;

    guint64 ordinary = 0; /* as in QbotPlacement */
    gboolean any_scarce = FALSE;

    QBOT_EACH (const QbotNodeGroup, group, after->partition->groups) {
        if (is_scarce(before, group->sample))
            any_scarce = TRUE;
        else
            ordinary |= G_GUINT64_CONSTANT(1) << (group->sample->group % 64);
    }
    if (!any_scarce || needs_other_nodes(before))
        return FALSE;

    /* A partition may have ordinary nodes too, all of which are down, reserved or unfit for the job. */
    QbotPlacement open = qbot_place_on_open_nodes(after, 0);

    return (ordinary & (open.fits ? open.groups : G_MAXUINT64)) == 0;
}

QbotHarm
qbot_harm_of(const QbotRuleContext *before, const QbotRuleContext *after)
{
    const QbotJob *job = before->job, *changed = after->job;

    return (QbotHarm){
        .kept = qbot_share_kept(job, changed),
        .cost = cost_multiple(before, after),
        /* A hetjob starts as one, so the dependency of its first component goes on holding all of it. */
        .drops_dependency = changed->dependency.terms != job->dependency.terms &&
                            qbot_findings_find(before->findings, QBOT_CAUSE_SINGLETON_PARTS) == NULL &&
                            qbot_findings_find(before->findings, QBOT_CAUSE_DEPENDENCY_REQUEUED) == NULL,
        .takes_scarce_nodes = takes_scarce_nodes(before, after),
    };
}

void
qbot_harm_add(QbotHarm *sum, const QbotHarm *harm)
{
    sum->kept = MIN(sum->kept, harm->kept);
    sum->cost = MAX(sum->cost, harm->cost);
    sum->drops_dependency |= harm->drops_dependency;
}

QbotRank
qbot_harm_rank(const QbotHarm *harm)
{
    if (harm->drops_dependency)
        return QBOT_RANK_DEPENDENCY;
    if (harm->kept < 1)
        return QBOT_RANK_CUT;
    return harm->cost > 1 ? QBOT_RANK_COST : QBOT_RANK_WHOLE;
}

const char *
qbot_rank_name(QbotRank rank)
{
    static const char *const names[] = {
        [QBOT_RANK_WAIT] = "wait",     [QBOT_RANK_WHOLE] = "whole",
        [QBOT_RANK_RERUN] = "rerun",   [QBOT_RANK_COST] = "cost",
        [QBOT_RANK_CUT] = "cut",       [QBOT_RANK_ADVICE] = "advice",
        [QBOT_RANK_CANCEL] = "cancel", [QBOT_RANK_DEPENDENCY] = "dependency",
    };

    return names[rank];
}

/* Paying more is better than a cut, unless the extra cost is over ten times the share that a mild cut takes.
 * Nobody would pay 50 times as much to keep the last hour of two days. */
static gboolean
is_too_costly(const QbotHarm *costly, const QbotHarm *cut)
{
    return cut->kept >= QBOT_LEAST_KEPT_FOR_SOONER && costly->cost - cut->cost > 10 * (1 - cut->kept);
}

gboolean
qbot_harm_is_less(const QbotHarm *a, const QbotHarm *b)
{
    if (a->drops_dependency != b->drops_dependency)
        return b->drops_dependency;
    if (a->takes_scarce_nodes != b->takes_scarce_nodes)
        return b->takes_scarce_nodes;
    if (a->kept < 1 && b->kept < 1)
        return a->kept / a->cost > CLEARLY_MORE * b->kept / b->cost;
    if (a->kept < 1)
        return is_too_costly(b, a);
    if (b->kept < 1)
        return !is_too_costly(a, b);
    return a->cost * SAME_COST < b->cost;
}

gboolean
qbot_harm_is_none(const QbotHarm *harm)
{
    return harm->kept >= 1 && harm->cost <= 1 && !harm->takes_scarce_nodes;
}
