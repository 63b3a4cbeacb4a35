/* The state and the steps of planning one person's messages in one poll. It is private to bot/alert/. */
#pragma once

#include "bot/alert/letter_batch.h"
#include "bot/message/compose.h"
#include "bot/store/alert_state.h"
#include "bot/store/pauses.h"
#include "bot/store/people.h"

/* One of the reader's pending jobs. */
typedef struct {
    const QbotJob *job;
    const QbotProblem *problem;
    QbotJobHistory history;
    QbotRecord *record;   /* nullable; it is stored as history.record */
    gint64 paused_until;  /* or 0 */
    const QbotMute *mute; /* nullable: one that silences it */
    gboolean due;         /* past its threshold, and neither muted nor paused */
} QbotTrackedJob;

/* One of the reader's problems that can bring an alert. Jobs that wait as planned, or for maintenance, have
 * none. */
typedef struct {
    const QbotProblem *problem;
    QbotTrackedJob *entries; /* one for each of the problem's jobs */
    QbotRecord *record;      /* nullable: the record that times its reminders */
    gboolean due;            /* at least one of its jobs is due */
} QbotTrackedProblem;

typedef struct {
    /* These fields are the same for everyone in a poll. */
    const QbotPoll *poll;
    gint64 now;
    QbotTransaction *transaction;
    QbotLetterBatch *batch;
    GHashTable *users;      /* QbotUser by name */
    GPtrArray *pauses;      /* QbotPause */
    GHashTable *unsent;     /* gint64 ids of letters */
    GPtrArray *maintenance; /* QbotReservation, soonest first */
    gint64 reopened_at;     /* when the cluster last came out of maintenance */

    /* These are set anew for each person. */
    const QbotPerson *person;
    QbotAlertState *alert_state;
    gint64 quiet_until;   /* 0 outside quiet hours */
    GArray *entries;      /* QbotTrackedJob, problem by problem */
    GArray *problems;     /* QbotTrackedProblem, worst first */
    GArray *running;      /* QbotSeenJobs, one for each running job */
    gint64 newest_submit; /* among the running jobs that keep their clocks */
} QbotRecipient;

/* pending_jobs.c */

/* Fills in entries and problems from the owner's diagnosed problems and from what the last poll saw. */
void qbot_recipient_observe(QbotRecipient *recipient, QbotProblem *const *problems, guint count);

/* Carries the clocks of jobs that Slurm is still starting over to the next poll. */
void qbot_recipient_observe_running(QbotRecipient *recipient);

/* Saves the status and clock of each job for the next poll. */
void qbot_recipient_remember(QbotRecipient *recipient);

/* Returns whether the job was submitted after the last poll. Its id alone does not tell, because a controller
 * that has lost its saved state gives old ids to new jobs. */
gboolean qbot_recipient_is_new_job(const QbotRecipient *recipient, const QbotJob *job);

/* job_records.c */

/* Sets the job's record to the one that it had at the last poll, unless the job has changed for good. */
void qbot_recipient_find_record(const QbotRecipient *recipient, QbotTrackedJob *entry);

/* Returns whether an alert about the job would only follow up an earlier one. The first news that it can
 * never start does not count as that. */
gboolean qbot_tracked_job_is_repeat(const QbotTrackedJob *entry);

/* thresholds.c */

gint64 qbot_recipient_threshold(const QbotRecipient *recipient, const QbotProblem *problem,
                                const char *partitions);

/* Returns when the last pause that covers any of these partitions ends, or 0 if none is paused. */
gint64 qbot_recipient_paused_until(const QbotRecipient *recipient, const char *partitions);

/* Returns when the next reminder is due, or QBOT_UNLIMITED if they have all been sent or are turned off. */
gint64 qbot_recipient_next_reminder(const QbotRecipient *recipient, const QbotRecord *record);

/* Returns whether the stored time of the last digest or report can be used. A time slightly in the future
 * can, so that setting the clock back repeats nothing. One far in the future would stop them until then. */
gboolean qbot_time_is_plausible(gint64 time, gint64 now);

/* records.c */

/* Gives a record to each problem that is due, and ends the records that have no jobs left. */
void qbot_recipient_track(QbotRecipient *recipient);

/* Adds the problem to the contents without its muted jobs, and links the other jobs to its record. Returns
 * FALSE if that leaves no job. */
gboolean qbot_recipient_add_problem(QbotRecipient *recipient, QbotTrackedProblem *tracked,
                                    gboolean even_if_paused, QbotContents *contents);

void qbot_record_add_ending(const QbotRecord *record, QbotContents *contents);

/* Deletes the ended records that no edit or digest still needs, and the person's row once it holds nothing.
 */
void qbot_recipient_prune(QbotRecipient *recipient);

/* drafts.c */

/* Takes ownership of the contents, adds a letter of them to the batch, and keeps a draft of that letter. */
QbotDraft *qbot_recipient_post(QbotRecipient *recipient, QbotLetterKind kind, QbotContents *contents,
                               gint64 parent);

/* Rewrites an unsent letter to these contents, or withdraws it if they are empty. It stays in the outbox
 * until held_until, which may be 0. */
void qbot_recipient_revise(QbotRecipient *recipient, QbotDraft *draft, const QbotContents *contents,
                           gint64 held_until);

void qbot_recipient_withdraw(QbotRecipient *recipient, QbotDraft *draft);

/* Deletes the drafts of letters that have been sent. */
void qbot_recipient_close_drafts(QbotRecipient *recipient);

/* Returns whether the letter is in the outbox and no channel has sent it yet. */
gboolean qbot_recipient_is_unsent(const QbotRecipient *recipient, gint64 letter);

/* alerts.c, digest.c, notices.c: each revises its unsent letters, and posts what is due. */

void qbot_recipient_alert(QbotRecipient *recipient);
void qbot_recipient_digest(QbotRecipient *recipient);
void qbot_recipient_notify(QbotRecipient *recipient);

/* Edits each sent alert that describes a problem which has just ended. */
void qbot_recipient_edit(QbotRecipient *recipient);

/* Returns the time after which ended problems still need listing in a digest, or QBOT_UNLIMITED if the person
 * takes no digest. */
gint64 qbot_recipient_digest_covers_from(const QbotRecipient *recipient);

/* maintenance.c */

/* Returns: (transfer container): the reservations that are announced, soonest first. */
GPtrArray *qbot_maintenance_list(const QbotSnapshot *snapshot);

gboolean qbot_maintenance_takes_all(const QbotSnapshot *snapshot, const QbotReservation *reservation);

/* Returns when the whole cluster last came out of maintenance, or 0 if it never has. */
gint64 qbot_maintenance_reopened_at(QbotTransaction *transaction, const QbotPoll *poll,
                                    const GPtrArray *maintenance);

/* Returns how many of the reader's jobs maintenance holds up now, counting each task of an array. */
guint64 qbot_recipient_count_held_up(const QbotRecipient *recipient);

/* Adds the window, with the reader's jobs that it delays. */
QbotWindow *qbot_recipient_add_window(const QbotRecipient *recipient, const QbotReservation *reservation,
                                      QbotContents *contents);
