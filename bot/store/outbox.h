/* What is to be sent. A letter is one message for one person; it has a delivery for each channel. */
#pragma once

#include "bot/message/message.h"
#include "bot/store/destination.h"
#include "bot/store/store.h"

/* The store holds the first four by their numbers, and the rest only by name. */
typedef enum {
    /* These speak of the queue as it is, so they leave only while the last good poll is recent. */
    QBOT_LETTER_ALERT = 0,
    QBOT_LETTER_REMINDER = 1,
    QBOT_LETTER_DIGEST = 2,
    QBOT_LETTER_NOTICE = 3,
    QBOT_LETTER_STARTED, /* a watched job has started */
    /* These do not need Slurm. */
    QBOT_LETTER_EDIT, /* replaces its parent; post it only to the channels that can edit */
    QBOT_LETTER_BROADCAST,
    QBOT_LETTER_REPORT,
    QBOT_LETTER_ENDED,   /* a watched job has ended, or a job has failed */
    QBOT_LETTER_ACCOUNT, /* a code, or word that another of the person's channels has stopped */
} QbotLetterKind;

/* What is still unsent this long after it was due fails. */
#define QBOT_OUTBOX_LIFETIME (4 * QBOT_DAY)

/* As stored and shown: "alert", "reminder" and so on. */
const char *qbot_letter_kind_name(QbotLetterKind kind);

/* The priority of a letter. Lower ones leave first, so that no alert waits behind what goes to thousands. */
typedef enum {
    QBOT_TURN_URGENT,
    QBOT_TURN_BROADCAST,
    QBOT_TURN_ROUTINE,
    QBOT_TURN_COUNT,
} QbotTurn;

QbotTurn qbot_letter_turn(QbotLetterKind kind);

typedef struct {
    QbotLetterKind kind;
    const char *user;
    const QbotDestination *to;
    const QbotMessage *message;
    gint64 parent;     /* 0, or the letter to thread under or to edit */
    gint64 not_before; /* 0 is at once */
} QbotLetter;

/* Returns the letter's id. Ids are never used twice. */
gint64 qbot_outbox_post(QbotTransaction *transaction, const QbotLetter *letter, gint64 now);

/* The same for each of a broadcast's letters, whose one message is stored once. */
void qbot_outbox_post_broadcast(QbotTransaction *transaction, gint64 broadcast, const QbotLetter *letters,
                                guint count, gint64 now);

/* Returns: (transfer full): the gint64 ids of letters of this kind that some channel has yet to send. */
GArray *qbot_outbox_list_unsent(QbotTransaction *transaction, QbotLetterKind kind);

/* Whether the letter has left, or is leaving just now, by any channel. */
gboolean qbot_outbox_was_sent(QbotTransaction *transaction, gint64 letter);

/* These touch only the deliveries that have not left. */
void qbot_outbox_reword(QbotTransaction *transaction, gint64 letter, const QbotMessage *message);
void qbot_outbox_postpone(QbotTransaction *transaction, gint64 letter, gint64 until);
void qbot_outbox_withdraw(QbotTransaction *transaction, gint64 letter, gint64 now);
void qbot_outbox_withdraw_broadcast(QbotTransaction *transaction, gint64 broadcast, gint64 now);

/* Drops what is queued for someone who has left a channel. */
void qbot_outbox_drop_for(QbotTransaction *transaction, const char *user, const char *channel, gint64 now);

/* Sends what has not left to the person's new address. */
void qbot_outbox_readdress(QbotTransaction *transaction, const char *user, const char *channel,
                           const char *address);

/* The person's latest deliveries, newest first: an array of
 * {id, channel, kind, subject, state, created, updated, tries, next_try, answer}; times are Unix seconds.
 * state is queued, sending, sent, failed or dropped. answer may be null, and so may next_try: at once, or
 * never again. */
json_t *qbot_outbox_history(QbotTransaction *transaction, const char *user, int limit);
