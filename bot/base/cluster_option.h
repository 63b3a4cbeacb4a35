/* The cluster that -M or SLURM_CLUSTERS names. Like libslurm's own choice, it holds for the whole process. */
#pragma once

#include "bot/base/base.h"

/* Call this before any thread starts and before templates are loaded. source says where the name came from,
 * for the error, which is QBOT_ERROR_USAGE. */
gboolean qbot_cluster_option_set(const char *name, const char *source, GError **error);

/* Returns: (nullable): NULL where no cluster was named. */
const char *qbot_cluster_option(void);

/* Returns a copy of the text in which each command of Slurm's or of qbot's names that cluster. */
char *qbot_cluster_option_insert(const char *text);

/* The same for qbot's commands and service alone, in a text that may quote what another program said. */
char *qbot_cluster_option_insert_own(const char *text);

/* Whether this is a list, or "all". name may be NULL. */
gboolean qbot_names_several_clusters(const char *name);
