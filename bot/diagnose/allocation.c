#include "bot/diagnose/allocation.h"

#include <string.h>

static gint64
round_up(gint64 amount, gint64 unit)
{
    return qbot_multiply(qbot_divide_up(amount, unit), unit);
}

static void
add_to(gint64 *amounts, int tres, gint64 amount)
{
    if (tres != QBOT_TRES_NONE)
        amounts[tres] = qbot_add(amounts[tres], amount);
}

static gint64
gres_total(const QbotShape *shape, const QbotGresRequest *gres, gint64 nodes, gboolean generous)
{
    /* With CPUs to spare, Slurm may hand out devices as if each CPU were a task. */
    gint64 tasks = generous && shape->spare_cpus
                       ? MAX(shape->cpus, qbot_multiply(nodes, shape->cpus_per_node))
                       : shape->tasks;

    return MAX(MAX(gres->per_job, qbot_multiply(gres->per_task, tasks)),
               qbot_multiply(qbot_shape_gres_per_node(shape, gres), nodes));
}

static void
add_whole_nodes(const QbotShape *shape, const QbotOffer *offer, gboolean generous, gint64 *amounts)
{
    const QbotNode *node = offer->node;
    /* A limit may count memory for the threads that --threads-per-core leaves idle. */
    gint64 cpus = generous ? node->cpus : qbot_whole_node_cpus(shape, node);
    gint64 memory = shape->memory.per_cpu ? qbot_multiply(shape->memory.size, cpus) : shape->memory.size;

    add_to(amounts, QBOT_TRES_CPU, offer->taken * node->cpus);
    add_to(amounts, QBOT_TRES_MEMORY, qbot_multiply(offer->taken, memory));
    for (guint i = 0; i < node->gres_count; i++) {
        add_to(amounts, node->gres[i].tres, qbot_multiply(offer->taken, node->gres[i].count));
        add_to(amounts, node->gres[i].model_tres, qbot_multiply(offer->taken, node->gres[i].count));
    }
}

/* The least, or the most, CPUs for on_each on so many nodes, where some hand out single CPUs and others
 * cores. */
static gint64
cpus_on_mixed_nodes(const QbotShape *shape, const QbotOffer *offers, guint count, gint64 nodes,
                    gint64 on_each, gboolean generous)
{
    gint64 single = 0, cored = 0, named_single = 0, named_cored = 0, rounded = generous ? 0 : QBOT_UNLIMITED;

    for (guint i = 0; i < count; i++) {
        gint64 unit = qbot_cpu_unit(shape, offers[i].node);

        *(unit == 1 ? &single : &cored) += offers[i].count;
        *(unit == 1 ? &named_single : &named_cored) += offers[i].named;
        if (unit > 1)
            rounded =
                generous ? MAX(rounded, round_up(on_each, unit)) : MIN(rounded, round_up(on_each, unit));
    }

    gint64 rounding = CLAMP(generous ? nodes - named_single : nodes - single, named_cored, cored);

    return qbot_add(qbot_multiply(nodes, on_each),
                    rounding > 0 ? qbot_multiply(rounding, rounded - on_each) : 0);
}

/* sample is nullable. */
static void
add_shared_nodes(const QbotShape *shape, const QbotOffer *offers, guint count, const QbotNode *sample,
                 gboolean generous, gint64 *amounts)
{
    gint64 nodes = amounts[QBOT_TRES_NODE], cpus = shape->cpus;
    gint64 threads = sample != NULL ? sample->threads_per_core : 1;
    gint64 used = sample != NULL ? qbot_threads_used(shape, sample) : 1;
    gint64 unit = sample != NULL ? MAX(qbot_cpu_unit(shape, sample) * used / threads, 1) : 1;

    for (guint i = 0; i < shape->extras->gres_count; i++) {
        const QbotGresRequest *gres = &shape->extras->gres[i];
        gint64 total = gres_total(shape, gres, nodes, generous);

        add_to(amounts, gres->tres, total);
        add_to(amounts, gres->model_tres, total);
        cpus = MAX(cpus, qbot_multiply(total, qbot_shape_cpus_each(shape, gres) * (generous ? threads : 1)));
    }

    /* Of the CPUs that Slurm adds for memory, it may hand out only those that make up whole tasks. */
    gint64 on_each = shape->cpus_per_node -
                     (shape->node_raised && !generous ? shape->cpus_per_node % shape->cpus_per_task : 0);
    gboolean all_threads = shape->extras->threads_per_core == 0 && shape->extras->tasks_per_core == 0 &&
                           !shape->settings->one_task_per_core;
    gboolean even = cpus <= qbot_multiply(nodes, on_each);

    if (generous && shape->extras->tasks_per_core > 0)
        cpus = MAX(cpus, qbot_multiply(shape->tasks, round_up(shape->cpus_per_task, used)));
    /* Tasks may fall on the nodes so that each has a core that is only partly used. */
    if (generous && !even && shape->cpus_per_task % unit != 0 && cpus < QBOT_UNLIMITED / 2)
        cpus = (cpus + nodes * (unit - 1)) / unit * unit;
    cpus = MAX(round_up(cpus, unit), qbot_multiply(nodes, round_up(on_each, unit)));
    if (all_threads && count > 1 && (even || unit == 1)) {
        gint64 mixed = cpus_on_mixed_nodes(shape, offers, count, nodes, on_each, generous);

        cpus = even ? mixed : MAX(cpus, mixed);
    }
    amounts[QBOT_TRES_CPU] =
        all_threads || shape->settings->unit == QBOT_UNIT_CPU ? cpus : qbot_multiply(cpus / used, threads);
    if (shape->extras->threads_per_core == 0)
        cpus = amounts[QBOT_TRES_CPU];
    add_to(amounts, QBOT_TRES_MEMORY,
           qbot_multiply(shape->memory.size, shape->memory.per_cpu ? cpus : nodes));
}

static gint64
billing_of(const QbotSnapshot *snapshot, const QbotShape *shape, const gint64 *amounts)
{
    const double *weights = shape->partition->billing_weights;
    double sum = 0, largest = 0;

    if (weights == NULL)
        return amounts[QBOT_TRES_CPU];
    for (guint i = 0; i < snapshot->tres->len; i++) {
        double cost = weights[i] * (double)amounts[i];

        if (shape->settings->bills_largest && cost > 0 &&
            (i < QBOT_TRES_FIXED || g_str_has_prefix(snapshot->tres->pdata[i], "gres/")))
            largest = MAX(largest, cost);
        else
            sum += cost;
    }
    return (gint64)CLAMP(sum + largest, 0, 1e18);
}

void
qbot_allocation_add_up(const QbotSnapshot *snapshot, const QbotShape *shape, const QbotOffer *offers,
                       guint count, gboolean generous, gint64 *amounts)
{
    const QbotExtras *extras = shape->extras;
    const QbotNode *sample = NULL;

    memset(amounts, 0, snapshot->tres->len * sizeof *amounts);
    for (guint i = 0; i < count; i++) {
        const QbotNode *node = offers[i].node;

        if (offers[i].taken == 0)
            continue;
        if (sample == NULL || (qbot_cpu_unit(shape, node) > qbot_cpu_unit(shape, sample)) == generous)
            sample = node;
        amounts[QBOT_TRES_NODE] += offers[i].taken;
        if (shape->all_memory)
            add_to(amounts, QBOT_TRES_MEMORY, offers[i].taken * node->memory);
        if (shape->whole_nodes)
            add_whole_nodes(shape, &offers[i], generous, amounts);
    }
    amounts[QBOT_TRES_NODE] = MAX(amounts[QBOT_TRES_NODE], shape->min_nodes);
    if (!shape->whole_nodes || sample == NULL)
        add_shared_nodes(shape, offers, count, sample, generous, amounts);
    for (guint i = 0; i < extras->gres_count; i++) {
        gint64 devices = 0;

        for (guint j = 0; generous && shape->whole_nodes && j < count; j++)
            devices += offers[j].taken *
                       qbot_gres_on(offers[j].node, &(QbotGresRequest){.name = extras->gres[i].name}, FALSE);
        devices = MAX(devices, gres_total(shape, &extras->gres[i], amounts[QBOT_TRES_NODE], generous));
        add_to(amounts, QBOT_TRES_MEMORY,
               qbot_multiply(devices, qbot_shape_memory_each(shape, &extras->gres[i])));
    }
    for (guint i = 0; i < extras->licence_count && !extras->any_licence; i++)
        add_to(amounts, extras->licences[i].tres, extras->licences[i].count);
    /* Where memory is not handed out, a job that has been placed counts as having none. */
    if (!shape->settings->counts_memory && !generous)
        amounts[QBOT_TRES_MEMORY] = 0;
    amounts[QBOT_TRES_BILLING] = billing_of(snapshot, shape, amounts);
}
