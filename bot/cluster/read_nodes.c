/* Nodes, and lists of them. */
#include "bot/cluster/reader.h"
#include "bot/cluster/tres.h"

static void
read_gres(QbotSnapshot *snapshot, QbotNode *node, const node_info_t *info)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(QbotGres));
    QbotTresItem item;

    for (const char *list = info->gres; qbot_tres_next(&list, &item);) {
        QbotGres gres = {.name = qbot_arena_intern(snapshot->arena, item.name),
                         .model = qbot_arena_intern(snapshot->arena, item.model),
                         .count = item.count};

        if (gres.name == NULL)
            continue;
        gres.tres = qbot_snapshot_tres(snapshot, "gres", gres.name, NULL);
        gres.model_tres =
            gres.model ? qbot_snapshot_tres(snapshot, "gres", gres.name, gres.model) : QBOT_TRES_NONE;
        g_array_append_val(all, gres);
    }
    for (const char *list = info->gres_used; qbot_tres_next(&list, &item);) {
        /* One model can be listed once for each socket. */
        for (guint i = 0; i < all->len; i++) {
            QbotGres *gres = &g_array_index(all, QbotGres, i);

            if (g_str_equal(gres->name, item.name) &&
                g_str_equal(gres->model ? gres->model : "", item.model)) {
                gres->used = MIN(item.count, gres->count);
                item.count -= gres->used;
            }
        }
    }
    node->gres = qbot_arena_copy(snapshot->arena, all->data, all->len * sizeof(QbotGres));
    node->gres_count = all->len;
}

static void
read_use(QbotNode *node, const node_info_t *info)
{
#if SLURM_AT_LEAST(25, 5)
    uint16_t cpus = info->alloc_cpus;
    uint64_t memory = info->alloc_memory;
#else
    uint16_t cpus = 0;
    uint64_t memory = 0;

    slurm_get_select_nodeinfo(info->select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED, &cpus);
    slurm_get_select_nodeinfo(info->select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC, NODE_STATE_ALLOCATED,
                              &memory);
#endif
    node->cpus_used = cpus;
    node->memory_used = (gint64)memory;
}

/* A node that is merely powered down or rebooting comes back by itself. */
static const char *
service_state(uint32_t state)
{
    uint32_t base = state & NODE_STATE_BASE;

    if (state & (NODE_STATE_REBOOT_ISSUED | NODE_STATE_REBOOT_REQUESTED) && !(state & NODE_STATE_DRAIN))
        return NULL;
    if (base == NODE_STATE_DOWN)
        return "down";
    if (state & (NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_INVALID_REG))
        return "drained";
    if (base == NODE_STATE_FUTURE)
        return "future";
    if (state & NODE_STATE_NO_RESPOND && !(state & (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP)))
        return "not responding";
    return NULL;
}

static QbotNode *
read_node(QbotSnapshot *snapshot, const node_info_t *info)
{
    QbotNode *node = qbot_arena_new(snapshot->arena, QbotNode, 1);
    gint64 cores = (gint64)MAX(info->sockets, 1) * MAX(info->cores, 1);

    *node = (QbotNode){
        .name = qbot_arena_intern(snapshot->arena, info->name),
        .index = snapshot->nodes->len,
        .cpus = info->cpus_efctv > 0 ? info->cpus_efctv : info->cpus,
        /* A site may count cores, not threads, as its CPUs. */
        .threads_per_core = CLAMP(info->cpus / cores, 1, MAX(info->threads, 1)),
        .sockets = MAX(info->sockets, 1),
        .cores_per_socket = MAX(info->cores, 1),
        .memory = (gint64)(info->real_memory - MIN(info->mem_spec_limit, info->real_memory)),
        .disk = info->tmp_disk,
        .features = qbot_arena_intern(snapshot->arena, info->features),
        .state = service_state(info->node_state),
        .reason = qbot_arena_intern(snapshot->arena, info->reason),
    };
    node->out_of_service = node->state != NULL;
    read_gres(snapshot, node, info);
    read_use(node, info);
    g_ptr_array_add(snapshot->nodes, node);
    return node;
}

void
qbot_read_nodes(QbotReader *reader)
{
    const node_info_msg_t *reply = reader->replies->nodes;

    for (guint i = 0; reply != NULL && i < reply->record_count; i++) {
        const node_info_t *info = &reply->node_array[i];

        g_ptr_array_add(reader->slots, info->name != NULL ? read_node(reader->snapshot, info) : NULL);
    }
}

const QbotNodeSet *
qbot_read_node_set(QbotReader *reader, const char *text, const int32_t *ranges)
{
    text = text != NULL ? text : "";

    QbotNodeSet *set = g_hash_table_lookup(reader->node_sets, text);

    if (set != NULL)
        return set;

    GPtrArray *nodes = qbot_arena_list(reader->snapshot->arena);
    gint64 unseen = 0;

    for (; ranges != NULL && ranges[0] >= 0; ranges += 2) {
        for (int32_t slot = ranges[0]; slot <= ranges[1]; slot++) {
            if ((guint)slot < reader->slots->len && reader->slots->pdata[slot] != NULL)
                g_ptr_array_add(nodes, reader->slots->pdata[slot]);
            else
                unseen++;
        }
    }
    set = qbot_snapshot_add_node_set(reader->snapshot, text, nodes);
    set->unseen = unseen;
    g_hash_table_insert(reader->node_sets, (gpointer)(set->text != NULL ? set->text : ""), set);
    return set;
}
