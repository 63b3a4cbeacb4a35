/* Which jobs were stuck, for how long, and how that ended. */
#pragma once

#include "bot/store/store.h"

/* These numbers are stored. */
typedef enum {
    QBOT_STUCK_STILL = 0,
    QBOT_STUCK_MENDED = 1,    /* somebody changed or released the job, or changed what ruled it out */
    QBOT_STUCK_CLEARED = 2,   /* what blocked it has passed */
    QBOT_STUCK_CANCELLED = 3, /* it left the queue, and was not seen to start */
    QBOT_STUCK_OTHERWISE = 4, /* it has another problem now, which has a row of its own */
    QBOT_STUCK_OUTCOME_COUNT,
} QbotStuckOutcome;

/* The strings are borrowed. */
typedef struct {
    gint64 id;
    guint32 job, family, tasks;
    const char *user, *key;
    const char *reason; /* nullable */
    guint32 request;
    gboolean needs_mending; /* the problem cannot pass by itself */
    gint64 since, ended;
    QbotStuckOutcome outcome;
    gint64 told; /* when a message about the problem first reached the owner in that time, or 0 */
} QbotStuckJob;

/* Returns the id of the row. */
gint64 qbot_stuck_jobs_add(QbotTransaction *transaction, const QbotStuckJob *job);

void qbot_stuck_jobs_set_reason(QbotTransaction *transaction, gint64 id, const char *reason);
void qbot_stuck_jobs_end(QbotTransaction *transaction, gint64 id, QbotStuckOutcome outcome, gint64 now);

/* Visits those that are still stuck or were at that time or later, by job and then by time. */
void qbot_stuck_jobs_each(QbotTransaction *transaction, gint64 since,
                          void (*visit)(const QbotStuckJob *job, gpointer data), gpointer data);

/* Returns the time from which the rows are complete, or 0 before the first poll. */
gint64 qbot_stuck_jobs_known_since(QbotTransaction *transaction);

/* Keeps the rows within the bounds of the history. */
void qbot_stuck_jobs_prune(QbotTransaction *transaction, gint64 now);
