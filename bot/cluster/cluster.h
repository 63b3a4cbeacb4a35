/* Reads a snapshot from slurmctld. Make every call from one thread: libslurm keeps unlocked state. */
#pragma once

#include "bot/cluster/snapshot.h"

/* Call once, before any thread starts. Where it fails (no slurm.conf, say) it may be called again. */
gboolean qbot_cluster_init(GError **error);

/* The whole cluster, in at most seven read-only RPCs. A failure is never an empty queue. */
QbotSnapshot *qbot_cluster_load(GError **error);

/* The same with one user's jobs and associations, which costs the controller far less. */
QbotSnapshot *qbot_cluster_load_owner(guint32 uid, GError **error);

/* Whose job this is. QBOT_ERROR_NOT_FOUND where Slurm shows no such job. */
gboolean qbot_cluster_find_owner(guint32 job, guint32 *uid, GError **error);

/* The release of Slurm that qbot was built against, as in "22.05.8". */
const char *qbot_cluster_built_for(void);
