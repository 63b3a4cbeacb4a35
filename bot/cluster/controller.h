/* Which controller libslurm talks to: that of slurm.conf, or that of the cluster which -M names. */
#pragma once

#include "bot/base/base.h"

/* Call this before any thread starts. Where it fails (no slurm.conf, say) it may be called again. */
gboolean qbot_cluster_init(GError **error);

/* Asks slurmdbd again where the controller of another cluster is, since a backup may have taken over. */
void qbot_cluster_find_again(void);

/* Returns: (nullable): the cluster that -M names, or else, after qbot_cluster_init(), that of slurm.conf. */
const char *qbot_cluster_name(void);
