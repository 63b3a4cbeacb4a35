/* Whom a broadcast is for. */
#pragma once

#include "bot/cluster/snapshot.h"
#include "bot/store/people.h"

#define QBOT_AUDIENCE_SUBSCRIBERS "subscribers"

/* Stores who has jobs in which partition and account, so that a broadcast works while Slurm is down. */
gboolean qbot_audiences_remember(QbotStore *store, const QbotSnapshot *snapshot, gint64 now, GError **error);

/* Returns: (transfer full) (nullable): the stored name of an audience that staff typed. The error lists the
 * kinds, or names the nearest partition or account. */
char *qbot_audiences_find(QbotTransaction *transaction, const char *typed, GError **error);

/* Returns: (transfer container): its QbotPerson, with those who cannot be reached. */
GPtrArray *qbot_audiences_gather(QbotTransaction *transaction, QbotPeople *people, const char *name);
