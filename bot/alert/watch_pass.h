/* The steps of qbot_alert_watches(). For the files of bot/alert/ alone. */
#pragma once

#include "bot/alert/plan.h"
#include "bot/store/people.h"
#include "bot/store/watches.h"

/* Each look for failures reaches this far back before the last one. That allows for the controller's clock,
 * and for the ends that slurmdbd had yet to hear of. */
#define QBOT_WATCH_OVERLAP (5 * QBOT_MINUTE)

typedef struct {
    const QbotPoll *poll;
    const QbotSnapshot *snapshot;
    gint64 poll_began;
    gint64 last_checked; /* up to when failures have been looked for */
    QbotPeople *people;
    GPtrArray *watches;      /* QbotWatch */
    GHashTable *of_failures; /* uid → the QbotWatch of someone who has `failures on` */
} QbotWatchPass;

/* A job whose end is to be told in this poll. */
typedef struct {
    const QbotPerson *person;
    guint32 job, uid;
    const QbotWatch *watch; /* NULL where it is told only because it failed */
} QbotDueEnd;

/* Whether the snapshot has a task of the job that is pending or running. */
gboolean qbot_job_is_unfinished(const QbotSnapshot *snapshot, guint32 id);

gboolean qbot_watch_may_speak(const QbotWatchPass *pass, const QbotPerson *person);

/* Posts the message to every channel of the person's, and returns the letter's id. */
gint64 qbot_watch_post(const QbotWatchPass *pass, QbotTransaction *transaction, const QbotPerson *person,
                       QbotLetterKind kind, const QbotMessage *message);

/* watch_starts.c: posts word of the watched jobs that have started, and withdraws it for those that ended
 * before it could be sent. */
void qbot_watch_tell_starts(const QbotWatchPass *pass, QbotTransaction *transaction);

/* watch_ends.c */

/* Stores the ends of watched jobs that the snapshot lists, and its new failures. */
void qbot_watch_note_ends(const QbotWatchPass *pass, QbotTransaction *transaction);

/* Stores the record if it is a failure that its owner wants to hear of. */
void qbot_watch_note_failure(const QbotWatchPass *pass, QbotTransaction *transaction,
                             const QbotJobRecord *record);

/* Returns: (transfer full): QbotDueEnd, person by person. */
GArray *qbot_watch_list_due(const QbotWatchPass *pass, QbotTransaction *transaction);

/* accounted holds what slurmdbd has of these jobs, or is NULL where it could not be asked. */
void qbot_watch_tell_ends(const QbotWatchPass *pass, QbotTransaction *transaction, const GArray *due,
                          const QbotJobRecords *accounted);
