#include "bot/diagnose/room.h"

#include <string.h>

gint64
qbot_gres_on(const QbotNode *node, const QbotGresRequest *request, gboolean only_free)
{
    gint64 count = 0;

    for (guint i = 0; i < node->gres_count; i++) {
        const QbotGres *gres = &node->gres[i];

        if (strcmp(gres->name, request->name) == 0 &&
            (request->model == NULL || g_strcmp0(gres->model, request->model) == 0))
            count += gres->count - (only_free ? gres->used : 0);
    }
    return count;
}

gint64
qbot_threads_used(const QbotShape *shape, const QbotNode *node)
{
    gint64 tasks = shape->extras->tasks_per_core > 0 ? shape->extras->tasks_per_core
                                                     : (shape->settings->one_task_per_core ? 1 : 0);
    gint64 threads = node->threads_per_core;

    if (tasks > 0)
        threads = MIN(threads, qbot_multiply(tasks, shape->cpus_per_task));
    return shape->extras->threads_per_core > 0 ? MIN(threads, shape->extras->threads_per_core) : threads;
}

gint64
qbot_cpu_unit(const QbotShape *shape, const QbotNode *node)
{
    switch (shape->settings->unit) {
    case QBOT_UNIT_CPU:
        return 1;
    case QBOT_UNIT_SOCKET:
        return MAX(node->cpus / node->sockets, 1);
    default:
        return node->threads_per_core;
    }
}

gint64
qbot_whole_node_cpus(const QbotShape *shape, const QbotNode *node)
{
    return shape->extras->threads_per_core > 0
               ? node->cpus * qbot_threads_used(shape, node) / node->threads_per_core
               : node->cpus;
}

static gint64
usable_cpus(const QbotShape *shape, const QbotNode *node, QbotNeeds taken)
{
    gint64 used = taken & QBOT_NEED_CPUS ? node->cpus_used : 0;
    gint64 cap = shape->partition->max_cpus_per_node;

    if (shape->whole_nodes && (used > 0 || node->cpus > cap))
        return 0;
    /* CPUs that no task uses, from --mincpus or added for memory, are not held to the cap. */
    if (shape->spare_cpus && !shape->cautious && shape->cpus_per_task <= cap)
        cap = MAX(cap, shape->cpus_per_node);
    /* With --ntasks-per-core, they may have to be whole cores. */
    if ((shape->node_raised || shape->all_memory) && shape->cautious && shape->extras->tasks_per_core > 0)
        cap = MIN(cap, node->cpus / node->threads_per_core);
    return MIN((node->cpus - used) * qbot_threads_used(shape, node) / node->threads_per_core, cap);
}

static gint64
usable_memory(const QbotShape *shape, const QbotNode *node, QbotNeeds taken)
{
    return node->memory -
           (taken & QBOT_NEED_MEMORY && shape->settings->counts_memory ? node->memory_used : 0);
}

/* The most CPUs for which there is memory. */
static gint64
cpus_with_memory(const QbotShape *shape, const QbotNode *node, QbotNeeds taken)
{
    gint64 memory = usable_memory(shape, node, taken);

    if (shape->all_memory)
        return memory == node->memory ? QBOT_UNLIMITED : 0;
    if (shape->memory.size > memory)
        return 0;
    if (!shape->memory.per_cpu || shape->memory.size == 0 || !shape->settings->counts_memory)
        return QBOT_UNLIMITED;

    gint64 cpus = memory / shape->memory.size, threads = qbot_threads_used(shape, node);

    if (shape->whole_nodes)
        return cpus >= qbot_whole_node_cpus(shape, node) ? QBOT_UNLIMITED : 0;
    if (shape->settings->unit == QBOT_UNIT_CPU)
        return cpus;
    /* A task that has a core to itself is given memory for all of its threads. */
    if (threads == 1 && shape->extras->threads_per_core == 0)
        return cpus / node->threads_per_core;
    return cpus - cpus % MAX(threads * qbot_cpu_unit(shape, node) / node->threads_per_core, 1);
}

gint64
qbot_usable_gres_on(const QbotShape *shape, const QbotNode *node, const QbotGresRequest *request,
                    QbotNeeds taken)
{
    gint64 count = qbot_gres_on(node, request, (taken & QBOT_NEED_GRES) != 0);
    gint64 cpus_each = qbot_shape_cpus_each(shape, request),
           memory_each = qbot_shape_memory_each(shape, request);

    if (cpus_each > 0)
        count = MIN(count, usable_cpus(shape, node, taken) / cpus_each);
    if (cpus_each > 0 && shape->cautious)
        count = MIN(count, cpus_with_memory(shape, node, taken) / cpus_each);
    if (memory_each > 0 && shape->settings->counts_memory)
        count = MIN(count, usable_memory(shape, node, taken) / memory_each);
    /* A whole node comes with all of its devices, and each with its CPUs and memory. */
    if (shape->cautious && shape->whole_nodes && count < qbot_gres_on(node, request, FALSE))
        return 0;
    return count;
}

/* The most tasks for which there are devices. */
static gint64
tasks_with_gres(const QbotShape *shape, const QbotNode *node, QbotNeeds needs, QbotNeeds taken)
{
    gint64 tasks = QBOT_UNLIMITED;

    for (guint i = 0; i < shape->extras->gres_count; i++) {
        const QbotGresRequest *request = &shape->extras->gres[i];
        gint64 count = needs == QBOT_NEED_GRES ? qbot_gres_on(node, request, (taken & QBOT_NEED_GRES) != 0)
                                               : qbot_usable_gres_on(shape, node, request, taken);

        if (count < qbot_shape_gres_per_node(shape, request))
            return 0;
        /* With --cpus-per-gpu, the tasks have only the CPUs that come with the devices. */
        if (shape->cautious && request->cpus_each > 0 && request->per_task == 0 &&
            shape->tasks >
                qbot_multiply(request->cpus_each,
                              MAX(request->per_job, qbot_multiply(request->per_node, shape->min_nodes))))
            return 0;
        if (request->per_task > 0)
            tasks = MIN(tasks, count / request->per_task);
    }
    return tasks;
}

static gboolean
has_layout(const QbotExtras *extras, const QbotNode *node)
{
    return node->sockets >= extras->sockets_per_node && node->cores_per_socket >= extras->cores_per_socket;
}

/* Slurm finds no cores for devices if the CPUs on offer end in the middle of a core and the tasks' do not. */
static gboolean
splits_a_core(const QbotShape *shape, const QbotNode *node, gint64 cpus)
{
    gint64 unit = qbot_cpu_unit(shape, node);
    gint64 tasks = shape->max_nodes == 1 ? shape->tasks : shape->tasks_per_node;

    return shape->extras->gres_count > 0 && cpus % unit != 0 && tasks > 0 &&
           qbot_multiply(tasks, shape->cpus_per_task) % unit == 0;
}

QbotRoom
qbot_room_on(const QbotShape *shape, const QbotNode *node, QbotNeeds needs, QbotNeeds taken, guint choice)
{
    const QbotExtras *extras = shape->extras;
    gint64 cpus = needs & QBOT_NEED_CPUS ? usable_cpus(shape, node, taken) : G_MAXINT32;

    if ((needs & QBOT_NEED_DISK && node->disk < extras->disk) ||
        (needs & QBOT_NEED_LAYOUT && !has_layout(extras, node)) ||
        (needs & QBOT_NEED_FEATURES && extras->features != NULL &&
         !qbot_features_admit(extras->features, node->features, choice)))
        return (QbotRoom){0};
    if (needs & QBOT_NEED_MEMORY)
        cpus = MIN(cpus, cpus_with_memory(shape, node, taken));

    gint64 tasks = cpus / shape->cpus_per_task;

    /* With memory for each CPU, Slurm counts only the CPUs that make up whole tasks. Otherwise it counts all,
     * and may start a job whose tasks then have fewer than they asked for. */
    if (shape->memory.per_cpu && shape->settings->counts_memory && needs == QBOT_NEED_ALL) {
        cpus = tasks * shape->cpus_per_task;
        if (shape->cautious && splits_a_core(shape, node, cpus))
            return (QbotRoom){0};
    } else if (tasks > 0 && !shape->cautious && shape->tasks_per_node == 0 && extras->gres_count == 0) {
        tasks = qbot_divide_up(cpus, shape->cpus_per_task);
    }

    if (needs & QBOT_NEED_GRES && extras->gres_count > 0)
        tasks = MIN(tasks, tasks_with_gres(shape, node, needs, taken));
    if (cpus < shape->cpus_per_node || tasks == 0)
        return (QbotRoom){0};
    return (QbotRoom){.tasks = shape->tasks_per_node > 0 ? MIN(tasks, shape->tasks_per_node) : tasks,
                      .cpus = cpus};
}

static gboolean
counts_cpus_by_device(const QbotShape *shape)
{
    for (guint i = 0; i < shape->extras->gres_count; i++) {
        if (shape->spare_cpus ||
            (shape->extras->gres[i].cpus_each > 1 && shape->extras->gres[i].per_task == 0))
            return TRUE;
    }
    return FALSE;
}

gboolean
qbot_is_snare(const QbotShape *shape, const QbotNode *node, guint choice)
{
    gint64 threads = qbot_threads_used(shape, node);

    if (threads == node->threads_per_core)
        return FALSE;

    QbotShape hopeful = *shape;

    hopeful.cautious = FALSE;
    if (qbot_room_on(&hopeful, node, QBOT_NEED_ALL & ~QBOT_NEED_MEMORY, 0, choice).tasks == 0)
        return FALSE;
    /* It takes too few cores for those CPUs, and then holds the job. */
    if (shape->extras->threads_per_core > 0)
        return counts_cpus_by_device(shape);
    /* It counts memory for one thread of each core, and then needs it for all. */
    return shape->whole_nodes && shape->memory.per_cpu && cpus_with_memory(shape, node, 0) == 0 &&
           qbot_multiply(shape->memory.size, node->cpus * threads / node->threads_per_core) <= node->memory;
}
