/* The controller's replies, and how to free them. */
#pragma once

#include "bot/cluster/libslurm.h"

/* The controller's replies; any but the first may be NULL. */
typedef struct {
    slurm_conf_t *conf;
    assoc_mgr_info_msg_t *accounting;
    node_info_msg_t *nodes;
    partition_info_msg_t *partitions;
    reserve_info_msg_t *reservations;
    license_info_msg_t *licences;
    char *topology; /* as `scontrol show topology` prints it */
} QbotReplies;

void qbot_replies_clear(QbotReplies *replies);
void qbot_job_record_clear(slurm_job_info_t *job);
void qbot_jobs_reply_free(job_info_msg_t *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_info_msg_t, qbot_jobs_reply_free)
