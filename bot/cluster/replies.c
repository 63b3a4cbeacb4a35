/* Each release of libslurm forgets to free some strings that it unpacked, which a daemon would leak again at
 * every poll. Freeing one that libslurm also frees is harmless, because slurm_xfree() clears the pointer. */
#include "bot/cluster/replies.h"

#include "bot/cluster/xmalloc.h"

extern void slurm_free_job_info_members(slurm_job_info_t *job);

static void
release(char **text)
{
    slurm_xfree((void **)text);
}

void
qbot_job_record_clear(slurm_job_info_t *job)
{
#if !SLURM_AT_LEAST(23, 2)
    release(&job->admin_comment);
    release(&job->cluster_features);
    release(&job->cronspec);
    release(&job->prefer);
    release(&job->system_comment);
#elif SLURM_AT_LEAST(24, 5)
    release(&job->resv_ports);
#endif
#if SLURM_AT_LEAST(25, 5)
    release(&job->licenses_allocated);
#endif
    slurm_free_job_info_members(job);
}

void
qbot_jobs_reply_free(job_info_msg_t *reply)
{
    for (guint i = 0; i < reply->record_count; i++)
        qbot_job_record_clear(&reply->job_array[i]);
    reply->record_count = 0;
    slurm_free_job_info_msg(reply);
}

static void
free_nodes(node_info_msg_t *reply)
{
    for (guint i = 0; i < reply->record_count; i++) {
        node_info_t *node = &reply->node_array[i];

        release(&node->bcast_address);
        release(&node->comment);
        release(&node->extra);
#if SLURM_AT_LEAST(23, 11)
        release(&node->instance_type);
#endif
#if SLURM_AT_LEAST(24, 5)
        release(&node->gpu_spec);
#endif
#if SLURM_AT_LEAST(25, 11)
        release(&node->parameters);
#endif
    }
    slurm_free_node_info_msg(reply);
}

static void
free_partitions(partition_info_msg_t *reply)
{
    for (guint i = 0; i < reply->record_count; i++)
        release(&reply->partition_array[i].nodesets);
    slurm_free_partition_info_msg(reply);
}

static void
free_reservations(reserve_info_msg_t *reply)
{
    for (guint i = 0; i < reply->record_count; i++) {
        release(&reply->reservation_array[i].groups);
#if SLURM_AT_LEAST(23, 2)
        release(&reply->reservation_array[i].comment);
#endif
    }
    slurm_free_reservation_info_msg(reply);
}

void
qbot_replies_clear(QbotReplies *replies)
{
    g_clear_pointer(&replies->conf, slurm_free_ctl_conf);
    g_clear_pointer(&replies->accounting, slurm_free_assoc_mgr_info_msg);
    g_clear_pointer(&replies->nodes, free_nodes);
    g_clear_pointer(&replies->partitions, free_partitions);
    g_clear_pointer(&replies->reservations, free_reservations);
    g_clear_pointer(&replies->licences, slurm_free_license_info_msg);
    g_clear_pointer(&replies->topology, g_free);
}
