#include "bot/cluster/checksum.h"

/* This is FNV-1a, taken a word at a time. */
#define FIRST_HASH G_GUINT64_CONSTANT(0xcbf29ce484222325)
#define PRIME G_GUINT64_CONSTANT(0x100000001b3)

#define MIX(hash, numbers, texts) mix(hash, numbers, G_N_ELEMENTS(numbers), texts, G_N_ELEMENTS(texts))

static inline guint64
mix(guint64 hash, const guint64 *numbers, guint number_count, const char *const *texts, guint text_count)
{
    for (guint i = 0; i < number_count; i++)
        hash = (hash ^ numbers[i]) * PRIME;
    for (guint i = 0; i < text_count; i++) {
        if (texts[i] != NULL)
            hash = (hash ^ ((guint64)i << 32 | g_str_hash(texts[i]))) * PRIME;
    }
    return hash;
}

static guint32
fold(guint64 hash)
{
    return MAX((guint32)(hash ^ hash >> 32), 1);
}

/* The priority and the estimated start are left out, because Slurm works them out again every few minutes. */
guint32
qbot_checksum_job(const slurm_job_info_t *job, gint64 now)
{
    if (job->job_state & JOB_REVOKED)
        return 0;
    if (qbot_slurm_job_state(job->job_state & JOB_STATE_BASE) == QBOT_JOB_ENDED)
        return job->restart_cnt > 0 ? fold(((guint64)job->job_id << 16 | job->restart_cnt) * PRIME) : 0;

    const guint64 numbers[] = {
        (guint64)job->job_id << 32 | (job->job_state & JOB_STATE_BASE),
        (guint64)job->state_reason << 32 | job->assoc_id,
        (guint64)job->submit_time,
        (guint64)job->eligible_time << 2 | (job->eligible_time > now) << 1 | (job->priority == 0),
        (guint64)job->deadline,
        (guint64)job->time_limit << 32 | job->time_min,
        (guint64)job->num_cpus << 32 | job->num_tasks,
        (guint64)job->num_nodes << 32 | job->max_nodes,
        (guint64)job->cpus_per_task << 48 | (guint64)job->pn_min_cpus << 32 | (guint64)job->shared << 16 |
            job->ntasks_per_node,
        (guint64)job->pn_min_tmp_disk << 32 | job->nice,
        (guint64)job->array_max_tasks << 32 | job->contiguous,
        job->pn_min_memory,
        (guint64)job->req_switch << 32 | job->wait4switch,
        (guint64)job->sockets_per_node << 32 | (guint64)job->cores_per_socket << 16 | job->threads_per_core,
    };
    const char *const texts[] = {
        job->name,          job->partition,      job->account,         job->qos,          job->dependency,
        job->state_desc,    job->array_task_str, job->features,        job->resv_name,    job->licenses,
        job->req_nodes,     job->exc_nodes,      job->tres_per_node,   job->tres_per_job, job->tres_per_task,
        job->cpus_per_tres, job->mem_per_tres,   job->tres_per_socket,
    };

    return fold(MIX(FIRST_HASH, numbers, texts));
}

/* How much of a node is in use is left out. */
guint32
qbot_checksum_nodes(const node_info_msg_t *reply)
{
    guint64 hash = FIRST_HASH;

    for (guint i = 0; i < reply->record_count; i++) {
        const node_info_t *node = &reply->node_array[i];
        uint32_t base = node->node_state & NODE_STATE_BASE;
        const guint64 numbers[] = {
            base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE ? base : 0,
            node->node_state &
                (NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_MAINT | NODE_STATE_NO_RESPOND |
                 NODE_STATE_INVALID_REG | NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED),
            node->cpus,
            node->real_memory,
        };
        const char *const texts[] = {node->name, node->features, node->features_act, node->gres};

        hash = MIX(hash, numbers, texts);
    }
    return fold(hash);
}

guint32
qbot_checksum_partitions(const partition_info_msg_t *reply)
{
    guint64 hash = FIRST_HASH;

    for (guint i = 0; i < reply->record_count; i++) {
        const partition_info_t *partition = &reply->partition_array[i];
        const guint64 numbers[] = {
            partition->state_up,          partition->flags,           partition->max_time,
            partition->min_nodes,         partition->max_nodes,       partition->max_share,
            partition->max_cpus_per_node, partition->max_mem_per_cpu, partition->def_mem_per_cpu,
            partition->priority_tier,     partition->preempt_mode,
        };
        const char *const texts[] = {
            partition->name,
            partition->nodes,
            partition->qos_char,
            partition->allow_accounts,
            partition->deny_accounts,
            partition->allow_qos,
            partition->deny_qos,
            partition->allow_groups,
            partition->allow_alloc_nodes,
            partition->billing_weights_str,
        };

        hash = MIX(hash, numbers, texts);
    }
    return fold(hash);
}

guint32
qbot_checksum_reservations(const reserve_info_msg_t *reply)
{
    guint64 hash = FIRST_HASH;

    for (guint i = 0; i < reply->record_count; i++) {
        const reserve_info_t *reservation = &reply->reservation_array[i];
        /* The times of a floating reservation move with the clock. */
        gboolean is_fixed = !(reservation->flags & RESERVE_FLAG_TIME_FLOAT);
        const guint64 numbers[] = {reservation->flags, reservation->core_cnt,
                                   is_fixed ? (guint64)reservation->start_time : 0,
                                   is_fixed ? (guint64)reservation->end_time : 0};
        const char *const texts[] = {reservation->name,     reservation->node_list, reservation->users,
                                     reservation->accounts, reservation->groups,    reservation->licenses};

        hash = MIX(hash, numbers, texts);
    }
    return fold(hash);
}
