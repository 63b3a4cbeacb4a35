#include "bot/diagnose/fix/context.h"

/* A reload may free the configuration while the survey is still in use. */
static const QbotSite *
copy_rules(QbotArena *arena, const QbotSite *site)
{
    QbotSite *copy = qbot_arena_new(arena, QbotSite, 1);
    guint count = site != NULL ? g_strv_length(site->never_suggest) : 0;

    copy->never_change = site != NULL ? site->never_change : 0;
    copy->never_suggest = qbot_arena_new(arena, char *, count + 1);
    for (guint i = 0; i < count; i++)
        copy->never_suggest[i] = (char *)qbot_arena_take(arena, g_strdup(site->never_suggest[i]));
    return copy;
}

/* Partitions with less memory and a shorter MaxTime come first, so that a job is not sent to scarce nodes, or
 * among long jobs, without need. */
static int
compare_scarcity(gconstpointer a, gconstpointer b)
{
    const QbotPartition *first = *(const QbotPartition *const *)a, *second = *(const QbotPartition *const *)b;
    gint64 by_memory = first->largest_memory - second->largest_memory;

    if (by_memory != 0)
        return by_memory < 0 ? -1 : 1;
    return (first->max_time > second->max_time) - (first->max_time < second->max_time);
}

static void
add_list_of_one(QbotFixContext *context, gpointer item)
{
    GPtrArray *list = qbot_arena_list(context->queue->arena);

    g_ptr_array_add(list, item);
    g_hash_table_insert(context->lists_of_one, item, list);
}

const QbotFixContext *
qbot_fix_context_new(const QbotQueue *queue, const QbotSite *site)
{
    QbotFixContext *context = qbot_arena_new(queue->arena, QbotFixContext, 1);

    context->snapshot = queue->snapshot;
    context->queue = queue;
    context->site = copy_rules(queue->arena, site);
    context->destinations = qbot_arena_list(queue->arena);
    context->qos_choices = qbot_arena_list(queue->arena);
    context->lists_of_one = qbot_arena_table(queue->arena, NULL, NULL);
    QBOT_EACH (QbotPartition, partition, context->snapshot->partitions) {
        add_list_of_one(context, partition);
        if (partition->accepts && partition->starts && !partition->hidden && !partition->preemptible &&
            qbot_site_may_suggest(context->site, partition->name))
            g_ptr_array_add(context->destinations, partition);
    }
    g_ptr_array_sort(context->destinations, compare_scarcity);
    QBOT_EACH (QbotQos, qos, context->snapshot->qos) {
        add_list_of_one(context, qos);
        if (!qos->preemptible && qbot_site_may_suggest(context->site, qos->name))
            g_ptr_array_add(context->qos_choices, qos);
    }
    return context;
}
