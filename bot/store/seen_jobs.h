/* The status of one owner's pending jobs at the last poll. Jobs that are neighbours by id and have the same
 * state share one range, so a sweep of 50,000 jobs is stored as a few numbers. */
#pragma once

#include "bot/base/base.h"

typedef struct {
    guint32 first_job, last_job;
    guint32 status;    /* a QbotVerdict, or QBOT_STATUS_MAINTENANCE */
    guint32 record;    /* the id of their QbotRecord, or 0 */
    gint64 changed_at; /* when qbot saw the status change, or 0 */
} QbotSeenJobs;

/* The status of a job that is held up by maintenance which has begun. */
#define QBOT_STATUS_MAINTENANCE 4

/* seen_jobs holds QbotSeenJobs, sorted by job. Returns: (nullable): the range that includes this id. */
const QbotSeenJobs *qbot_seen_jobs_find(const GArray *seen_jobs, guint32 job);

/* Sorts the ranges, and merges neighbours that have the same state. */
void qbot_seen_jobs_pack(GArray *seen_jobs);

gboolean qbot_seen_jobs_equal(const GArray *a, const GArray *b);

/* The stored form is the five numbers of each range in turn, each followed by a space. */
char *qbot_seen_jobs_format(const GArray *seen_jobs);
void qbot_seen_jobs_parse(GArray *seen_jobs, const char *stored);
