#include "bot/cluster/groups.h"

#include <string.h>

/* Jobs that started longer ago say little about today's wait. */
#define LATELY (2 * QBOT_DAY)

static void
append_number(GString *key, gint64 number)
{
    g_string_append_len(key, (const char *)&number, sizeof number);
}

/* Strings are interned, so their addresses stand for them. */
static GBytes *
kind_of(const QbotSnapshot *snapshot, const QbotNode *node)
{
    const gint64 shape[] = {
        node->cpus, node->threads_per_core, node->sockets,          node->cores_per_socket, node->memory,
        node->disk, node->out_of_service,   (gintptr)node->features};
    GString *key = g_string_new_len((const char *)shape, sizeof shape);

    QBOT_EACH (const QbotPartition, partition, snapshot->partitions)
        g_string_append_c(key, (char)qbot_node_set_has(partition->nodes, node));
    QBOT_EACH (const QbotReservation, reservation, snapshot->reservations)
        g_string_append_c(key, (char)qbot_node_set_has(reservation->nodes, node));
    for (guint i = 0; i < node->gres_count; i++) {
        append_number(key, (gintptr)node->gres[i].name);
        append_number(key, (gintptr)node->gres[i].model);
        append_number(key, node->gres[i].count);
    }
    return g_string_free_to_bytes(key);
}

static GBytes *
room_of(const QbotNode *node)
{
    const gint64 used[] = {node->group, node->cpus_used, node->memory_used};
    GString *key = g_string_new_len((const char *)used, sizeof used);

    for (guint i = 0; i < node->gres_count; i++)
        append_number(key, node->gres[i].used);
    return g_string_free_to_bytes(key);
}

static GHashTable *
new_group_table(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

/* Takes the key. */
static const QbotNodeGroup *
count_in(QbotArena *arena, GHashTable *known, GPtrArray *groups, GBytes *key, const QbotNode *node)
{
    QbotNodeGroup *group = g_hash_table_lookup(known, key);

    if (group == NULL) {
        group = qbot_arena_new(arena, QbotNodeGroup, 1);
        group->sample = node;
        g_ptr_array_add(groups, group);
    }
    g_hash_table_insert(known, key, group);
    group->count++;
    return group;
}

/* Returns whether the node has any. */
static gboolean
add_gpus(QbotArena *arena, GPtrArray *totals, const QbotNode *node)
{
    gboolean found = FALSE;

    for (guint i = 0; i < node->gres_count; i++) {
        const QbotGres *gres = &node->gres[i];
        QbotGres *total = NULL;

        if (strcmp(gres->name, "gpu") != 0)
            continue;
        QBOT_EACH (QbotGres, known, totals) {
            if (known->model == gres->model)
                total = known;
        }
        if (total == NULL) {
            total = qbot_arena_new(arena, QbotGres, 1);
            *total = (QbotGres){.name = gres->name, .model = gres->model};
            g_ptr_array_add(totals, total);
        }
        total->count += gres->count;
        total->used += gres->used;
        found = TRUE;
    }
    return found;
}

static void
sum_up_nodes(QbotArena *arena, QbotPartition *partition, const GPtrArray *groups)
{
    g_autoptr(GHashTable) rooms = new_group_table();

    partition->groups = qbot_arena_list(arena);
    partition->free_groups = qbot_arena_list(arena);
    partition->load.gpus = qbot_arena_list(arena);
    partition->only_gpu_nodes = TRUE;
    QBOT_EACH (QbotNodeGroup, group, groups) {
        if (qbot_node_set_has(partition->nodes, group->sample))
            g_ptr_array_add(partition->groups, group);
    }
    QBOT_EACH (const QbotNode, node, partition->nodes->nodes) {
        partition->total_cpus += node->cpus;
        partition->largest_cpus = MAX(partition->largest_cpus, node->cpus);
        partition->largest_memory = MAX(partition->largest_memory, node->memory);
        partition->only_gpu_nodes &= add_gpus(arena, partition->load.gpus, node);
        if (node->cpus_used > 0)
            partition->load.allocated++;
        else if (node->out_of_service)
            partition->load.other++;
        else
            partition->load.idle++;
        if (!node->out_of_service && node->cpus_used < node->cpus)
            count_in(arena, rooms, partition->free_groups, room_of(node), node);
    }
}

static int
compare_waits(gconstpointer a, gconstpointer b)
{
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static void
sum_up_jobs(const QbotSnapshot *snapshot)
{
    g_autoptr(GPtrArray) waits = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    for (guint i = 0; i < snapshot->partitions->len; i++)
        g_ptr_array_add(waits, g_array_new(FALSE, FALSE, sizeof(gint64)));
    QBOT_EACH (const QbotJob, job, snapshot->jobs) {
        if (job->state == QBOT_JOB_PENDING || job->partitions->len == 0)
            continue;

        QbotPartition *partition = job->partitions->pdata[0];
        QbotLoad *load = &partition->load;
        gint64 wait = job->start_time - job->waiting_since;

        if (job->state == QBOT_JOB_RUNNING && (load->next_end == 0 || job->end_time < load->next_end))
            load->next_end = job->end_time;
        if (wait >= 0 && job->start_time > snapshot->now - LATELY)
            g_array_append_val(waits->pdata[partition->index], wait);
    }
    QBOT_EACH (QbotPartition, partition, snapshot->partitions) {
        GArray *own = waits->pdata[partition->index];

        g_array_sort(own, compare_waits);
        partition->load.started = own->len;
        partition->load.typical_wait = own->len > 0 ? g_array_index(own, gint64, own->len / 2) : 0;
    }
}

void
qbot_groups_build(QbotSnapshot *snapshot)
{
    g_autoptr(GHashTable) kinds = new_group_table();
    g_autoptr(GPtrArray) groups = g_ptr_array_new();

    QBOT_EACH (QbotNode, node, snapshot->nodes) {
        const QbotNode *sample =
            count_in(snapshot->arena, kinds, groups, kind_of(snapshot, node), node)->sample;

        node->group = sample == node ? groups->len - 1 : sample->group;
    }
    snapshot->group_count = groups->len;
    QBOT_EACH (QbotNodeSet, set, snapshot->node_sets) {
        set->by_group = qbot_arena_new(snapshot->arena, gint64, groups->len);
        QBOT_EACH (const QbotNode, node, set->nodes)
            set->by_group[node->group]++;
    }
    QBOT_EACH (QbotPartition, partition, snapshot->partitions)
        sum_up_nodes(snapshot->arena, partition, groups);
    sum_up_jobs(snapshot);
}
