#include "bot/diagnose/placement/request.h"

#include "bot/diagnose/quirks/job_updates.h"
#include "bot/diagnose/quirks/limit_checks.h"
#include "bot/diagnose/quirks/node_selection.h"

#include <string.h>

gint64
qbot_cpus_per_gres(const QbotJobRequest *request, const QbotGresRequest *gres)
{
    if (gres->cpus_each == 0 && gres->tasks_each > 0)
        return qbot_multiply(gres->tasks_each, request->cpus_per_task);
    /* With --gpus-per-task, Slurm shows the default as CPUs for each task. */
    if (gres->cpus_each > 0 || request->cpus_asked || (request->cpus_per_task > 1 && gres->per_task == 0) ||
        strcmp(gres->name, "gpu") != 0)
        return gres->cpus_each;
    return MAX(request->partition->default_cpus_per_gpu, request->kept_cpus_per_gpu);
}

gint64
qbot_memory_per_gres(const QbotJobRequest *request, const QbotGresRequest *gres)
{
    if (gres->memory_each > 0 || request->memory.size > 0 || request->all_memory ||
        strcmp(gres->name, "gpu") != 0)
        return gres->memory_each;
    return request->partition->default_memory_per_gpu;
}

gboolean
qbot_gres_matches(const QbotGres *present, const QbotGresRequest *gres)
{
    return strcmp(present->name, gres->name) == 0 &&
           (gres->model == NULL || g_strcmp0(present->model, gres->model) == 0);
}

gint64
qbot_gres_per_node(const QbotJobRequest *request, const QbotGresRequest *gres)
{
    gint64 by_socket = qbot_multiply(gres->per_socket, MAX(request->extras->sockets_per_node, 1));
    gint64 by_task = qbot_multiply(gres->per_task, request->max_nodes == 1 ? request->tasks : 1);
    gint64 by_job = request->max_nodes == 1 ? gres->per_job : 1;

    return MAX(MAX(gres->per_node, by_socket), MAX(by_task, by_job));
}

/* A job that has memory for each GPU has no other memory request, not even the default. */
static void
choose_memory(QbotJobRequest *request, const QbotSize *size)
{
    for (guint i = 0; i < request->extras->gres_count; i++) {
        if ((!size->memory_asked || size->memory.size == 0) &&
            qbot_memory_per_gres(request, &request->extras->gres[i]) > 0)
            return;
    }
    request->memory = size->memory_asked ? size->memory : request->partition->default_memory;
    request->all_memory =
        request->memory.size == 0 && (size->memory_asked || request->settings->counts_memory);
}

/* Slurm meets MaxMemPerCPU by adding CPUs to the job. It cannot do that for MaxMemPerNode, which a job can
 * exceed. */
static void
apply_memory_cap(QbotJobRequest *request, const QbotSize *size)
{
    const QbotMemory *cap = &request->partition->max_memory;
    const GPtrArray *nodes = request->partition->nodes->nodes;
    const QbotNode *first = nodes->len > 0 ? nodes->pdata[0] : NULL;
    gint64 memory = request->memory.size;

    if (cap->size == 0 || first == NULL)
        return;
    if (request->all_memory && size->memory_asked &&
        qbot_has_quirk(request->settings, QBOT_QUIRK_FIRST_NODE_STANDS_FOR_ALL))
        memory = first->memory;
    if (cap->per_cpu && request->memory.per_cpu) {
        gint64 factor = MAX(qbot_divide_up(memory, cap->size), 1);

        request->raised_for_memory = factor > 1;
        request->cpus_per_task = qbot_multiply(request->cpus_per_task, factor);
        request->memory.size = qbot_divide_up(memory, factor);
    } else if (cap->per_cpu) {
        gint64 cpus = qbot_divide_up(memory, cap->size);

        request->raised_for_memory = cpus > size->cpus_per_task;
        if (cpus > request->cpus_per_node && request->tasks_per_node > 0)
            request->cpus_per_task =
                MAX(request->cpus_per_task, qbot_divide_up(cpus, request->tasks_per_node));
        request->node_raised = cpus > request->cpus_per_node && request->tasks_per_node == 0;
        request->cpus_per_node = MAX(request->cpus_per_node, cpus);
    } else {
        gint64 tasks =
            MAX(size->tasks_per_node, size->max_nodes ? qbot_divide_up(size->tasks, size->max_nodes) : 1);
        gint64 whole = qbot_has_quirk(request->settings, QBOT_QUIRK_FIRST_NODE_GIVES_CPUS)
                           ? first->cpus
                           : request->partition->largest_cpus;
        gint64 cpus = request->whole_nodes ? whole : MAX(tasks * size->cpus_per_task, request->cpus_per_node);

        QbotMemory tested =
            memory == 0 && !size->memory_asked &&
                    qbot_has_quirk(request->settings, QBOT_QUIRK_DEFAULT_MEMORY_TESTED_FOR_GRES)
                ? request->partition->default_memory
                : (QbotMemory){.size = memory, .per_cpu = request->memory.per_cpu};

        memory = tested.per_cpu ? qbot_multiply(tested.size, cpus) : tested.size;
        request->memory_over_cap = memory > cap->size ? memory : 0;
    }
}

/* Whether some node has two of the features that a constraint such as "a*2&b*1" counts. */
static gboolean
one_node_serves_two_counts(const QbotJobRequest *request)
{
    const QbotFeatures *features = request->extras->features;

    QBOT_EACH (const QbotNodeGroup, group, request->partition->groups) {
        guint served = 0;

        for (guint i = 0; i < features->count; i++)
            served += features->terms[i].nodes > 0 &&
                      qbot_feature_term_met(&features->terms[i], group->sample->features);
        if (served > 1)
            return TRUE;
    }
    return request->partition->nodes->unseen > 0;
}

/* The constraint "a*2" takes two nodes whatever else the job asks for. Two such terms take the sum of their
 * counts, unless one node can serve both. */
static void
count_featured_nodes(QbotJobRequest *request)
{
    const QbotFeatures *features = request->extras->features;
    gint64 sum = 0, largest = 0;

    for (guint i = 0; features != NULL && i < features->count; i++) {
        largest = MAX(largest, features->terms[i].nodes);
        sum += features->terms[i].nodes;
    }
    request->featured_nodes = sum > largest && !one_node_serves_two_counts(request) ? sum : largest;
    request->min_nodes = CLAMP(request->featured_nodes, request->min_nodes, request->max_nodes);
    request->wanted_nodes = CLAMP(sum, request->wanted_nodes, request->max_nodes);
}

/* Slurm holds out for --switches from the first time that it tries the job, which it does not show. That is
 * no earlier than when the job became eligible, and usually within a minute of it. */
static gboolean
has_given_up_switches(const QbotSnapshot *snapshot, const QbotJob *job)
{
    return job->extras->switches > 0 && job->waiting_since > 0 &&
           snapshot->now > job->waiting_since + job->extras->switch_wait + QBOT_MINUTE;
}

/* Slurm deals out the tasks of --ntasks-per-gpu evenly, unless another option says how they are laid out. */
static gint64
share_of_tasks(const QbotJobRequest *request, const QbotSize *size)
{
    const QbotExtras *extras = request->extras;
    gboolean follow_gpus = FALSE;

    for (guint i = 0; i < extras->gres_count; i++)
        follow_gpus |= extras->gres[i].tasks_each > 0;
    if (!follow_gpus || size->tasks_per_node > 0 || extras->tasks_per_core > 0 || extras->by_socket ||
        request->settings->one_task_per_core)
        return 0;
    return size->min_nodes == size->max_nodes ||
                   qbot_has_quirk(request->settings, QBOT_QUIRK_TASKS_PER_GPU_IGNORE_RANGE)
               ? request->tasks / MAX(request->min_nodes, 1)
               : 0;
}

QbotJobRequest
qbot_job_request(const QbotSnapshot *snapshot, const QbotJob *job, const QbotPartition *partition,
                 const QbotQos *qos, QbotBound bound)
{
    const QbotSize *size = &job->size;
    /* With --overcommit, any number of tasks share one CPU on each node. */
    gboolean overcommits = size->tasks > size->cpus && size->cpus == size->min_nodes;
    gint64 named = job->extras->named != NULL ? job->extras->named->nodes->len : 0;
    QbotJobRequest request = {
        .settings = partition->settings != NULL ? partition->settings : &snapshot->settings,
        .partition = partition,
        .extras = job->extras,
        .bound = bound,
        .min_nodes = MAX(size->min_nodes, named),
        .max_nodes = size->max_nodes > 0 ? size->max_nodes : QBOT_UNLIMITED,
        .tasks = overcommits ? size->min_nodes : size->tasks,
        .cpus_per_task = size->cpus_per_task,
        .cpus_per_node = size->cpus_per_node,
        .tasks_per_node = overcommits ? 0 : size->tasks_per_node,

        .whole_nodes = size->exclusive || partition->whole_nodes,
        .cpus_asked = size->cpus_asked && job->extras->gres_count > 0,
        .uid = partition->has_owned_nodes ? job->uid : 0,
        .waived = has_given_up_switches(snapshot, job) ? QBOT_OBSTACLE_SWITCHES : 0,
    };

    if (size->tasks_asked && size->tasks_per_node == 0)
        request.max_nodes = MIN(request.max_nodes, size->tasks);
    /* A request for more than the partition's MaxNodes is reported by another rule, so it is not cut here. A
     * QOS can lift MaxNodes, but only for a job that says how many nodes it wants. */
    if (qos == NULL || !qos->lifts_max_nodes || size->max_nodes == 0)
        request.max_nodes = MIN(request.max_nodes, MAX(partition->max_nodes, size->max_nodes));
    request.max_nodes = MAX(request.max_nodes, request.min_nodes);
    request.wanted_nodes = size->max_nodes > 0 ? request.max_nodes : request.min_nodes;

    request.task_share = share_of_tasks(&request, size);
    count_featured_nodes(&request);

    choose_memory(&request, size);
    apply_memory_cap(&request, size);
    request.cpus = MAX(size->cpus, qbot_multiply(request.tasks, request.cpus_per_task));
    gint64 tasks_use = qbot_multiply(MAX(request.tasks_per_node, 1), request.cpus_per_task);

    request.spare_cpus = request.cpus_per_node > tasks_use;
    request.cpus_per_node = MAX(request.cpus_per_node, tasks_use);
    if (request.max_nodes == 1)
        request.cpus_per_node = MAX(request.cpus_per_node, request.cpus);
    return request;
}

gint64
qbot_default_cpus_per_gpu(const QbotJob *job)
{
    gint64 most = 0;

    QBOT_EACH (const QbotPartition, partition, job->partitions) {
        QbotJobRequest request = {.partition = partition,
                                  .cpus_per_task = job->size.cpus_per_task,
                                  .cpus_asked = job->size.cpus_asked};

        for (guint i = 0; i < job->extras->gres_count; i++) {
            const QbotGresRequest *gres = &job->extras->gres[i];

            if (gres->cpus_each == 0 && gres->tasks_each == 0)
                most = MAX(most, qbot_cpus_per_gres(&request, gres));
        }
    }
    return most;
}

void
qbot_keep_default_gpu_cpus(QbotJobRequest *request, const QbotJob *before)
{
    gint64 each = MIN(qbot_default_cpus_per_gpu(before), G_MAXINT32);

    if (each == 0 || !qbot_has_quirk(request->settings, QBOT_QUIRK_UPDATE_KEEPS_DEFAULT_GPU_CPUS))
        return;
    request->kept_cpus_per_gpu = (gint32)each;
    if (request->extras->gres == before->extras->gres ||
        !qbot_has_quirk(request->settings, QBOT_QUIRK_FEWER_GPUS_KEEP_THEIR_CPUS))
        return;
    for (guint i = 0; i < before->extras->gres_count; i++) {
        const QbotGresRequest *old = &before->extras->gres[i];
        gint64 gpus = MAX(old->per_job, qbot_multiply(old->per_node, request->min_nodes));

        if (strcmp(old->name, "gpu") == 0)
            request->cpus = MAX(request->cpus, qbot_multiply(gpus, each));
    }
    if (request->max_nodes == request->min_nodes)
        request->cpus_per_node = MAX(request->cpus_per_node, request->cpus / request->min_nodes);
}
