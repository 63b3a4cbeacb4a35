#include "bot/store/seen_jobs.h"

#include "bot/diagnose/finding/cause.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT_MARK "v2 "

/* Jobs share a range only if they began to wait in the same period of this length, so a job's first requeue
 * can set its clock back by this much at most. */
#define QUEUED_AT_PRECISION (15 * QBOT_MINUTE)

static int
compare_job_to_span(const void *job, const void *seen)
{
    guint32 id = *(const guint32 *)job;
    const QbotSeenJobs *span = seen;

    return (id > span->last_job) - (id < span->first_job);
}

const QbotJobHistory *
qbot_seen_jobs_find(const GArray *seen_jobs, guint32 job)
{
    if (seen_jobs->len == 0)
        return NULL;

    const QbotSeenJobs *range =
        bsearch(&job, seen_jobs->data, seen_jobs->len, sizeof *range, compare_job_to_span);

    return range != NULL ? &range->history : NULL;
}

static int
compare_by_job(gconstpointer a, gconstpointer b)
{
    guint32 left = ((const QbotSeenJobs *)a)->first_job;
    guint32 right = ((const QbotSeenJobs *)b)->first_job;

    return (left > right) - (left < right);
}

static gboolean
can_share_a_range(const QbotJobHistory *a, QbotJobHistory b)
{
    if (a->queued_at / QUEUED_AT_PRECISION != b.queued_at / QUEUED_AT_PRECISION)
        return FALSE;
    b.queued_at = a->queued_at;
    return memcmp(a, &b, sizeof b) == 0;
}

void
qbot_seen_jobs_pack(GArray *seen_jobs)
{
    QbotSeenJobs *range = NULL;
    guint kept = 0;

    g_array_sort(seen_jobs, compare_by_job);
    for (guint i = 0; i < seen_jobs->len; i++) {
        const QbotSeenJobs *next = &g_array_index(seen_jobs, QbotSeenJobs, i);

        if (next->history.status == QBOT_STATUS_RUNNING) {
            range = NULL;
        } else if (range != NULL && can_share_a_range(&range->history, next->history)) {
            range->last_job = next->last_job;
            range->history.queued_at = MAX(range->history.queued_at, next->history.queued_at);
        } else {
            range = &g_array_index(seen_jobs, QbotSeenJobs, kept++);
            *range = *next;
        }
    }
    g_array_set_size(seen_jobs, kept);
}

gboolean
qbot_seen_jobs_equal(const GArray *a, const GArray *b)
{
    return a->len == b->len && (a->len == 0 || memcmp(a->data, b->data, a->len * sizeof(QbotSeenJobs)) == 0);
}

char *
qbot_seen_jobs_format(const GArray *seen_jobs)
{
    GString *stored = g_string_new(FORMAT_MARK);

    for (guint i = 0; i < seen_jobs->len; i++) {
        const QbotSeenJobs *range = &g_array_index(seen_jobs, QbotSeenJobs, i);
        const QbotJobHistory *job = &range->history;
        const gint64 numbers[] = {range->first_job,    range->last_job,    job->status,      job->record,
                                  job->queued_at,      job->waiting_clock, job->never_clock, job->switched_at,
                                  job->outdated_since, job->was_told,      job->changes};

        for (guint n = 0; n < G_N_ELEMENTS(numbers); n++) {
            char digits[24];

            g_string_append_len(stored, digits,
                                g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT " ", numbers[n]));
        }
    }
    return g_string_free(stored, FALSE);
}

static gint64
next_number(const char **stored)
{
    char *end = NULL;
    gint64 number = strtoll(*stored, &end, 10);

    *stored = *end == '\0' ? end : end + 1;
    return number;
}

/* Release 1.0.0 stored only one clock, that of the job's status. */
static void
parse_one_clock(QbotJobHistory *job, const char **stored)
{
    gint64 clock = next_number(stored);
    gboolean waits = job->status == QBOT_VERDICT_WAITING || job->status == QBOT_VERDICT_BLOCKED;

    job->waiting_clock = waits ? clock : QBOT_CLOCK_STOPPED;
    job->never_clock = job->status == QBOT_VERDICT_NEVER ? clock : QBOT_CLOCK_STOPPED;
}

static void
parse_history(QbotJobHistory *job, const char **stored)
{
    job->queued_at = next_number(stored);
    job->waiting_clock = next_number(stored);
    job->never_clock = next_number(stored);
    job->switched_at = next_number(stored);
    job->outdated_since = next_number(stored);
    job->was_told = next_number(stored);
    job->changes = next_number(stored);
}

void
qbot_seen_jobs_parse(GArray *seen_jobs, const char *stored)
{
    gboolean has_history = g_str_has_prefix(stored, FORMAT_MARK);

    for (stored += has_history ? strlen(FORMAT_MARK) : 0; *stored != '\0';) {
        QbotSeenJobs range = {0};

        range.first_job = (guint32)next_number(&stored);
        range.last_job = (guint32)next_number(&stored);
        range.history.status = next_number(&stored);
        range.history.record = next_number(&stored);
        if (has_history)
            parse_history(&range.history, &stored);
        else
            parse_one_clock(&range.history, &stored);
        g_array_append_val(seen_jobs, range);
    }
}
