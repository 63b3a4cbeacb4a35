#include "bot/diagnose/shape.h"

#include <string.h>

gint64
qbot_shape_cpus_each(const QbotShape *shape, const QbotGresRequest *gres)
{
    if (gres->cpus_each > 0 || shape->cpus_per_task > 1 || strcmp(gres->name, "gpu") != 0)
        return gres->cpus_each;
    return shape->partition->default_cpus_per_gpu;
}

gint64
qbot_shape_memory_each(const QbotShape *shape, const QbotGresRequest *gres)
{
    if (gres->memory_each > 0 || shape->memory.size > 0 || shape->all_memory ||
        strcmp(gres->name, "gpu") != 0)
        return gres->memory_each;
    return shape->partition->default_memory_per_gpu;
}

gint64
qbot_shape_gres_per_node(const QbotShape *shape, const QbotGresRequest *gres)
{
    gint64 by_socket = qbot_multiply(gres->per_socket, MAX(shape->extras->sockets_per_node, 1));
    gint64 by_task = qbot_multiply(gres->per_task, shape->max_nodes == 1 ? shape->tasks : 1);
    gint64 by_job = shape->max_nodes == 1 ? gres->per_job : 1;

    return MAX(MAX(gres->per_node, by_socket), MAX(by_task, by_job));
}

static void
choose_memory(QbotShape *shape, const QbotSize *size)
{
    for (guint i = 0; i < shape->extras->gres_count; i++) {
        if ((!size->memory_asked || size->memory.size == 0) &&
            qbot_shape_memory_each(shape, &shape->extras->gres[i]) > 0)
            return;
    }
    shape->memory = size->memory_asked ? size->memory : shape->partition->default_memory;
    shape->all_memory = shape->memory.size == 0 && (size->memory_asked || shape->settings->counts_memory);
}

/* MaxMemPerCPU is met by adding CPUs; MaxMemPerNode is simply met or not. */
static void
apply_memory_cap(QbotShape *shape, const QbotSize *size)
{
    const QbotMemory *cap = &shape->partition->max_memory;
    const GPtrArray *nodes = shape->partition->nodes->nodes;
    const QbotNode *first = nodes->len > 0 ? nodes->pdata[0] : NULL;
    gint64 memory = shape->memory.size;

    if (cap->size == 0 || first == NULL)
        return;
    if (shape->all_memory && size->memory_asked)
        memory = first->memory;
    if (cap->per_cpu && shape->memory.per_cpu) {
        gint64 factor = MAX(qbot_divide_up(memory, cap->size), 1);

        shape->raised_for_memory = factor > 1;
        shape->cpus_per_task = qbot_multiply(shape->cpus_per_task, factor);
        shape->memory.size = qbot_divide_up(memory, factor);
    } else if (cap->per_cpu) {
        gint64 cpus = qbot_divide_up(memory, cap->size);

        shape->raised_for_memory = cpus > size->cpus_per_task;
        if (cpus > shape->cpus_per_node && shape->tasks_per_node > 0)
            shape->cpus_per_task = MAX(shape->cpus_per_task, qbot_divide_up(cpus, shape->tasks_per_node));
        shape->node_raised = cpus > shape->cpus_per_node && shape->tasks_per_node == 0;
        shape->cpus_per_node = MAX(shape->cpus_per_node, cpus);
    } else {
        gint64 tasks =
            MAX(size->tasks_per_node, size->max_nodes ? qbot_divide_up(size->tasks, size->max_nodes) : 1);
        gint64 cpus =
            shape->whole_nodes ? first->cpus : MAX(tasks * size->cpus_per_task, shape->cpus_per_node);

        /* With --mem-per-gpu, it is the default that Slurm tests. */
        QbotMemory tested = memory == 0 && !size->memory_asked
                                ? shape->partition->default_memory
                                : (QbotMemory){.size = memory, .per_cpu = shape->memory.per_cpu};

        memory = tested.per_cpu ? qbot_multiply(tested.size, cpus) : tested.size;
        shape->memory_over_cap = memory > cap->size ? memory : 0;
    }
}

static gboolean
one_node_serves_two_counts(const QbotShape *shape)
{
    const QbotFeatures *features = shape->extras->features;

    QBOT_EACH (const QbotNodeGroup, group, shape->partition->groups) {
        guint served = 0;

        for (guint i = 0; i < features->count; i++)
            served += features->terms[i].nodes > 0 &&
                      qbot_feature_term_met(&features->terms[i], group->sample->features);
        if (served > 1)
            return TRUE;
    }
    return shape->partition->nodes->unseen > 0;
}

/* "a*2" takes two nodes, whatever else the job says; one node may or may not serve two such terms. */
static void
count_featured_nodes(QbotShape *shape)
{
    const QbotFeatures *features = shape->extras->features;
    gint64 sum = 0, largest = 0;

    for (guint i = 0; features != NULL && i < features->count; i++) {
        largest = MAX(largest, features->terms[i].nodes);
        sum += features->terms[i].nodes;
    }
    shape->featured_nodes = sum > largest && !one_node_serves_two_counts(shape) ? sum : largest;
    shape->min_nodes = CLAMP(shape->featured_nodes, shape->min_nodes, shape->max_nodes);
    shape->wanted_nodes = CLAMP(sum, shape->wanted_nodes, shape->max_nodes);
}

QbotShape
qbot_shape_of(const QbotSnapshot *snapshot, const QbotJob *job, const QbotPartition *partition,
              const QbotQos *qos)
{
    const QbotSize *size = &job->size;
    gboolean overcommits = size->tasks > size->cpus && size->cpus == size->min_nodes;
    gint64 named = job->extras->named != NULL ? job->extras->named->nodes->len : 0;
    QbotShape shape = {
        .settings = &snapshot->settings,
        .partition = partition,
        .extras = job->extras,
        .min_nodes = MAX(size->min_nodes, named),
        .max_nodes = size->max_nodes > 0 ? size->max_nodes : QBOT_UNLIMITED,
        .tasks = overcommits ? size->min_nodes : size->tasks,
        .cpus_per_task = size->cpus_per_task,
        .cpus_per_node = size->cpus_per_node,
        .tasks_per_node = overcommits ? 0 : size->tasks_per_node,
        .tasks_asked = size->tasks_asked,
        .whole_nodes = size->exclusive || partition->whole_nodes,
    };

    if (size->tasks_asked && size->tasks_per_node == 0)
        shape.max_nodes = MIN(shape.max_nodes, size->tasks);
    /* A request over the partition's own limit is a finding of its own. A QOS lifts it only for a count that
     * is asked for. */
    if (qos == NULL || !qos->lifts_max_nodes || size->max_nodes == 0)
        shape.max_nodes = MIN(shape.max_nodes, MAX(partition->max_nodes, size->max_nodes));
    shape.max_nodes = MAX(shape.max_nodes, shape.min_nodes);
    shape.wanted_nodes = size->max_nodes > 0 ? shape.max_nodes : shape.min_nodes;

    count_featured_nodes(&shape);

    choose_memory(&shape, size);
    apply_memory_cap(&shape, size);
    shape.cpus = MAX(size->cpus, qbot_multiply(shape.tasks, shape.cpus_per_task));
    gint64 tasks_use = qbot_multiply(MAX(shape.tasks_per_node, 1), shape.cpus_per_task);

    shape.spare_cpus = shape.cpus_per_node > tasks_use;
    shape.cpus_per_node = MAX(shape.cpus_per_node, tasks_use);
    if (shape.max_nodes == 1)
        shape.cpus_per_node = MAX(shape.cpus_per_node, shape.cpus);
    return shape;
}
