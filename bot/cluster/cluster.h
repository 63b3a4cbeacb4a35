/* Reads a snapshot from slurmctld. Call these from one thread: libslurm's RPCs keep unlocked state. */
#pragma once

#include "bot/cluster/controller.h"
#include "bot/cluster/job_list.h"

/* The whole cluster, in at most eight read-only RPCs. A failure is never an empty queue. */
QbotSnapshot *qbot_cluster_load(GError **error);

/* All of the cluster but its jobs, with only one user's associations. That is enough for a question about
 * that user's jobs. */
typedef struct QbotCluster QbotCluster;

#define QBOT_EVERYONE G_MAXUINT32 /* in place of a uid; such a cluster gives only one snapshot */

QbotCluster *qbot_cluster_open(guint32 uid, GError **error);
void qbot_cluster_close(QbotCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotCluster, qbot_cluster_close)

/* Makes one more RPC, for everyone's jobs or for that user's, which costs the controller far less. */
QbotSnapshot *qbot_cluster_snapshot(QbotCluster *cluster, gboolean whole_queue, GError **error);

/* Makes no RPC. The snapshot has just these jobs, and the list is left empty. */
QbotSnapshot *qbot_cluster_snapshot_of(QbotCluster *cluster, QbotJobList *jobs);

/* Makes one RPC for each part whose checksum is not 0. A failure counts as a difference. */
gboolean qbot_cluster_still_matches(const QbotChecksums *checksums);

/* The release of Slurm that qbot was built against, as in "22.05.8". */
const char *qbot_cluster_built_for(void);
