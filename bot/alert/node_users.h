/* Who runs or waits on which nodes, for the audience node:LIST. This changes with every job that starts, so
 * no poll stores it: housekeeping does from time to time, and a broadcast does just before it needs it. */
#pragma once

#include "bot/cluster/snapshot.h"
#include "bot/store/store.h"

void qbot_node_users_remember(QbotTransaction *transaction, const QbotSnapshot *snapshot);

/* The seconds after which it is worth storing again. They grow with the queue, as the cost does. */
gint64 qbot_node_users_interval(const QbotSnapshot *snapshot);

/* Fails unless the list is well formed and Slurm has shown each node of it. */
gboolean qbot_node_users_check(QbotTransaction *transaction, const char *list, GError **error);

/* Returns: (transfer full): the names, perhaps repeated, of those with a job that runs on one of the nodes,
 * that asks for one with --nodelist, or that waits in partitions which have no other nodes. */
GPtrArray *qbot_node_users_find(QbotTransaction *transaction, const char *list);
