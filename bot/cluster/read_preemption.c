/* Who can push whom: the tiers of partitions, and preemption by partition or by QOS. */
#include "bot/cluster/reader.h"

#define STOPS (PREEMPT_MODE_SUSPEND | PREEMPT_MODE_REQUEUE | PREEMPT_MODE_CANCEL)

enum {
    MOST_NAMED = 4
};

static QbotPreemptMode
mode_of(uint16_t mode)
{
    return mode & PREEMPT_MODE_CANCEL    ? QBOT_PREEMPT_CANCEL
           : mode & PREEMPT_MODE_REQUEUE ? QBOT_PREEMPT_REQUEUE
           : mode & PREEMPT_MODE_SUSPEND ? QBOT_PREEMPT_SUSPEND
                                         : QBOT_PREEMPT_NEVER;
}

/* Returns: (nullable): the first few of the names, and then an ellipsis. It empties the array. */
static const char *
take_names(QbotArena *arena, GPtrArray *names)
{
    if (names->len == 0)
        return NULL;
    if (names->len > MOST_NAMED) {
        g_ptr_array_set_size(names, MOST_NAMED);
        g_ptr_array_add(names, "…");
    }
    g_ptr_array_add(names, NULL);

    const char *text = qbot_arena_take(arena, g_strjoinv(", ", (char **)names->pdata));

    g_ptr_array_set_size(names, 0);
    return text;
}

/* This goes by Slurm's own ranges of nodes, which include the cloud nodes that it does not show. */
static gboolean
share_nodes(const int32_t *first, const int32_t *second)
{
    while (first != NULL && second != NULL && first[0] >= 0 && second[0] >= 0) {
        if (first[1] < second[0])
            first += 2;
        else if (second[1] < first[0])
            second += 2;
        else
            return TRUE;
    }
    return FALSE;
}

static gboolean
outranks(const partition_info_t *first, const partition_info_t *second)
{
    return first->priority_tier > second->priority_tier && share_nodes(first->node_inx, second->node_inx);
}

static gboolean
preempts_by(const slurm_conf_t *conf, const char *type)
{
    return conf->preempt_mode != PREEMPT_MODE_OFF && g_strcmp0(conf->preempt_type, type) == 0;
}

/* A partition's own PreemptMode counts only under preempt/partition_prio. */
static QbotPreemptMode
partition_mode(const slurm_conf_t *conf, const partition_info_t *info)
{
    if (!preempts_by(conf, "preempt/partition_prio"))
        return QBOT_PREEMPT_NEVER;
    return mode_of(info->preempt_mode != NO_VAL16 ? info->preempt_mode : conf->preempt_mode);
}

static void
read_tiers(QbotReader *reader, QbotPartition *partition)
{
    const slurm_conf_t *conf = reader->replies->conf;
    const partition_info_msg_t *reply = reader->replies->partitions;
    const partition_info_t *all = reply->partition_array, *own = &all[partition->index];
    g_autoptr(GPtrArray) higher = g_ptr_array_new();
    g_autoptr(GPtrArray) yielding = g_ptr_array_new();

    for (const partition_info_t *other = all; other < all + reply->record_count; other++) {
        if (outranks(other, own))
            g_ptr_array_add(higher, other->name);
        else if (outranks(own, other) && partition_mode(conf, other) != QBOT_PREEMPT_NEVER)
            g_ptr_array_add(yielding, other->name);
    }
    partition->higher_tiers = take_names(reader->snapshot->arena, higher);
    partition->preemption.of = take_names(reader->snapshot->arena, yielding);
    partition->preemptible =
        partition->higher_tiers != NULL && partition_mode(conf, own) != QBOT_PREEMPT_NEVER;
    if (partition->preemptible) {
        partition->preemption.mode = partition_mode(conf, own);
        partition->preemption.by = partition->higher_tiers;
    }
}

/* A QOS that names no mode, or only flags such as WITHIN, has the cluster's. */
static QbotPreemptMode
qos_mode(const slurm_conf_t *conf, const slurmdb_qos_rec_t *record)
{
    return mode_of(record->preempt_mode & (STOPS | PREEMPT_MODE_COND_OFF) ? record->preempt_mode
                                                                          : conf->preempt_mode);
}

static gboolean
qos_preempts(const slurm_conf_t *conf, const slurmdb_qos_rec_t *first, const slurmdb_qos_rec_t *second)
{
    if (qos_mode(conf, second) == QBOT_PREEMPT_NEVER)
        return FALSE;
    if (first == second)
        return ((first->preempt_mode | conf->preempt_mode) & PREEMPT_MODE_WITHIN) != 0;
    return first->preempt_bitstr != NULL && second->id < slurm_bit_size(first->preempt_bitstr) &&
           slurm_bit_test(first->preempt_bitstr, second->id);
}

static void
read_qos(QbotReader *reader, const GPtrArray *records, const slurmdb_qos_rec_t *own)
{
    const slurm_conf_t *conf = reader->replies->conf;
    QbotQos *qos = (QbotQos *)qbot_snapshot_qos(reader->snapshot, own->name);
    g_autoptr(GPtrArray) by = g_ptr_array_new();
    g_autoptr(GPtrArray) of = g_ptr_array_new();

    if (qos == NULL)
        return;
    qos->fills_any_gap = (own->flags & QOS_FLAG_NO_RESERVE) != 0;
    if (!preempts_by(conf, "preempt/qos"))
        return;
    QBOT_EACH (const slurmdb_qos_rec_t, other, records) {
        if (qos_preempts(conf, other, own))
            g_ptr_array_add(by, other->name);
        if (other != own && qos_preempts(conf, own, other))
            g_ptr_array_add(of, other->name);
    }
    qos->preemptible = by->len > 0;
    qos->preemption = (QbotPreemption){.mode = qos->preemptible ? qos_mode(conf, own) : QBOT_PREEMPT_NEVER,
                                       .by = take_names(reader->snapshot->arena, by),
                                       .of = take_names(reader->snapshot->arena, of)};
}

void
qbot_read_preemption(QbotReader *reader)
{
    const QbotReplies *replies = reader->replies;

    QBOT_EACH (QbotPartition, partition, reader->snapshot->partitions)
        read_tiers(reader, partition);
    if (replies->accounting == NULL || replies->conf->preempt_mode == PREEMPT_MODE_OFF)
        return;

    g_autoptr(GPtrArray) records = qbot_slurm_items(replies->accounting->qos_list);

    QBOT_EACH (const slurmdb_qos_rec_t, record, records)
        read_qos(reader, records, record);
}
