#include "bot/diagnose/fix/ranges.h"

#include "bot/diagnose/fix/change.h"
#include "bot/diagnose/quirks/job_updates.h"

/* Whether the job's GRES or CPUs follow from its other numbers, as with --gpus-per-task. */
static gboolean
has_derived_gres(const QbotExtras *extras)
{
    for (guint i = 0; i < extras->gres_count; i++) {
        const QbotGresRequest *gres = &extras->gres[i];

        if (gres->per_task > 0 || gres->cpus_each > 0 || gres->per_socket > 0 ||
            (gres->per_job > 0 && gres->per_node > 0))
            return TRUE;
    }
    return FALSE;
}

static gboolean
size_range(const QbotRuleContext *c, QbotAdjustment adjustment, gint64 *now, gint64 *end)
{
    const QbotSize *size = &c->job->size;
    const QbotGresRequest *gres = qbot_main_gres(c->job->extras);
    const QbotNodeSet *named = c->job->extras->named;

    switch (adjustment) {
    case QBOT_ADJUST_NODES:
    case QBOT_ADJUST_NODES_AND_TASKS:
        *now = MAX(size->min_nodes, size->max_nodes);
        *end = named != NULL ? MAX(named->nodes->len, 1) : 1;
        return *now > *end;
    case QBOT_ADJUST_MORE_NODES:
        *now = size->min_nodes;
        *end = MIN(c->partition->nodes->nodes->len,
                   gres != NULL && gres->per_job > 0 ? gres->per_job : G_MAXINT32);
        /* More nodes are no help to a task that is too large for any of them. */
        return *now < *end && named == NULL && size->cpus_per_task <= c->partition->largest_cpus;
    case QBOT_ADJUST_TASKS:
        *now = size->tasks;
        *end = size->min_nodes;
        return *now > *end && size->tasks_per_node == 0;
    case QBOT_ADJUST_MORE_CPUS:
        *now = size->cpus_per_task;
        *end = G_MAXINT16;
        return TRUE;
    default:
        *now = size->cpus_per_task;
        *end = 1;
        return *now > *end;
    }
}

gboolean
qbot_adjustment_range(const QbotRuleContext *c, QbotAdjustment adjustment, gint64 *now, gint64 *end)
{
    const QbotExtras *extras = c->job->extras;
    const QbotGresRequest *gres = qbot_main_gres(extras);
    const QbotMemory *memory = c->job->size.memory_asked ? &c->job->size.memory : &c->request.memory;
    gboolean fixed_size = has_derived_gres(extras) &&
                          qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_UPDATE_KEEPS_GRES_TOTALS);

    *now = 0;
    *end = 1;
    switch (adjustment) {
    case QBOT_ADJUST_LICENCES:
        for (guint i = 0; i < extras->licence_count; i++)
            *now = MAX(*now, extras->licences[i].count);
        return *now > *end && !extras->any_licence;
    case QBOT_ADJUST_DISK:
        *now = extras->disk;
        *end = 0;
        return *now > 0;
    case QBOT_ADJUST_MEMORY:
        *now = c->request.all_memory ? c->partition->largest_memory + 1 : memory->size;
        return *now > *end;
    case QBOT_ADJUST_MORE_MEMORY:
        *now = memory->size;
        *end = c->partition->largest_memory;
        return *now > 0 && *now < *end;
    case QBOT_ADJUST_GRES:
        *now = gres != NULL ? MAX(gres->per_node, gres->per_job) : 0;
        *end = gres != NULL && gres->per_job > 0 ? MAX(c->job->size.min_nodes, c->job->size.max_nodes) : 1;
        return *now > *end && !fixed_size;
    case QBOT_ADJUST_MORE_GRES:
        *now = gres != NULL ? MAX(gres->per_node, gres->per_job) : 0;
        *end = *now + 64;
        return !fixed_size && (gres == NULL || gres->tasks_each == 0);
    case QBOT_ADJUST_MORE_NODES:
        /* With --ntasks-per-gpu, more nodes mean more tasks unless the GPUs are counted for the whole job. */
        return !fixed_size && (gres == NULL || gres->tasks_each == 0 || gres->per_job > 0) &&
               size_range(c, adjustment, now, end);
    default:
        return !fixed_size && (gres == NULL || gres->tasks_each == 0) && size_range(c, adjustment, now, end);
    }
}
