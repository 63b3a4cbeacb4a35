#include "bot/diagnose/placement/node_capacity.h"

#include "bot/diagnose/placement/sharing.h"
#include "bot/diagnose/quirks/node_selection.h"

gint64
qbot_gres_on(const QbotJobRequest *request, const QbotNode *node, const QbotGresRequest *gres,
             gboolean only_free)
{
    gint64 count = 0;

    for (guint i = 0; i < node->gres_count; i++) {
        const QbotGres *present = &node->gres[i];

        if (!qbot_gres_matches(present, gres))
            continue;
        if (present->on_one_gpu > 0 && !request->settings->spreads_shards)
            count = MAX(count, only_free ? present->free_on_one_gpu : present->on_one_gpu);
        else if (only_free)
            count += present->count - present->used -
                     (qbot_heeds(request, QBOT_OBSTACLE_SPLIT_GPUS) ? present->split : 0);
        else
            count += present->count;
    }
    return count;
}

gint64
qbot_cpu_cap(const QbotPartition *partition, const QbotNode *node)
{
    gint64 cores = partition->max_cpus_per_socket / node->threads_per_core;

    return partition->max_cpus_per_socket > 0
               ? MIN(partition->max_cpus_per_node, node->sockets * cores * node->threads_per_core)
               : partition->max_cpus_per_node;
}

gint64
qbot_threads_used(const QbotJobRequest *request, const QbotNode *node)
{
    gint64 tasks = request->extras->tasks_per_core > 0 ? request->extras->tasks_per_core
                                                       : (request->settings->one_task_per_core ? 1 : 0);
    gint64 threads = node->threads_per_core;

    if (tasks > 0)
        threads = MIN(threads, qbot_multiply(tasks, request->cpus_per_task));
    return request->extras->threads_per_core > 0 ? MIN(threads, request->extras->threads_per_core) : threads;
}

gint64
qbot_cpu_unit(const QbotJobRequest *request, const QbotNode *node)
{
    switch (request->settings->unit) {
    case QBOT_UNIT_CPU:
        return 1;
    case QBOT_UNIT_SOCKET:
        return MAX(node->cpus / node->sockets, 1);
    default:
        return node->threads_per_core;
    }
}

gint64
qbot_whole_node_cpus(const QbotJobRequest *request, const QbotNode *node)
{
    return request->extras->threads_per_core > 0
               ? node->cpus * qbot_threads_used(request, node) / node->threads_per_core
               : node->cpus;
}

static gint64
usable_cpus(const QbotJobRequest *request, const QbotNode *node, QbotNeeds in_use)
{
    gint64 used = in_use & QBOT_NEED_CPUS ? node->cpus_used : 0;
    gint64 cap = qbot_cpu_cap(request->partition, node);

    if (request->whole_nodes && (used > 0 || node->cpus > request->partition->max_cpus_per_node))
        return 0;
    /* The cap is on all of the partition's jobs together, and Slurm does not show whose the used CPUs are. */
    if (cap < node->cpus && in_use == QBOT_NEED_ALL && qbot_heeds(request, QBOT_OBSTACLE_CPU_CAP))
        cap = MAX(cap - used, 0);
    if (request->spare_cpus && request->bound == QBOT_OPTIMISTIC && request->cpus_per_task <= cap &&
        qbot_has_quirk(request->settings, QBOT_QUIRK_SPARE_CPUS_PASS_MAXIMUM))
        cap = MAX(cap, request->cpus_per_node);
    if ((request->node_raised || request->all_memory) && request->bound == QBOT_PESSIMISTIC &&
        request->extras->tasks_per_core > 0 &&
        qbot_has_quirk(request->settings, QBOT_QUIRK_SPARE_CPUS_NEED_CORES))
        cap = MIN(cap, node->cpus / node->threads_per_core);
    return MIN((node->cpus - used) * qbot_threads_used(request, node) / node->threads_per_core, cap);
}

static gint64
usable_memory(const QbotJobRequest *request, const QbotNode *node, QbotNeeds in_use)
{
    return node->memory -
           (in_use & QBOT_NEED_MEMORY && request->settings->counts_memory ? node->memory_used : 0);
}

/* The most CPUs for which there is memory. */
static gint64
cpus_with_memory(const QbotJobRequest *request, const QbotNode *node, QbotNeeds in_use)
{
    gint64 memory = usable_memory(request, node, in_use);

    if (request->all_memory)
        return memory == node->memory ? QBOT_UNLIMITED : 0;
    if (request->memory.size > memory)
        return 0;
    if (!request->memory.per_cpu || request->memory.size == 0 || !request->settings->counts_memory)
        return QBOT_UNLIMITED;

    gint64 cpus = memory / request->memory.size, threads = qbot_threads_used(request, node);

    if (request->whole_nodes)
        return cpus >= qbot_whole_node_cpus(request, node) ? QBOT_UNLIMITED : 0;
    if (request->settings->unit == QBOT_UNIT_CPU)
        return cpus;
    /* A task that has a core to itself is given memory for all of its threads. */
    if (threads == 1 && request->extras->threads_per_core == 0)
        return (cpus - (request->bound == QBOT_PESSIMISTIC ? cpus % qbot_cpu_unit(request, node) : 0)) /
               node->threads_per_core;
    return cpus - cpus % MAX(threads * qbot_cpu_unit(request, node) / node->threads_per_core, 1);
}

gint64
qbot_usable_gres_on(const QbotJobRequest *request, const QbotNode *node, const QbotGresRequest *gres,
                    QbotNeeds in_use)
{
    gint64 count = qbot_gres_on(request, node, gres, (in_use & QBOT_NEED_GRES) != 0);
    gint64 cpus_each = qbot_cpus_per_gres(request, gres), memory_each = qbot_memory_per_gres(request, gres);

    if (cpus_each > 0)
        count = MIN(count, usable_cpus(request, node, in_use) / cpus_each);
    if (cpus_each > 0 && request->bound == QBOT_PESSIMISTIC)
        count = MIN(count, cpus_with_memory(request, node, in_use) / cpus_each);
    if (gres->tasks_each > 0 && request->task_share > 0 && request->bound == QBOT_PESSIMISTIC)
        count = MIN(count, request->task_share / gres->tasks_each);
    if (memory_each > 0 && request->settings->counts_memory)
        count = MIN(count, usable_memory(request, node, in_use) / memory_each);
    /* A job that takes the whole node is given all of its GRES, and then needs the CPUs and memory for all of
     * them. */
    if (request->bound == QBOT_PESSIMISTIC && request->whole_nodes &&
        count < qbot_gres_on(request, node, gres, FALSE))
        return 0;
    return count;
}

/* The most tasks for which the node has GRES. */
static gint64
tasks_with_gres(const QbotJobRequest *request, const QbotNode *node, QbotNeeds needs, QbotNeeds in_use)
{
    gint64 tasks = QBOT_UNLIMITED;

    for (guint i = 0; i < request->extras->gres_count; i++) {
        const QbotGresRequest *gres = &request->extras->gres[i];
        gint64 count = needs == QBOT_NEED_GRES
                           ? qbot_gres_on(request, node, gres, (in_use & QBOT_NEED_GRES) != 0)
                           : qbot_usable_gres_on(request, node, gres, in_use);

        if (count < qbot_gres_per_node(request, gres))
            return 0;
        /* With --cpus-per-gpu, the job has only the CPUs that come with its GPUs, and each task needs one. */
        if (request->bound == QBOT_PESSIMISTIC && gres->cpus_each > 0 && gres->per_task == 0 &&
            request->tasks >
                qbot_multiply(gres->cpus_each,
                              MAX(gres->per_job, qbot_multiply(gres->per_node, request->min_nodes))))
            return 0;
        if (gres->per_task > 0)
            tasks = MIN(tasks, count / gres->per_task);
    }
    return tasks;
}

static gboolean
has_layout(const QbotExtras *extras, const QbotNode *node)
{
    return node->sockets >= extras->sockets_per_node && node->cores_per_socket >= extras->cores_per_socket;
}

/* Whether the CPUs on offer end in the middle of a core, although those of the tasks make up whole cores. */
static gboolean
splits_a_core(const QbotJobRequest *request, const QbotNode *node, gint64 cpus)
{
    gint64 unit = qbot_cpu_unit(request, node);
    gint64 tasks = request->max_nodes == 1 ? request->tasks : request->tasks_per_node;

    return qbot_has_quirk(request->settings, QBOT_QUIRK_GRES_NEED_WHOLE_CORES) &&
           request->extras->gres_count > 0 && cpus % unit != 0 && tasks > 0 &&
           qbot_multiply(tasks, request->cpus_per_task) % unit == 0;
}

QbotNodeCapacity
qbot_node_capacity(const QbotJobRequest *request, const QbotNode *node, QbotNeeds needs, QbotNeeds in_use,
                   guint choice)
{
    const QbotExtras *extras = request->extras;
    gint64 cpus = needs & QBOT_NEED_CPUS ? usable_cpus(request, node, in_use) : G_MAXINT32;

    if ((needs & QBOT_NEED_DISK && node->disk < extras->disk) ||
        (needs & QBOT_NEED_LAYOUT && !has_layout(extras, node)) ||
        (needs & QBOT_NEED_FEATURES && extras->features != NULL &&
         !qbot_features_admit(extras->features, node->features, choice)))
        return (QbotNodeCapacity){0};
    if (in_use == QBOT_NEED_ALL && qbot_is_kept_from(request, node))
        return (QbotNodeCapacity){0};
    if (extras->beside_gres && needs == QBOT_NEED_ALL && qbot_heeds(request, QBOT_OBSTACLE_BINDING))
        cpus = MIN(cpus, qbot_cpus_beside_gres(request, node, in_use == QBOT_NEED_ALL));
    if (needs & QBOT_NEED_MEMORY)
        cpus = MIN(cpus, cpus_with_memory(request, node, in_use));

    gint64 tasks = cpus / request->cpus_per_task;

    /* With --mem-per-cpu, Slurm counts only the CPUs that make up whole tasks. Otherwise it may count them
     * all. */
    if (request->memory.per_cpu && request->settings->counts_memory && needs == QBOT_NEED_ALL) {
        cpus = tasks * request->cpus_per_task;
        if (request->bound == QBOT_PESSIMISTIC && splits_a_core(request, node, cpus))
            return (QbotNodeCapacity){0};
    } else if (tasks > 0 && request->bound == QBOT_OPTIMISTIC && request->tasks_per_node == 0 &&
               extras->gres_count == 0 && qbot_has_quirk(request->settings, QBOT_QUIRK_PARTIAL_TASK_FITS)) {
        tasks = qbot_divide_up(cpus, request->cpus_per_task);
    }

    if (needs & QBOT_NEED_GRES && extras->gres_count > 0)
        tasks = MIN(tasks, tasks_with_gres(request, node, needs, in_use));
    if (cpus < qbot_cpus_required(request) || tasks == 0)
        return (QbotNodeCapacity){0};
    if (request->task_share > 0 && request->bound == QBOT_PESSIMISTIC)
        tasks = MIN(tasks, request->task_share);
    return (QbotNodeCapacity){
        .tasks = request->tasks_per_node > 0 ? MIN(tasks, request->tasks_per_node) : tasks, .cpus = cpus};
}

/* Whether the job's CPUs follow from its GRES and not from its tasks. */
static gboolean
counts_cpus_by_device(const QbotJobRequest *request)
{
    for (guint i = 0; i < request->extras->gres_count; i++) {
        if (request->spare_cpus ||
            (request->extras->gres[i].cpus_each > 1 && request->extras->gres[i].per_task == 0))
            return TRUE;
    }
    return FALSE;
}

gboolean
qbot_may_fail_once_selected(const QbotJobRequest *request, const QbotNode *node, guint choice)
{
    gint64 threads = qbot_threads_used(request, node);

    if (threads == node->threads_per_core)
        return FALSE;

    QbotJobRequest optimistic = *request;

    optimistic.bound = QBOT_OPTIMISTIC;
    if (qbot_node_capacity(&optimistic, node, QBOT_NEED_ALL & ~QBOT_NEED_MEMORY, 0, choice).tasks == 0)
        return FALSE;
    if (request->extras->threads_per_core > 0)
        return qbot_has_quirk(request->settings, QBOT_QUIRK_TOO_FEW_CORES_FOR_GRES) &&
               counts_cpus_by_device(request);
    /* The node has the memory for the threads that the job uses, but not for all of its threads. */
    return qbot_has_quirk(request->settings, QBOT_QUIRK_MEMORY_TESTED_FOR_USED_THREADS) &&
           request->whole_nodes && request->memory.per_cpu && cpus_with_memory(request, node, 0) == 0 &&
           qbot_multiply(request->memory.size, node->cpus * threads / node->threads_per_core) <= node->memory;
}
