/* One channel's sends that are under way. Each has a thread of its own, so a send that hangs holds up no
 * other. Only the channel's outbox worker calls these functions. */
#pragma once

#include "bot/daemon/state.h"
#include "bot/daemon/throttle.h"

typedef struct QbotSends QbotSends;

typedef struct {
    QbotDelivery *delivery;
    QbotTry try;
    /* These are set when it has finished. qbot_delivery_send() explains asked. */
    QbotOutcome outcome;
    gboolean asked;
    gint64 ended;
} QbotSend;

/* A send that finishes wakes the thread that sleeps on wakeups_seen. */
QbotSends *qbot_sends_new(QbotDaemon *daemon, const QbotNotifier *notifier, guint64 *wakeups_seen);
/* None may be under way. */
void qbot_sends_free(QbotSends *sends);

guint qbot_sends_count(const QbotSends *sends);
gboolean qbot_sends_are_full(const QbotSends *sends);

/* A user or a rate key has one send at a time, and some room is kept for the first tries of alerts. */
gboolean qbot_sends_have_room_for(const QbotSends *sends, const QbotTry *try);

/* Takes the delivery. rate_key may be NULL. */
void qbot_sends_start(QbotSends *sends, QbotSetup *setup, QbotDelivery *delivery, const char *rate_key);

/* Returns: (transfer full) (nullable): a send that has finished. */
QbotSend *qbot_sends_take_finished(QbotSends *sends);

void qbot_send_free(QbotSend *send);
