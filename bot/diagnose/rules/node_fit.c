#include "bot/diagnose/rules/node_fit.h"

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/placement/network.h"
#include "bot/diagnose/rules/shards.h"
#include "bot/diagnose/rules/size_facts.h"

#define BY_SIZE (QBOT_BY_FEWER_CPUS | QBOT_BY(MEMORY) | QBOT_BY(GRES))

static const struct {
    QbotNeeds need;
    const char *fact, *lack;
    guint adjustments;
} requirements[] = {
    {QBOT_NEED_CPUS, "with_cpus", "lacks_cpus",
     QBOT_BY(MORE_NODES) | QBOT_BY(TASKS) | QBOT_BY(CPUS_PER_TASK)},
    {QBOT_NEED_MEMORY, "with_memory", "lacks_memory", QBOT_BY(MEMORY)},
    {QBOT_NEED_GRES, "with_gres", "lacks_gres", QBOT_BY(GRES)},
    {QBOT_NEED_FEATURES, "with_features", "lacks_features", QBOT_BY(FEATURES)},
    {QBOT_NEED_DISK, "with_disk", "lacks_disk", QBOT_BY(DISK)},
    {QBOT_NEED_LAYOUT, "with_layout", "lacks_layout", 0},
};

static gboolean
meets(const QbotJobRequest *request, const QbotNode *node, QbotNeeds needs)
{
    const QbotFeatures *features = request->extras->features;

    for (guint choice = 0; choice < (features != NULL ? MAX(features->choices, 1) : 1); choice++) {
        if (qbot_node_capacity(request, node, needs, 0, choice).tasks > 0)
            return TRUE;
    }
    return FALSE;
}

static gint64
count_meeting(const QbotRuleContext *c, QbotNeeds needs)
{
    gint64 count = 0;

    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups) {
        if (qbot_filter_passes(&c->filter, group->sample) &&
            (needs == 0 || meets(&c->request, group->sample, needs)))
            count += group->count;
    }
    return count;
}

static QbotNeeds
needs_asked(const QbotJobRequest *request)
{
    const QbotExtras *extras = request->extras;

    return QBOT_NEED_CPUS | (request->memory.size > 0 ? QBOT_NEED_MEMORY : 0) |
           (extras->gres_count > 0 ? QBOT_NEED_GRES : 0) |
           (extras->features != NULL ? QBOT_NEED_FEATURES : 0) | (extras->disk > 0 ? QBOT_NEED_DISK : 0) |
           (extras->sockets_per_node > 0 || extras->cores_per_socket > 0 ? QBOT_NEED_LAYOUT : 0);
}

/* Describes the GRES request that no node meets, or else the first, and the most of it that one node has. */
static void
describe_gres(const QbotRuleContext *c, QbotFinding *finding)
{
    const QbotGresRequest *hardest = NULL;
    gint64 largest = 0;

    for (guint i = 0; i < c->request.extras->gres_count; i++) {
        const QbotGresRequest *gres = &c->request.extras->gres[i];
        gint64 most = 0;

        QBOT_EACH (const QbotNodeGroup, group, c->partition->groups) {
            if (qbot_filter_passes(&c->filter, group->sample))
                most = MAX(most, qbot_gres_on(&c->request, group->sample, gres, FALSE));
        }
        if (hardest == NULL || most < qbot_gres_per_node(&c->request, gres)) {
            hardest = gres;
            largest = most;
        }
    }
    if (hardest == NULL)
        return;

    const char *name = qbot_arena_take(
        c->details, g_strconcat("gres/", hardest->name, hardest->model ? ":" : NULL, hardest->model, NULL));

    qbot_fact_amount(finding, "gres", qbot_gres_per_node(&c->request, hardest), name);
    qbot_fact_amount(finding, "largest_gres", largest, name);
    if (largest > 0 && largest < qbot_gres_per_node(&c->request, hardest) &&
        qbot_list_has("shard,mps", hardest->name) && !c->request.settings->spreads_shards)
        qbot_fact_text(finding, "on_one_gpu", g_str_equal(hardest->name, "mps") ? "MPS units" : "shards");

    gint64 in_all = MAX(hardest->per_job, qbot_multiply(hardest->per_task, c->request.tasks));

    if (in_all > 0 && c->request.max_nodes > 1)
        qbot_fact_amount(finding, "gres_in_all", in_all, name);
    if (hardest->per_task > 0 && c->request.max_nodes > 1)
        qbot_fact_amount(finding, "gres_per_task", hardest->per_task, name);
}

/* The nodes are counted by the very amount that the sentence names, so that sinfo bears it out. Where jobs do
 * not use memory up, Slurm tests --mem-per-cpu for one CPU only. */
static void
describe_memory(const QbotRuleContext *c, QbotFinding *finding, gint64 cpus)
{
    const QbotJobRequest *request = &c->request;
    gint64 memory = qbot_multiply(request->memory.size,
                                  request->memory.per_cpu && request->settings->counts_memory ? cpus : 1);
    gint64 count = 0;

    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups)
        count += qbot_filter_passes(&c->filter, group->sample) && group->sample->memory >= memory
                     ? group->count
                     : 0;
    qbot_fact_amount(finding, "memory", memory, "mem");
    if (memory > 0)
        qbot_fact_count(finding, "with_memory", count);
}

static QbotPlacement
place_despite(const QbotRuleContext *c, QbotObstacles waived)
{
    QbotJobRequest request = c->request;

    request.waived |= waived;
    return qbot_place(&request, &c->filter);
}

/* Says why nodes that look large enough are not. */
static void
describe_losses(const QbotRuleContext *c, QbotFinding *finding, gint64 most_cpus)
{
    gboolean leaves_threads = FALSE, capped = FALSE;

    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups) {
        leaves_threads |= qbot_threads_used(&c->request, group->sample) < group->sample->threads_per_core;
        capped |= qbot_cpu_cap(c->partition, group->sample) < group->sample->cpus;
    }
    if (leaves_threads || (c->request.memory.per_cpu && finding->key.detail == QBOT_NEED_MEMORY))
        qbot_describe_threads(c, finding);
    if (capped && !c->request.whole_nodes)
        qbot_fact_amount(finding, "cpu_cap", most_cpus, "cpu");
    if (c->request.extras->beside_gres)
        qbot_fact_flag(finding, "beside_gpus", place_despite(c, QBOT_OBSTACLE_BINDING).fits);
    if (qbot_cpus_required(&c->request) > c->request.cpus_per_node)
        qbot_fact_count(finding, "task_share", c->request.task_share);
    qbot_describe_per_gpu(c, finding, TRUE, TRUE);
}

static void
describe_requirements(const QbotRuleContext *c, QbotFinding *finding, gint64 with_all)
{
    const QbotJobRequest *request = &c->request;
    gint64 most_cpus = 0, most_memory = 0;

    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups) {
        if (!qbot_filter_passes(&c->filter, group->sample))
            continue;
        most_cpus = MAX(most_cpus, MIN(group->sample->cpus, qbot_cpu_cap(c->partition, group->sample)));
        most_memory = MAX(most_memory, group->sample->memory);
    }

    for (guint i = 0; i < G_N_ELEMENTS(requirements); i++) {
        if (needs_asked(request) & requirements[i].need & ~QBOT_NEED_MEMORY)
            qbot_fact_count(finding, requirements[i].fact, count_meeting(c, requirements[i].need));
    }

    qbot_fact_count(finding, "nodes", count_meeting(c, 0));
    qbot_fact_count(finding, "with_all", with_all);
    qbot_fact_flag(finding, "several_needs", needs_asked(request) != QBOT_NEED_CPUS);
    qbot_fact_flag(finding, "layout", (needs_asked(request) & QBOT_NEED_LAYOUT) != 0);
    qbot_fact_amount(finding, "cpus", qbot_cpus_required(request), "cpu");
    qbot_fact_amount(finding, "largest_cpus", most_cpus, "cpu");
    describe_memory(c, finding, request->whole_nodes ? most_cpus : qbot_cpus_required(request));
    qbot_fact_amount(finding, "largest_memory", most_memory, "mem");
    if (request->extras->features != NULL)
        qbot_fact_text(finding, "features", request->extras->features->text);
    if (request->extras->disk > 0)
        qbot_fact_amount(finding, "disk", request->extras->disk, "disk");
    if (request->raised_for_memory)
        qbot_fact_amount(finding, "memory_per_cpu", c->partition->max_memory.size, "mem");
    if (request->whole_nodes && c->partition->max_cpus_per_node < c->partition->largest_cpus)
        qbot_fact_flag(finding, "exclusive_capped", TRUE);
    describe_gres(c, finding);
    describe_losses(c, finding, most_cpus);
}

static QbotFinding *
report(const QbotRuleContext *c, QbotCause cause, guint adjustments)
{
    QbotFinding *finding = qbot_report(c, cause, QBOT_VERDICT_NEVER, c->partition->name);

    finding->adjustments = adjustments | (c->filter.within != NULL ? QBOT_BY(RESERVATION) : 0);
    qbot_fact_text(finding, "partition", c->partition->name);
    if (c->filter.within != NULL)
        qbot_fact_text(finding, "reservation", c->filter.within->name);
    return finding;
}

static gboolean
check_totals(const QbotRuleContext *c)
{
    const QbotPartition *partition = c->partition;
    gint64 nodes = partition->nodes->nodes->len;
    gint64 cpus = MIN(partition->total_cpus, qbot_multiply(partition->max_cpus_per_node, nodes));
    gboolean too_many_nodes = c->job->size.min_nodes > nodes;

    if (!too_many_nodes && (c->job->size.cpus <= cpus || c->request.max_nodes == 1))
        return TRUE;

    QbotFinding *finding =
        report(c, QBOT_CAUSE_PARTITION_TOO_SMALL, too_many_nodes ? QBOT_BY(NODES) : QBOT_BY_FEWER_CPUS);

    /* This and the need below are part of stored problem keys. */
    finding->key.detail = too_many_nodes;
    qbot_fact_amount(finding, "asked", too_many_nodes ? c->job->size.min_nodes : c->job->size.cpus,
                     too_many_nodes ? "node" : "cpu");
    qbot_fact_amount(finding, "total", too_many_nodes ? nodes : cpus, too_many_nodes ? "node" : "cpu");
    return FALSE;
}

static gboolean
check_named(const QbotRuleContext *c)
{
    const QbotExtras *extras = c->request.extras;

    for (guint i = 0; extras->named != NULL && i < extras->named->nodes->len; i++) {
        const QbotNode *node = extras->named->nodes->pdata[i];
        gboolean outside = !qbot_node_set_has(c->partition->nodes, node),
                 excluded = qbot_node_set_has(extras->excluded, node);
        gboolean unreserved = !qbot_filter_passes(&c->filter, node);

        if (!outside && !excluded && !unreserved && meets(&c->request, node, QBOT_NEED_ALL))
            continue;

        QbotFinding *finding = report(c, QBOT_CAUSE_NAMED_NODE_UNFIT, QBOT_BY(NAMED_NODES));

        qbot_fact_text(finding, "node", node->name);
        qbot_fact_flag(finding,
                       outside      ? "outside"
                       : excluded   ? "excluded"
                       : unreserved ? "unreserved"
                                    : "too_small",
                       TRUE);
        qbot_fact_amount(finding, "node_cpus", node->cpus, "cpu");
        qbot_fact_amount(finding, "node_memory", node->memory, "mem");
        return FALSE;
    }
    return TRUE;
}

/* Blames the first requirement that no node meets. If each is met by some node, it blames
 * their combination. */
static QbotFinding *
report_no_node(const QbotRuleContext *c)
{
    for (guint i = 0; i < G_N_ELEMENTS(requirements); i++) {
        if (count_meeting(c, requirements[i].need) > 0)
            continue;

        QbotFinding *finding = report(c, QBOT_CAUSE_NO_NODE_FITS, requirements[i].adjustments);

        qbot_fact_flag(finding, requirements[i].lack, TRUE);
        finding->key.detail = requirements[i].need;
        finding->adjustments |= c->request.raised_for_memory ? QBOT_BY(MEMORY) : 0;
        /* With --ntasks-per-gpu, the tasks are cut by cutting the GPUs. */
        finding->adjustments |= c->request.task_share > 0 ? QBOT_BY(GRES) : 0;
        return finding;
    }

    QbotFinding *finding = report(c, QBOT_CAUSE_NO_NODE_FITS, BY_SIZE | QBOT_BY(FEATURES) | QBOT_BY(DISK));

    qbot_fact_flag(finding, "lacks_combination", TRUE);
    return finding;
}

static QbotFinding *
report_too_few(const QbotRuleContext *c, const QbotPlacement *placement)
{
    const QbotJobRequest *request = &c->request;
    guint adjustments = BY_SIZE | QBOT_BY(EXCLUDED_NODES) | QBOT_BY(NAMED_NODES) | QBOT_BY(FEATURES);
    gboolean needs_more_nodes = placement->nodes > request->max_nodes;

    /* Where some nodes fit but too few, asking for fewer nodes does less harm than cutting the memory or GRES
     * on each. */
    if (placement->nodes < request->min_nodes && placement->nodes > 0)
        adjustments &= ~(QBOT_BY(MEMORY) | QBOT_BY(GRES));

    QbotFinding *finding =
        report(c, QBOT_CAUSE_TOO_FEW_NODES, adjustments | (needs_more_nodes ? QBOT_BY(MORE_NODES) : 0));

    qbot_fact_amount(finding, "asked_nodes", request->min_nodes, "node");
    qbot_fact_amount(finding, "asked_cpus", request->cpus, "cpu");
    if (needs_more_nodes)
        qbot_fact_amount(finding, "most_nodes", request->max_nodes, "node");
    else
        qbot_fact_amount(finding, "usable_cpus", placement->cpus, "cpu");
    if (needs_more_nodes && c->job->size.tasks_per_node > 0 &&
        qbot_multiply(c->job->size.tasks_per_node, request->max_nodes) < c->job->size.tasks)
        qbot_fact_count(finding, "tasks_per_node", c->job->size.tasks_per_node);
    if (request->extras->excluded != NULL)
        qbot_fact_text(finding, "excluded", request->extras->excluded->text);
    return finding;
}

/* Returns FALSE if it has reported that only the network keeps the job from fitting. */
static gboolean
check_together(const QbotRuleContext *c)
{
    QbotPlacement anywhere = place_despite(c, QBOT_OBSTACLE_APART);

    if (!anywhere.fits)
        return TRUE;

    QbotFinding *finding = report(c, QBOT_CAUSE_NO_NODES_TOGETHER,
                                  QBOT_BY(NETWORK) | QBOT_BY(NAMED_NODES) | QBOT_BY(EXCLUDED_NODES) |
                                      QBOT_BY_FEWER_NODES | QBOT_BY(TASKS) | QBOT_BY(GRES));

    qbot_fact_flag(finding, "contiguous", qbot_needs_neighbours(&c->request));
    qbot_fact_count(finding, "suitable", anywhere.nodes);
    if (c->request.extras->named != NULL)
        qbot_fact_text(finding, "named", c->request.extras->named->text);
    if (c->details != NULL)
        qbot_fact_count(finding, "together", qbot_most_nodes_together(&c->request, &c->filter, FALSE));
    return FALSE;
}

/* Slurm knows which cores each GPU is bound to, and what its tree of switches lacks. Once it has found no
 * node for the job, the worse guess about those is the true one. */
static gboolean
slurm_knows_better(const QbotRuleContext *c)
{
    gboolean off_the_tree = FALSE;

    if (c->job->priority != 0 || !qbot_slurm_says(c, "BadConstraints"))
        return FALSE;
    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups)
        off_the_tree |= group->sample->island == QBOT_NO_SWITCH;
    return off_the_tree || c->job->extras->beside_gres;
}

gboolean
qbot_check_fit(QbotRuleContext *c)
{
    if (slurm_knows_better(c))
        c->request.bound = QBOT_PESSIMISTIC;

    QbotPlacement placement = qbot_rule_place(c, &c->filter);

    c->groups = placement.groups;
    if (placement.fits) {
        qbot_check_shards(c);
        return TRUE;
    }
    /* Nodes that Slurm does not show, such as cloud nodes that are off, may fit, unless Slurm's reason says
     * that none does. */
    if (c->partition->nodes->unseen > 0 && c->bound == QBOT_OPTIMISTIC &&
        !qbot_slurm_says(c, QBOT_FIT_REASONS))
        return FALSE;
    if (!check_totals(c))
        return FALSE;

    if ((placement.several || c->request.settings->topology == QBOT_TOPOLOGY_TREE) && !check_together(c))
        return FALSE;

    gboolean some = count_meeting(c, QBOT_NEED_ALL) > 0;

    if (some && !check_named(c))
        return FALSE;

    QbotFinding *finding = some ? report_too_few(c, &placement) : report_no_node(c);

    if (c->details != NULL)
        describe_requirements(c, finding, placement.nodes);
    return FALSE;
}
