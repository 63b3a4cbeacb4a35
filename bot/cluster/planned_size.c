/* The nodes, tasks, CPUs and memory that Slurm works out from a job's options. It follows _opt_verify() in
 * Slurm's src/sbatch/opt.c and _test_gres_cnt() in its gres.c. */
#include "bot/cluster/planned.h"

#include <string.h>

gint64
qbot_option_number(const QbotOptions *options, const char *name)
{
    static const char units[] = "GTP";
    const char *text = qbot_option(options, name);
    char *end = NULL;

    if (text == NULL || !g_ascii_isdigit(*text))
        return 0;

    gint64 number = (gint64)MIN(g_ascii_strtoull(text, &end, 10), G_GUINT64_CONSTANT(1) << 40);
    const char *unit = *end != '\0' ? strchr(units, *end) : NULL;

    for (const char *step = units; unit != NULL && step <= unit; step++)
        number = MIN(number * 1024, G_GINT64_CONSTANT(1) << 40);
    return number;
}

/* No cluster comes near this, and a product of two such counts cannot overflow. */
static gint32
count(gint64 number)
{
    return (gint32)CLAMP(number, 0, 1 << 30);
}

static const QbotGresRequest *
find_gpus(const QbotExtras *extras)
{
    static const QbotGresRequest none;

    for (guint i = 0; i < extras->gres_count; i++) {
        if (strcmp(extras->gres[i].name, "gpu") == 0)
            return &extras->gres[i];
    }
    return &none;
}

static void
count_nodes(const QbotOptions *options, QbotJob *job, const QbotGresRequest *gpus)
{
    QbotSize *size = &job->size;
    const char *text = qbot_option(options, "nodes"), *dash = text != NULL ? strchr(text, '-') : NULL;
    gint64 least = QBOT_UNLIMITED;

    size->min_nodes = count(qbot_option_number(options, "nodes"));
    size->max_nodes = dash != NULL ? count(g_ascii_strtoll(dash + 1, NULL, 10)) : size->min_nodes;
    if (job->extras->named != NULL)
        size->min_nodes = MAX(size->min_nodes, count(job->extras->named->nodes->len));
    if (gpus->per_job > 0 && gpus->per_node > 0)
        size->min_nodes = size->max_nodes = count(gpus->per_job / gpus->per_node);
    if (qbot_option(options, "gpus") != NULL && gpus->per_job > 0)
        size->max_nodes = MIN(size->max_nodes, count(gpus->per_job));
    QBOT_EACH (const QbotPartition, partition, job->partitions)
        least = MIN(least, partition->min_nodes);
    /* Slurm raises the count to the partition's MinNodes where the job leaves room for that. */
    if (job->partitions->len > 0 && (size->max_nodes == 0 || size->max_nodes >= least))
        size->min_nodes = MAX(size->min_nodes, count(least));
    size->min_nodes = MAX(size->min_nodes, 1);
    if (size->max_nodes > 0)
        size->max_nodes = MAX(size->max_nodes, size->min_nodes);
}

/* With a number of nodes and none of tasks, sbatch runs a task on each socket, core or thread that is named.
 */
static gint64
tasks_by_layout(const QbotOptions *options, const QbotJob *job)
{
    const QbotExtras *extras = job->extras;
    gint64 tasks = job->size.min_nodes;

    if (qbot_option(options, "nodes") == NULL && qbot_option(options, "extra-node-info") == NULL)
        return tasks;
    if (job->size.max_nodes > job->size.min_nodes)
        return tasks;
    tasks = count(tasks * MAX(extras->sockets_per_node, 1));
    tasks = count(tasks * MAX(extras->cores_per_socket, 1));
    return tasks * MAX(extras->threads_per_core, 1);
}

static void
count_tasks(const QbotOptions *options, QbotJob *job, const QbotGresRequest *gpus)
{
    QbotSize *size = &job->size;
    gint64 tasks = qbot_option_number(options, "ntasks");
    gint64 per_gpu = count(qbot_option_number(options, "ntasks-per-gpu"));

    size->tasks_per_node = count(qbot_option_number(options, "ntasks-per-node"));
    if (tasks == 0 && size->tasks_per_node > 0)
        tasks = (gint64)size->tasks_per_node * size->min_nodes;
    if (tasks == 0 && gpus->per_job > 0 && gpus->per_task > 0)
        tasks = gpus->per_job / gpus->per_task;
    if (tasks == 0 && per_gpu > 0)
        tasks = per_gpu * count(MAX(gpus->per_job, (gint64)count(gpus->per_node) * size->min_nodes));
    if (size->tasks_per_node == 0 && gpus->per_node > 0 && gpus->per_task > 0)
        size->tasks_per_node = count(gpus->per_node / gpus->per_task);
    size->tasks = count(tasks > 0 ? tasks : tasks_by_layout(options, job));
    size->tasks_asked = size->tasks != size->min_nodes || qbot_option(options, "ntasks") != NULL ||
                        (tasks > 0 && size->max_nodes <= size->min_nodes);
}

static void
count_cpus(const QbotOptions *options, QbotSize *size, const QbotGresRequest *gpus)
{
    gboolean overcommits = qbot_option(options, "overcommit") != NULL;
    gint64 per_task = qbot_option_number(options, "cpus-per-task");

    if (per_task == 0)
        per_task = (gint64)count(gpus->cpus_each) * count(gpus->per_task);
    size->cpus_asked = qbot_option(options, "cpus-per-task") != NULL;
    size->cpus_per_task = MAX(count(per_task), 1);
    size->cpus = overcommits ? size->min_nodes
                             : MAX(count((gint64)size->tasks * size->cpus_per_task), size->min_nodes);
    size->cpus_per_node = MAX(count(qbot_option_number(options, "mincpus")), size->cpus_per_task);
    if (!overcommits && size->tasks > 1)
        size->cpus_per_node =
            MAX(size->cpus_per_node, count((gint64)size->cpus_per_task * size->tasks_per_node));
}

static void
choose_memory(const QbotOptions *options, QbotJob *job)
{
    QbotSize *size = &job->size;
    gboolean per_cpu = qbot_option(options, "mem") == NULL;
    const char *name = per_cpu ? "mem-per-cpu" : "mem";

    size->memory_asked = qbot_option(options, name) != NULL;
    if (size->memory_asked) {
        size->memory.size = qbot_option_number(options, name);
        size->memory.per_cpu = per_cpu && size->memory.size > 0;
    } else if (job->partitions->len > 0) {
        size->memory = ((const QbotPartition *)job->partitions->pdata[0])->default_memory;
    }
}

void
qbot_planned_size(const QbotOptions *options, QbotJob *job)
{
    const QbotGresRequest *gpus = find_gpus(job->extras);
    QbotSize *size = &job->size;

    count_nodes(options, job, gpus);
    count_tasks(options, job, gpus);
    count_cpus(options, size, gpus);
    choose_memory(options, job);
    size->exclusive = g_strcmp0(qbot_option(options, "exclusive"), "exclusive") == 0;
    job->total_cpus = size->cpus;
    job->total_gpus = MAX(MAX(gpus->per_job, (gint64)count(gpus->per_task) * size->tasks),
                          (gint64)count(MAX(gpus->per_node, gpus->per_socket)) * size->min_nodes);
}
