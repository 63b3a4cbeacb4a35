/* Nodes, and lists of them. */
#include "bot/cluster/reader.h"

/* An epilog that takes longer than this has hung, or waits for a process that cannot be killed. */
#define LONGEST_CLEANUP (10 * QBOT_MINUTE)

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
service_state(const node_info_t *info, gint64 now)
{
    const uint32_t switching = NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP | NODE_STATE_POWERING_DOWN;
    uint32_t state = info->node_state, base = state & NODE_STATE_BASE;

    if (state & (NODE_STATE_REBOOT_ISSUED | NODE_STATE_REBOOT_REQUESTED) && !(state & NODE_STATE_DRAIN))
        return NULL;
    if (base == NODE_STATE_DOWN)
        return "down";
    if (state & (NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_INVALID_REG))
        return "drained";
    if (base == NODE_STATE_FUTURE)
        return "future";
    if (state & NODE_STATE_NO_RESPOND && !(state & switching))
        return "not responding";
    if (state & NODE_STATE_COMPLETING && base == NODE_STATE_IDLE && info->last_busy > 0 &&
        now - info->last_busy > LONGEST_CLEANUP)
        return "stuck completing";
    return NULL;
}

/* Slurm marks a node down when ResumeTimeout passes. A cloud's own scripts do so sooner, with a reason of
 * their own, when the provider has no machine to give. Staff who take a node away mostly drain it. */
static gboolean
has_failed_to_boot(const node_info_t *info)
{
    const uint32_t off = NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN | NODE_STATE_POWERING_UP;

    return (info->node_state & NODE_STATE_BASE) == NODE_STATE_DOWN &&
           ((info->node_state & NODE_STATE_CLOUD && info->node_state & off) ||
            (info->reason != NULL && g_str_has_prefix(info->reason, "ResumeTimeout")));
}

static QbotNodeClaims
read_claims(QbotArena *arena, const node_info_t *info)
{
    const uint32_t restarting = NODE_STATE_POWERING_DOWN | NODE_STATE_REBOOT_ISSUED;

    return (QbotNodeClaims){
        .pause = info->node_state & NODE_STATE_COMPLETING ? QBOT_NODE_COMPLETING
                 : info->node_state & restarting          ? QBOT_NODE_RESTARTING
                                                          : QBOT_NODE_READY,
        .has_owner = info->owner != NO_VAL,
        .owner = info->owner,
        .mcs_label = qbot_arena_intern(arena, info->mcs_label),
        .walled_off = (info->node_state & NODE_STATE_BLOCKED) != 0,
    };
}

static QbotNode *
read_node(QbotSnapshot *snapshot, const node_info_t *info, guint slot)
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
        .state = service_state(info, snapshot->now),
        .claims = read_claims(snapshot->arena, info),
        .failed_to_boot = has_failed_to_boot(info),
        .slot = slot,
        .reason = qbot_arena_intern(snapshot->arena, info->reason),
    };
    node->out_of_service = node->state != NULL;
    qbot_read_node_gres(snapshot, node, info);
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

        g_ptr_array_add(reader->slots, info->name != NULL ? read_node(reader->snapshot, info, i) : NULL);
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
