/* Who has jobs or an association, as each poll stores it for broadcasts. */
#pragma once

#include "bot/cluster/snapshot.h"
#include "bot/store/store.h"

/* The stored audiences' names, or how they start. */
#define QBOT_AUDIENCE_ACTIVE "active"
#define QBOT_AUDIENCE_PARTITION "partition:"
#define QBOT_AUDIENCE_ACCOUNT "account:"
/* Everyone with an association, which is Slurm's record that a user may run jobs in an account. */
#define QBOT_AUDIENCE_ENROLLED "enrolled"
/* These have no members. One is stored for each thing that PrivateData hides: jobs, nodes, associations. */
#define QBOT_AUDIENCE_HIDDEN "hidden:"

/* Stores who has jobs in which partition and account, so that a broadcast works while Slurm is down. */
gboolean qbot_audiences_remember(QbotStore *store, const QbotSnapshot *snapshot, gint64 now, GError **error);
