/* The jobs that people watch, and the ends of jobs that their owners have yet to hear of. */
#pragma once

#include "bot/cluster/job_records.h"
#include "bot/store/store.h"

enum {
    QBOT_MAX_WATCHES = 1000, /* for one person */
    QBOT_WATCH_FAILURES = 0, /* in place of a job: any job of theirs that fails */
};

typedef struct {
    char *user;
    guint32 job, uid;
    gint64 created;
    gboolean started;    /* its start needs no message, or has had one */
    gint64 start_letter; /* or 0 */
} QbotWatch;

/* Returns: (transfer full): QbotWatch, by user and job. A user of NULL is everyone. */
GPtrArray *qbot_watches_load(QbotTransaction *transaction, const char *user);

/* A watch that is there already stays as it is. */
void qbot_watches_add(QbotTransaction *transaction, const QbotWatch *watch);

/* Stores started and start_letter. */
void qbot_watches_save(QbotTransaction *transaction, const QbotWatch *watch);

void qbot_watches_remove(QbotTransaction *transaction, const QbotWatch *watch);

/* ["4701", "4702"]: the jobs that the user watches. */
json_t *qbot_watches_list(QbotTransaction *transaction, const char *user);

/* Takes back the letter that says that jobs have started. It may speak of several of these watches, and if
 * nobody has read it yet, those that remain are owed a new one. */
void qbot_watches_withdraw_start(QbotTransaction *transaction, const GPtrArray *watches, gint64 letter,
                                 gint64 now);

/* An end that is there already stays as it is, told or not. */
void qbot_job_ends_add(QbotTransaction *transaction, const char *user, const QbotJobRecord *record);

/* One job with ends that are untold, however many tasks it has. */
typedef struct {
    char *user;
    guint32 family;
    gint64 end_time;          /* of its latest task */
    gboolean failed;          /* in any task */
    gboolean like_a_told_one; /* a job of that name has lately failed in the same way, and was told */
} QbotUntoldJob;

/* Returns: (transfer full): QbotUntoldJob, by user and job. lately is a time. */
GPtrArray *qbot_job_ends_list_untold(QbotTransaction *transaction, gint64 lately);

/* Adds every stored end of the job, its latest run first. */
void qbot_job_ends_load(QbotTransaction *transaction, const char *user, guint32 family,
                        QbotJobRecords *records);

void qbot_job_ends_mark_told(QbotTransaction *transaction, const char *user, guint32 family, gint64 now);
void qbot_job_ends_forget(QbotTransaction *transaction, const char *user, guint32 family);

/* How many messages have told the user of ends since then. */
gint64 qbot_job_ends_count_messages(QbotTransaction *transaction, const char *user, gint64 since);

void qbot_job_ends_prune(QbotTransaction *transaction, gint64 told_before);
