/* The sending threads' side of the outbox: claim a delivery, try it, and record the outcome. */
#pragma once

#include "bot/store/outbox.h"

typedef struct {
    gint64 id;
    QbotLetterKind kind;
    char *channel;
    char *user;
    char *address;
    char *envelope_id;
    char *thread; /* nullable: the parent's receipt */
    char *body;   /* for qbot_message_parse() */
    gint64 date;
    gint64 tries; /* with this one */
    gboolean trial;
} QbotDelivery;

void qbot_delivery_free(QbotDelivery *delivery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotDelivery, qbot_delivery_free)

/* What a worker is able to take just now. */
typedef struct {
    const char *channel;
    gboolean trial;          /* those of every channel, for the trial's mailbox */
    gboolean queue_is_known; /* the last good poll is recent */
    /* Nullable. Gets each due delivery in turn, until it accepts one. */
    gboolean (*accepts)(const char *user, const char *address, QbotTurn turn, gint64 tries, gpointer data);
    gpointer data;
} QbotClaim;

/* Returns: (transfer full) (nullable): a delivery that now counts as being sent. */
QbotDelivery *qbot_outbox_claim(QbotTransaction *transaction, const QbotClaim *claim, gint64 now);

/* The first time after now at which something falls due; QBOT_UNLIMITED where nothing will. */
gint64 qbot_outbox_next_due(QbotTransaction *transaction, gint64 now);

/* Each claim ends in one of these. */
void qbot_outbox_mark_sent(QbotTransaction *transaction, const QbotDelivery *delivery, const char *answer,
                           const char *receipt, gint64 now);
void qbot_outbox_mark_failed(QbotTransaction *transaction, const QbotDelivery *delivery, const char *answer,
                             gint64 now);
void qbot_outbox_put_back(QbotTransaction *transaction, const QbotDelivery *delivery, const char *answer,
                          gint64 next_try, gint64 now);

/* Fails whatever else is queued for the address that refused this delivery. */
void qbot_outbox_fail_address(QbotTransaction *transaction, const QbotDelivery *delivery, const char *answer,
                              gint64 now);

/* Calls back with each delivery that was tried on this channel in the last minute, oldest first. */
void qbot_outbox_each_recent(QbotTransaction *transaction, const char *channel, gint64 now,
                             void (*each)(const char *user, const char *address, gint64 age, gpointer data),
                             gpointer data);

/* At start: queues again what the last daemon was sending when it ended, and returns how many. */
gint64 qbot_outbox_recover(QbotTransaction *transaction, gint64 now);
