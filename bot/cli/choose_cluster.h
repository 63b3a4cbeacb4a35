/* -M and SLURM_CLUSTERS, which mean what they mean to Slurm's own commands. */
#pragma once

#include "bot/base/base.h"

gboolean qbot_is_cluster_option(const char *word);

/* *arguments is at such an option, and is moved on to its value if that is the next word. Returns the value,
 * or "" if there is none. */
const char *qbot_take_cluster_option(char ***arguments);

/* Takes the cluster from this environment variable, unless one has been chosen already. */
gboolean qbot_follow_cluster_variable(const char *variable, GError **error);

/* option is what -M gave, or NULL. */
gboolean qbot_choose_cluster(const char *command, const char *option, GError **error);

/* Returns: (transfer full) (nullable): the path of CLUSTER.ini beside qbot.ini, if there is such a file. */
char *qbot_config_of_cluster(void);
