#include "bot/diagnose/placement/tres_totals.h"

#include "bot/diagnose/quirks/limit_checks.h"
#include "bot/diagnose/quirks/node_selection.h"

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
gres_total(const QbotJobRequest *request, const QbotGresRequest *gres, gint64 nodes, gboolean upper)
{
    gint64 tasks =
        upper && request->spare_cpus && qbot_has_quirk(request->settings, QBOT_QUIRK_SPARE_CPUS_GET_GRES)
            ? MAX(request->cpus, qbot_multiply(nodes, request->cpus_per_node))
            : request->tasks;

    return MAX(MAX(gres->per_job, qbot_multiply(gres->per_task, tasks)),
               qbot_multiply(qbot_gres_per_node(request, gres), nodes));
}

static void
add_whole_nodes(const QbotJobRequest *request, const QbotCandidate *candidate, gboolean upper,
                gint64 *amounts)
{
    const QbotNode *node = candidate->node;
    gint64 cpus = upper && qbot_has_quirk(request->settings, QBOT_QUIRK_IDLE_THREADS_COUNT_MEMORY)
                      ? node->cpus
                      : qbot_whole_node_cpus(request, node);
    gint64 memory =
        request->memory.per_cpu ? qbot_multiply(request->memory.size, cpus) : request->memory.size;

    add_to(amounts, QBOT_TRES_CPU, candidate->taken * node->cpus);
    add_to(amounts, QBOT_TRES_MEMORY, qbot_multiply(candidate->taken, memory));
    for (guint i = 0; i < node->gres_count; i++) {
        add_to(amounts, node->gres[i].tres, qbot_multiply(candidate->taken, node->gres[i].count));
        add_to(amounts, node->gres[i].model_tres, qbot_multiply(candidate->taken, node->gres[i].count));
    }
}

/* The CPUs that a job is charged for on_each CPUs on each of so many nodes, where some candidates hand out
 * single CPUs and others whole cores. upper says whether to give the most or the least. */
static gint64
cpus_on_mixed_nodes(const QbotJobRequest *request, const QbotCandidate *candidates, guint count, gint64 nodes,
                    gint64 on_each, gboolean upper)
{
    gint64 single = 0, cored = 0, named_single = 0, named_cored = 0, rounded = upper ? 0 : QBOT_UNLIMITED;

    for (guint i = 0; i < count; i++) {
        gint64 unit = qbot_cpu_unit(request, candidates[i].node);

        *(unit == 1 ? &single : &cored) += candidates[i].count;
        *(unit == 1 ? &named_single : &named_cored) += candidates[i].named;
        if (unit > 1)
            rounded = upper ? MAX(rounded, round_up(on_each, unit)) : MIN(rounded, round_up(on_each, unit));
    }

    gint64 rounding = CLAMP(upper ? nodes - named_single : nodes - single, named_cored, cored);

    return qbot_add(qbot_multiply(nodes, on_each),
                    rounding > 0 ? qbot_multiply(rounding, rounded - on_each) : 0);
}

/* Adds what a job is given on nodes that it shares with others. sample, which may be NULL, is the node by
 * whose cores the CPUs are rounded. */
static void
add_shared_nodes(const QbotJobRequest *request, const QbotCandidate *candidates, guint count,
                 const QbotNode *sample, gboolean upper, gint64 *amounts)
{
    gint64 nodes = amounts[QBOT_TRES_NODE], cpus = request->cpus;
    gint64 threads = sample != NULL ? sample->threads_per_core : 1;
    gint64 used = sample != NULL ? qbot_threads_used(request, sample) : 1;
    gint64 unit = sample != NULL ? MAX(qbot_cpu_unit(request, sample) * used / threads, 1) : 1;

    for (guint i = 0; i < request->extras->gres_count; i++) {
        const QbotGresRequest *gres = &request->extras->gres[i];
        gint64 total = gres_total(request, gres, nodes, upper);

        add_to(amounts, gres->tres, total);
        add_to(amounts, gres->model_tres, total);
        cpus = MAX(cpus, qbot_multiply(total, qbot_cpus_per_gres(request, gres) * (upper ? threads : 1)));
    }

    gboolean whole_tasks = request->node_raised && !upper &&
                           qbot_has_quirk(request->settings, QBOT_QUIRK_ADDED_CPUS_ROUNDED_DOWN);
    gint64 on_each =
        request->cpus_per_node - (whole_tasks ? request->cpus_per_node % request->cpus_per_task : 0);
    gboolean all_threads = request->extras->threads_per_core == 0 && request->extras->tasks_per_core == 0 &&
                           !request->settings->one_task_per_core;
    gboolean even = cpus <= qbot_multiply(nodes, on_each);

    if (upper && request->extras->tasks_per_core > 0)
        cpus = MAX(cpus, qbot_multiply(request->tasks, round_up(request->cpus_per_task, used)));
    /* Tasks may be spread so that each node has a core that is only partly used, and whole cores
     * are charged. */
    if (upper && !even && request->cpus_per_task % unit != 0 && cpus < QBOT_UNLIMITED / 2)
        cpus = (cpus + nodes * (unit - 1)) / unit * unit;
    cpus = MAX(round_up(cpus, unit), qbot_multiply(nodes, round_up(on_each, unit)));
    if (all_threads && count > 1 && (even || unit == 1)) {
        gint64 mixed = cpus_on_mixed_nodes(request, candidates, count, nodes, on_each, upper);

        cpus = even ? mixed : MAX(cpus, mixed);
    }
    amounts[QBOT_TRES_CPU] =
        all_threads || request->settings->unit == QBOT_UNIT_CPU ? cpus : qbot_multiply(cpus / used, threads);
    if (request->extras->threads_per_core == 0)
        cpus = amounts[QBOT_TRES_CPU];
    add_to(amounts, QBOT_TRES_MEMORY,
           qbot_multiply(request->memory.size, request->memory.per_cpu ? cpus : nodes));
}

/* Billing is the sum of the TRES times the partition's TRESBillingWeights. With PriorityFlags=MAX_TRES, only
 * the largest of a node's own resources counts. With MAX_TRES_GRES, GRES are added on top of that. */
double
qbot_billing(const QbotSnapshot *snapshot, const QbotJobRequest *request, const gint64 *amounts)
{
    const double *weights = request->partition->billing_weights;
    double sum = 0, largest = 0;

    if (weights == NULL)
        return (double)amounts[QBOT_TRES_CPU];
    for (guint i = 0; i < snapshot->tres->len; i++) {
        double cost = weights[i] * (double)amounts[i];

        if (request->settings->bills_largest && cost > 0 &&
            (i < QBOT_TRES_FIXED ||
             (!request->settings->bills_gres_apart && g_str_has_prefix(snapshot->tres->pdata[i], "gres/"))))
            largest = MAX(largest, cost);
        else
            sum += cost;
    }
    return CLAMP(sum + largest, 0, 1e18);
}

void
qbot_tres_totals(const QbotSnapshot *snapshot, const QbotJobRequest *request, const QbotCandidate *candidates,
                 guint count, gboolean upper, gint64 *amounts)
{
    const QbotExtras *extras = request->extras;
    const QbotNode *sample = NULL;

    memset(amounts, 0, snapshot->tres->len * sizeof *amounts);
    for (guint i = 0; i < count; i++) {
        const QbotNode *node = candidates[i].node;

        if (candidates[i].taken == 0)
            continue;
        if (sample == NULL || (qbot_cpu_unit(request, node) > qbot_cpu_unit(request, sample)) == upper)
            sample = node;
        amounts[QBOT_TRES_NODE] += candidates[i].taken;
        if (request->all_memory)
            add_to(amounts, QBOT_TRES_MEMORY, candidates[i].taken * node->memory);
        if (request->whole_nodes)
            add_whole_nodes(request, &candidates[i], upper, amounts);
    }
    amounts[QBOT_TRES_NODE] = MAX(amounts[QBOT_TRES_NODE], request->min_nodes);
    if (!request->whole_nodes || sample == NULL)
        add_shared_nodes(request, candidates, count, sample, upper, amounts);
    for (guint i = 0; i < extras->gres_count; i++) {
        gint64 devices = 0;

        for (guint j = 0; upper && request->whole_nodes && j < count; j++)
            devices +=
                candidates[j].taken * qbot_gres_on(request, candidates[j].node,
                                                   &(QbotGresRequest){.name = extras->gres[i].name}, FALSE);
        devices = MAX(devices, gres_total(request, &extras->gres[i], amounts[QBOT_TRES_NODE], upper));
        add_to(amounts, QBOT_TRES_MEMORY,
               qbot_multiply(devices, qbot_memory_per_gres(request, &extras->gres[i])));
    }
    for (guint i = 0; i < extras->licence_count && !extras->any_licence; i++)
        add_to(amounts, extras->licences[i].tres, extras->licences[i].count);
    if (!request->settings->counts_memory && !upper &&
        qbot_has_quirk(request->settings, QBOT_QUIRK_UNCOUNTED_MEMORY_IS_ZERO))
        amounts[QBOT_TRES_MEMORY] = 0;
    amounts[QBOT_TRES_BILLING] = (gint64)qbot_billing(snapshot, request, amounts);
}
