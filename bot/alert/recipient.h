/* One person's turn in a poll, and its steps. For the files of bot/alert/ alone. */
#pragma once

#include "bot/alert/mailbag.h"
#include "bot/message/compose.h"
#include "bot/store/alert_state.h"
#include "bot/store/pauses.h"
#include "bot/store/people.h"

/* One of the reader's pending jobs. */
typedef struct {
    const QbotJob *job;
    const QbotProblem *problem;
    QbotRecord *record; /* nullable */
    gint64 changed_at;
    gint64 paused_until; /* or 0 */
    guint32 standing;
    gboolean muted;
    gboolean due; /* past its threshold, and neither muted nor paused */
} QbotEntry;

/* One of the reader's problems that may be spoken of: not scheduled, and not the work of maintenance. */
typedef struct {
    const QbotProblem *problem;
    QbotEntry *entries; /* one for each of the problem's jobs */
    QbotRecord *record; /* nullable: the one whose reminders it follows */
    gboolean due;       /* some job of it is */
} QbotTopic;

typedef struct {
    /* The same for everyone. */
    const QbotRound *round;
    gint64 now;
    QbotTransaction *transaction;
    QbotMailbag *bag;
    GPtrArray *pauses;      /* QbotPause */
    GHashTable *unsent;     /* gint64 ids of letters */
    GPtrArray *maintenance; /* QbotReservation, soonest first */
    gint64 reopened_at;     /* when the cluster last came out of maintenance */

    const QbotPerson *person;
    QbotAlertState *alert_state;
    gint64 quiet_until; /* 0 outside quiet hours */
    GArray *entries;    /* QbotEntry, problem by problem */
    GArray *topics;     /* QbotTopic, worst first */
} QbotRecipient;

/* sight.c */

/* Fills in entries and topics from the owner's problems and the last poll's sightings. */
void qbot_recipient_observe(QbotRecipient *recipient, QbotProblem *const *problems, guint count);

/* Turns the entries into sightings for the next poll. */
void qbot_recipient_remember(QbotRecipient *recipient);

/* threshold.c */

gint64 qbot_recipient_threshold(const QbotRecipient *recipient, const QbotProblem *problem,
                                const char *partitions);

/* When the last pause that covers any of these partitions ends; 0 where none does. */
gint64 qbot_recipient_paused_until(const QbotRecipient *recipient, const char *partitions);

/* QBOT_UNLIMITED once the reminders have ended, or where they are off. */
gint64 qbot_recipient_next_reminder(const QbotRecipient *recipient, const QbotRecord *record);

/* Whether the time of the last digest or report still counts. One a little in the future does, so that a
 * clock which is set back repeats nothing; one far in the future would stop them for as long. */
gboolean qbot_is_believable(gint64 time, gint64 now);

/* records.c */

/* Gives each topic that is due a record, and ends the records that have no jobs left. */
void qbot_recipient_track(QbotRecipient *recipient);

/* Adds the topic to the contents, and has its record cover the jobs spoken of. FALSE where there are none. */
gboolean qbot_recipient_speak_of(QbotRecipient *recipient, QbotTopic *topic, gboolean even_if_paused,
                                 QbotContents *contents);

void qbot_record_add_ending(const QbotRecord *record, QbotContents *contents);

/* Drops the ended records that no edit or digest still needs, and the row of a reader who has gone. */
void qbot_recipient_prune(QbotRecipient *recipient);

/* drafts.c */

/* Takes the contents, puts a letter of them in the bag, and keeps a draft of it. */
QbotDraft *qbot_recipient_post(QbotRecipient *recipient, QbotLetterKind kind, QbotContents *contents,
                               gint64 parent);

/* Makes an unsent letter say this, or withdraws it where that is nothing. held_until may be 0. */
void qbot_recipient_revise(QbotRecipient *recipient, QbotDraft *draft, const QbotContents *contents,
                           gint64 held_until);

void qbot_recipient_withdraw(QbotRecipient *recipient, QbotDraft *draft);

/* Drops the drafts of letters that have left. */
void qbot_recipient_close_drafts(QbotRecipient *recipient);

/* Whether the letter still waits on every channel. */
gboolean qbot_recipient_awaits(const QbotRecipient *recipient, gint64 letter);

/* alerts.c, digest.c, notices.c: each revises its unsent letters, and posts what is due. */

void qbot_recipient_alert(QbotRecipient *recipient);
void qbot_recipient_digest(QbotRecipient *recipient);
void qbot_recipient_notify(QbotRecipient *recipient);

/* Edits each alert of which a problem has just ended. */
void qbot_recipient_edit(QbotRecipient *recipient);

/* What ended after this is still to be listed in a digest; QBOT_UNLIMITED for someone who takes none. */
gint64 qbot_recipient_digest_covers_from(const QbotRecipient *recipient);

/* maintenance.c */

/* Returns: (transfer container): the reservations that are announced, soonest first. */
GPtrArray *qbot_maintenance_list(const QbotSnapshot *snapshot);

gboolean qbot_maintenance_takes_all(const QbotSnapshot *snapshot, const QbotReservation *reservation);

/* When the whole cluster was last seen to be out of a maintenance that had begun; 0 if never. */
gint64 qbot_maintenance_reopened_at(QbotTransaction *transaction, const QbotRound *round,
                                    const GPtrArray *maintenance);

/* How many of the reader's tasks maintenance holds up now. */
guint64 qbot_recipient_count_held_up(const QbotRecipient *recipient);

/* Adds the window, with the reader's jobs that it delays. */
QbotWindow *qbot_recipient_add_window(const QbotRecipient *recipient, const QbotReservation *reservation,
                                      QbotContents *contents);
