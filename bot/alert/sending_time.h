/* How long a broadcast takes at the services' rates. Their limits apply side by side, so the tightest sets
 * the time. Broadcasts leave in order, so what is left of earlier ones counts too. */
#pragma once

#include "bot/config/config.h"
#include "bot/store/store.h"

typedef struct QbotSendingTime QbotSendingTime;

/* Starts from the unsent deliveries of the broadcasts before this one. */
QbotSendingTime *qbot_sending_time_new(QbotTransaction *transaction, const QbotConfig *config,
                                       gint64 broadcast);
void qbot_sending_time_free(QbotSendingTime *time);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotSendingTime, qbot_sending_time_free)

/* Counts one more delivery, and returns the seconds until it can leave. */
gint64 qbot_sending_time_add(QbotSendingTime *time, const char *channel, const char *user,
                             const char *address);

/* The least time that the rest of a posted broadcast will take. */
gint64 qbot_broadcast_seconds_left(QbotTransaction *transaction, const QbotConfig *config, gint64 broadcast);
