/* Checksums of the controller's replies, by which a command tells whether the daemon's last poll still holds.
 * Each leaves out what changes all the time and decides no verdict. */
#pragma once

#include "bot/cluster/libslurm.h"

/* It is 0 for a job that has ended, so that a sum over jobs stays the same when Slurm forgets one. A job that
 * was requeued is the exception, because each of its runs may end in another way. */
guint32 qbot_checksum_job(const slurm_job_info_t *job, gint64 now);

/* These are never 0, which stands for a part that is not to be compared. */
guint32 qbot_checksum_nodes(const node_info_msg_t *reply);
guint32 qbot_checksum_partitions(const partition_info_msg_t *reply);
guint32 qbot_checksum_reservations(const reserve_info_msg_t *reply);
