/* Who had jobs where at the last good poll, so that a broadcast needs no Slurm. */
#pragma once

#include "bot/store/store.h"

/* Each audience's name ("active", "partition:P", "account:A") to the set of its users' names. */
typedef GHashTable QbotAudiences;

/* Writes only what has changed; where nothing has, the time is brought up to date every few minutes. */
void qbot_audience_save(QbotTransaction *transaction, QbotAudiences *audiences, const char *cluster,
                        gint64 now);

/* Returns: (transfer full): the users, by name. */
GPtrArray *qbot_audience_members(QbotTransaction *transaction, const char *name);

/* Returns: (transfer full): the name of every audience. */
GStrv qbot_audience_names(QbotTransaction *transaction);

/* When they were last known, or 0. *cluster is then the cluster's name (transfer full), or NULL. */
gint64 qbot_audience_known_at(QbotTransaction *transaction, char **cluster);

/* Who uses which nodes, as bot/alert/node_users.c describes it. */
void qbot_audience_save_nodes(QbotTransaction *transaction, const json_t *nodes, gint64 now);
json_t *qbot_audience_load_nodes(QbotTransaction *transaction); /* nullable */
gint64 qbot_audience_nodes_known_at(QbotTransaction *transaction);
