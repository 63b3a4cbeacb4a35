/* The record of broadcasts: who sent what, when, and how far it got. */
#pragma once

#include "bot/store/outbox.h"

typedef struct {
    gint64 id;
    const char *sender, *audience, *subject, *text;
    gint64 due;
} QbotBroadcast;

/* Records it as scheduled, and sets its id. */
void qbot_broadcast_add(QbotTransaction *transaction, QbotBroadcast *broadcast, gint64 now);

void qbot_broadcast_mark_posted(QbotTransaction *transaction, gint64 id, gint64 reached, gint64 not_reached);
void qbot_broadcast_mark_missed(QbotTransaction *transaction, gint64 id);

/* Calls off whatever has not left. FALSE where nothing was left to send. */
gboolean qbot_broadcast_cancel(QbotTransaction *transaction, gint64 id, const char *by, gint64 now);

/* Those scheduled for now or earlier: an array of {id, sender, audience, subject, text, due}. */
json_t *qbot_broadcast_list_due(QbotTransaction *transaction, gint64 now);

/* That one, or with id 0 the latest and all that are scheduled. Each also has created, state (scheduled,
 * sending, done, cancelled, missed), reached, not_reached, cancelled_by, cancelled, and channels, which holds
 * {queued, sent, failed, dropped} for each channel. */
json_t *qbot_broadcast_list(QbotTransaction *transaction, gint64 id, int latest);

/* Calls back with each delivery that has yet to leave, of the broadcasts first to last. */
void qbot_broadcast_each_unsent(QbotTransaction *transaction, gint64 first, gint64 last,
                                void (*each)(const char *channel, const char *user, const char *address,
                                             gpointer data),
                                gpointer data);
