/* The picture of how full a partition is. It holds only totals, which are those of sinfo and squeue. */
#include "bot/web/views.h"

#include "bot/message/quantity.h"
#include "bot/message/values.h"

#include <string.h>

typedef struct {
    gint64 used, free, out; /* out is what lies idle on nodes that are out of service */
} Amounts;

static void
add_amounts(Amounts *amounts, const QbotNode *node, gint64 total, gint64 used)
{
    amounts->used += used;
    *(node->out_of_service ? &amounts->out : &amounts->free) += MAX(total - used, 0);
}

static void
add_gpus(Amounts *gpus, const QbotNode *node, const char *model)
{
    for (guint i = 0; i < node->gres_count; i++) {
        if (strcmp(node->gres[i].name, "gpu") == 0 && g_strcmp0(node->gres[i].model, model) == 0)
            add_amounts(gpus, node, node->gres[i].count, node->gres[i].used);
    }
}

static json_t *
percent(gint64 part, gint64 whole)
{
    return json_real((double)(gint64)(1000.0 * (double)part / (double)whole + 0.5) / 10);
}

/* resource is the flag by which the template names the bar. model may be NULL. */
static void
add_bar(json_t *bars, const char *resource, const char *model, Amounts amounts)
{
    gint64 total = amounts.used + amounts.free + amounts.out;

    if (total == 0)
        return;

    json_t *bar = json_pack("{sb so so}", resource, TRUE, "used_percent", percent(amounts.used, total),
                            "out_from_percent", percent(total - amounts.out, total));

    qbot_values_set_text(bar, "model", model);
    qbot_values_take(bar, "total", qbot_say_count(total));
    qbot_values_take(bar, "used", qbot_say_count(amounts.used));
    qbot_values_take(bar, "free", qbot_say_count(amounts.free));
    qbot_values_set_count(bar, "out", (guint64)amounts.out);
    json_array_append_new(bars, bar);
}

static json_t *
list_bars(const QbotPartition *partition)
{
    const QbotLoad *load = &partition->load;
    Amounts cpus = {0};
    json_t *bars = json_array();

    QBOT_EACH (const QbotNode, node, partition->nodes->nodes)
        add_amounts(&cpus, node, node->cpus, node->cpus_used);
    add_bar(bars, "of_nodes", NULL, (Amounts){load->allocated, load->idle, load->other});
    add_bar(bars, "of_cpus", NULL, cpus);
    /* Free GPUs of one model are no use to a job that asks for another. */
    QBOT_EACH (const QbotGres, kind, load->gpus) {
        Amounts gpus = {0};

        QBOT_EACH (const QbotNode, node, partition->nodes->nodes)
            add_gpus(&gpus, node, kind->model);
        add_bar(bars, "of_gpus", kind->model, gpus);
    }
    return bars;
}

typedef struct {
    guint64 running, pending, own_pending;
} JobCounts;

/* Returns the counts of every partition, by its index, from one pass over the queue. */
static JobCounts *
count_jobs(const QbotSnapshot *snapshot, guint32 uid)
{
    JobCounts *counts = g_new0(JobCounts, snapshot->partitions->len);

    QBOT_EACH (const QbotJob, job, snapshot->jobs) {
        if (job->state == QBOT_JOB_ENDED)
            continue;
        QBOT_EACH (const QbotPartition, partition, job->partitions) {
            JobCounts *here = &counts[partition->index];

            *(job->state == QBOT_JOB_PENDING ? &here->pending : &here->running) += job->tasks;
            here->own_pending += job->state == QBOT_JOB_PENDING && job->uid == uid ? job->tasks : 0;
        }
    }
    return counts;
}

json_t *
qbot_view_loads(const QbotSnapshot *snapshot, const GPtrArray *partitions, guint32 uid)
{
    g_autofree JobCounts *counts = count_jobs(snapshot, uid);
    json_t *loads = json_array();

    QBOT_EACH (const QbotPartition, partition, partitions) {
        const JobCounts *here = &counts[partition->index];

        if (partition->nodes->nodes->len == 0)
            continue;

        json_t *values = json_pack("{so}", "bars", list_bars(partition));

        qbot_values_set_text(values, "partition", partition->name);
        qbot_values_take(values, "all_running", qbot_say_count((gint64)here->running));
        qbot_values_take(values, "all_pending", qbot_say_count((gint64)here->pending));
        qbot_values_set_count(values, "own_pending", here->own_pending);
        json_array_append_new(loads, values);
    }
    return loads;
}
