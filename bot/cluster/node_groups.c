#include "bot/cluster/node_groups.h"

#include <string.h>

/* Two nodes share a group if their keys are equal. The key is the whole node, less what merely identifies or
 * describes it, so a member that is added to QbotNode or QbotGres tells nodes apart without further ado. */
static GString *
key_of(const QbotNode *node, gboolean with_use)
{
    QbotNode plain = *node;

    plain.name = plain.state = plain.reason = NULL;
    plain.index = plain.slot = plain.leaf = 0;

    plain.gres = NULL;
    if (!with_use) {
        plain.cpus_used = plain.memory_used = 0;
        plain.claims = (QbotNodeClaims){0};
    }

    GString *key = g_string_new_len((const char *)&plain, sizeof plain);

    for (guint i = 0; i < node->gres_count; i++) {
        QbotGres gres = node->gres[i];

        if (!with_use)
            gres.used = gres.split = gres.free_on_one_gpu = 0;
        g_string_append_len(key, (const char *)&gres, sizeof gres);
    }
    return key;
}

/* The nodes of a group must also be in the same partitions and reservations. */
static GBytes *
group_key(const QbotSnapshot *snapshot, const QbotNode *node)
{
    GString *key = key_of(node, FALSE);

    QBOT_EACH (const QbotPartition, partition, snapshot->partitions)
        g_string_append_c(key, (char)qbot_node_set_has(partition->nodes, node));
    QBOT_EACH (const QbotReservation, reservation, snapshot->reservations)
        g_string_append_c(key, (char)qbot_node_set_has(reservation->nodes, node));
    return g_string_free_to_bytes(key);
}

static GHashTable *
new_group_table(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

/* Counts the node in the group that has this key, which it takes ownership of. */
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

/* Adds the node's GPUs to the totals by model, and returns whether it has any. */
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
    g_autoptr(GHashTable) by_use = new_group_table();

    partition->groups = qbot_arena_list(arena);
    partition->free_groups = qbot_arena_list(arena);
    partition->load.gpus = qbot_arena_list(arena);
    partition->islands = qbot_arena_list(arena);
    partition->only_gpu_nodes = TRUE;
    QBOT_EACH (QbotNodeGroup, group, groups) {
        gpointer island = GUINT_TO_POINTER(group->sample->island);

        if (!qbot_node_set_has(partition->nodes, group->sample))
            continue;
        g_ptr_array_add(partition->groups, group);
        if (!g_ptr_array_find(partition->islands, island, NULL))
            g_ptr_array_add(partition->islands, island);
    }
    QBOT_EACH (const QbotNode, node, partition->nodes->nodes) {
        partition->total_cpus += node->cpus;
        partition->largest_cpus = MAX(partition->largest_cpus, node->cpus);
        partition->largest_memory = MAX(partition->largest_memory, node->memory);
        partition->only_gpu_nodes &= add_gpus(arena, partition->load.gpus, node);
        partition->has_owned_nodes |= node->claims.has_owner;
        if (node->cpus_used > 0 || node->claims.pause == QBOT_NODE_COMPLETING)
            partition->load.allocated++;
        else if (node->out_of_service)
            partition->load.other++;
        else
            partition->load.idle++;
        if (!node->out_of_service && (node->cpus_used < node->cpus || partition->jobs_per_cpu > 1))
            count_in(arena, by_use, partition->free_groups, g_string_free_to_bytes(key_of(node, TRUE)), node);
    }
}

static void
count_sharing_partitions(const QbotSnapshot *snapshot)
{
    QBOT_EACH (const QbotPartition, partition, snapshot->partitions) {
        for (guint i = 0; partition->jobs_per_cpu > 1 && i < partition->nodes->nodes->len; i++)
            ((QbotNode *)partition->nodes->nodes->pdata[i])->sharing_partitions++;
    }
}

void
qbot_node_groups_build(QbotSnapshot *snapshot)
{
    g_autoptr(GHashTable) known = new_group_table();
    g_autoptr(GPtrArray) groups = g_ptr_array_new();

    count_sharing_partitions(snapshot);
    QBOT_EACH (QbotNode, node, snapshot->nodes) {
        const QbotNode *sample =
            count_in(snapshot->arena, known, groups, group_key(snapshot, node), node)->sample;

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
}
