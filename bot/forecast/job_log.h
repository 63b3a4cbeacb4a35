/* Jobs as the forecast knows them: what each asked for, and when it waited and ran. They have no names. */
#pragma once

#include "bot/base/base.h"

/* A log may hold millions of these, so the times are unsigned 32-bit Unix times. 0 means "not yet". */
typedef struct {
    const char *label; /* nullable: the id as sacct shows it, such as "4701_5" */
    const char *user, *partition;
    guint32 id; /* the number of its own record, which differs between the tasks of an array */
    guint32 eligible;
    guint32 start, end; /* a job with an end and no start left the queue without running */
    guint32 time_limit; /* in seconds; 0 where it has none, or where that is not known */
    guint32 cpus, gpus;
    guint32 tasks; /* more than 1 for those tasks of an array that have not started */
} QbotLoggedJob;

typedef struct {
    GArray *jobs; /* QbotLoggedJob */
    GStringChunk *strings;
    gint64 until; /* nothing is known of what happened after this */
} QbotJobLog;

QbotJobLog *qbot_job_log_new(void);
void qbot_job_log_free(QbotJobLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotJobLog, qbot_job_log_free)

/* Copies the job and its strings. */
void qbot_job_log_add(QbotJobLog *log, const QbotLoggedJob *job);

/* Orders the jobs by when they became eligible. Those of the same second go by their labels. */
void qbot_job_log_sort(QbotJobLog *log);

static inline QbotLoggedJob *
qbot_job_log_at(const QbotJobLog *log, guint index)
{
    return &g_array_index(log->jobs, QbotLoggedJob, index);
}

/* When the job stopped waiting, by starting or by leaving the queue; 0 while it still waits. */
static inline guint32
qbot_wait_ended_at(const QbotLoggedJob *job)
{
    return job->start != 0 ? job->start : job->end;
}

/* Whether a history should keep the job: it has started, or it waited some minutes before it left. */
static inline gboolean
qbot_job_is_history(const QbotLoggedJob *job)
{
    return job->start != 0 || job->end >= job->eligible + 5 * QBOT_MINUTE;
}
