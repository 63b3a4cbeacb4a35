/* What the last poll knew of one owner's jobs. Jobs that are neighbours by id and have the same history share
 * one range, so a sweep of 50,000 jobs is stored as a few numbers. */
#pragma once

#include "bot/base/base.h"

/* A job's status is a QbotVerdict or one of these. The numbers are stored, so they must not change. */
enum {
    QBOT_STATUS_MAINTENANCE = 4, /* held up by maintenance that has begun */
    QBOT_STATUS_STARTING = 5,    /* Slurm is trying to start it, and may yet put it back in the queue */
    QBOT_STATUS_RUNNING = 6,     /* never stored: it only ends a range */
};

#define QBOT_CLOCK_STOPPED ((gint64)-1)

/* A job has two clocks, since being unable to start and waiting too long have different thresholds. Each is
 * the time at which it started, 0 if it runs from queued_at, or QBOT_CLOCK_STOPPED. */
typedef struct {
    gint64 status;
    gint64 queued_at;      /* when it began to wait, which Slurm forgets when it requeues a job */
    gint64 waiting_clock;  /* for the verdicts waiting and blocked */
    gint64 never_clock;    /* for the verdict never */
    gint64 switched_at;    /* when it last changed from one clock to another, or 0 if that was long ago */
    gint64 record;         /* the id of its QbotRecord, or 0 */
    gint64 outdated_since; /* since when that record has not described it, or 0 */
    gint64 was_told;       /* 1 once it has left a record that its owner was told of */
    gint64 changes;        /* how many such records it has left, other than by getting worse */
} QbotJobHistory;

typedef struct {
    guint32 first_job, last_job;
    QbotJobHistory history; /* its queued_at is the latest among these jobs */
} QbotSeenJobs;

/* seen_jobs holds QbotSeenJobs, sorted by job. Returns: (nullable): the history of the job with this id. */
const QbotJobHistory *qbot_seen_jobs_find(const GArray *seen_jobs, guint32 job);

/* Sorts the ranges, merges neighbours that have the same history, and removes the running jobs. */
void qbot_seen_jobs_pack(GArray *seen_jobs);

gboolean qbot_seen_jobs_equal(const GArray *a, const GArray *b);

/* The stored form is "v2 " and then the numbers of each range in turn, each followed by a space. The parser
 * also reads the form of release 1.0.0. */
char *qbot_seen_jobs_format(const GArray *seen_jobs);
void qbot_seen_jobs_parse(GArray *seen_jobs, const char *stored);
