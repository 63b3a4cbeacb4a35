/* The outbox as staff see it, and its housekeeping. */
#pragma once

#include "bot/store/outbox.h"

/* Stands for every delivery where an id is asked for. */
#define QBOT_EVERY_DELIVERY ((gint64)0)

/* What waits or failed, failures first: as qbot_outbox_history(), with "user". Never an address. */
json_t *qbot_outbox_list(QbotTransaction *transaction, int limit);

typedef struct {
    gint64 queued, failed;
    gint64 longest_wait; /* of those queued, since it was first due */
} QbotBacklog;

QbotBacklog qbot_outbox_backlog(QbotTransaction *transaction, const char *channel, gint64 now);

/* Returns: (transfer full) (nullable): the delivery's state. */
char *qbot_outbox_state(QbotTransaction *transaction, gint64 id);

/* These act on what waits or failed, and return how many. What its reader no longer wants is not retried. */
gint64 qbot_outbox_retry(QbotTransaction *transaction, gint64 id, gint64 now);
gint64 qbot_outbox_drop(QbotTransaction *transaction, gint64 id, gint64 now);

/* Fails what has outlived QBOT_OUTBOX_LIFETIME, and returns how many. */
gint64 qbot_outbox_expire(QbotTransaction *transaction, gint64 now);

/* The clock has jumped by so many seconds: waits keep their length, and appointed times stay. */
void qbot_outbox_shift(QbotTransaction *transaction, gint64 jump, gint64 now);

/* Forgets what was sent or dropped 30 days ago, and what failed 90 days ago. */
void qbot_outbox_prune(QbotTransaction *transaction, gint64 now);
