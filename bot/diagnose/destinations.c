/* The partitions and QOS that a fix may suggest. */
#include "bot/diagnose/diagnoser.h"

static gboolean
is_ruled_out(const char *const *never_suggest, const char *name)
{
    for (; never_suggest != NULL && *never_suggest != NULL; never_suggest++) {
        if (g_ascii_strcasecmp(*never_suggest, name) == 0)
            return TRUE;
    }
    return FALSE;
}

/* So that a job is not sent to scarce nodes, or a slow lane, that it does not need. */
static int
compare_plainness(gconstpointer a, gconstpointer b)
{
    const QbotPartition *first = *(const QbotPartition *const *)a, *second = *(const QbotPartition *const *)b;
    gint64 by_memory = first->largest_memory - second->largest_memory;

    if (by_memory != 0)
        return by_memory < 0 ? -1 : 1;
    return (first->max_time > second->max_time) - (first->max_time < second->max_time);
}

static void
add_list_of_one(QbotDiagnoser *diagnoser, gpointer item)
{
    GPtrArray *list = qbot_arena_list(diagnoser->arena);

    g_ptr_array_add(list, item);
    g_hash_table_insert(diagnoser->lists_of_one, item, list);
}

void
qbot_destinations_build(QbotDiagnoser *diagnoser, const char *const *never_suggest)
{
    diagnoser->destinations = qbot_arena_list(diagnoser->arena);
    diagnoser->qos_choices = qbot_arena_list(diagnoser->arena);
    diagnoser->lists_of_one = qbot_arena_table(diagnoser->arena, NULL, NULL);
    QBOT_EACH (QbotPartition, partition, diagnoser->snapshot->partitions) {
        add_list_of_one(diagnoser, partition);
        if (partition->accepts && partition->starts && !partition->hidden && !partition->preemptible &&
            !is_ruled_out(never_suggest, partition->name))
            g_ptr_array_add(diagnoser->destinations, partition);
    }
    g_ptr_array_sort(diagnoser->destinations, compare_plainness);
    QBOT_EACH (QbotQos, qos, diagnoser->snapshot->qos) {
        add_list_of_one(diagnoser, qos);
        if (!qos->preemptible && !is_ruled_out(never_suggest, qos->name))
            g_ptr_array_add(diagnoser->qos_choices, qos);
    }
}
