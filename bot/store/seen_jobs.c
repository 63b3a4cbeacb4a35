#include "bot/store/seen_jobs.h"

#include <stdlib.h>

static int
compare_job_to_span(const void *job, const void *seen)
{
    guint32 id = *(const guint32 *)job;
    const QbotSeenJobs *span = seen;

    return (id > span->last_job) - (id < span->first_job);
}

const QbotSeenJobs *
qbot_seen_jobs_find(const GArray *seen_jobs, guint32 job)
{
    if (seen_jobs->len == 0)
        return NULL;
    return bsearch(&job, seen_jobs->data, seen_jobs->len, sizeof(QbotSeenJobs), compare_job_to_span);
}

static int
compare_by_job(gconstpointer a, gconstpointer b)
{
    guint32 left = ((const QbotSeenJobs *)a)->first_job;
    guint32 right = ((const QbotSeenJobs *)b)->first_job;

    return (left > right) - (left < right);
}

static gboolean
have_same_state(const QbotSeenJobs *a, const QbotSeenJobs *b)
{
    return a->status == b->status && a->record == b->record && a->changed_at == b->changed_at;
}

void
qbot_seen_jobs_pack(GArray *seen_jobs)
{
    guint kept = 0;

    g_array_sort(seen_jobs, compare_by_job);
    for (guint i = 0; i < seen_jobs->len; i++) {
        QbotSeenJobs *all = &g_array_index(seen_jobs, QbotSeenJobs, 0);

        if (kept > 0 && have_same_state(&all[kept - 1], &all[i]))
            all[kept - 1].last_job = all[i].last_job;
        else
            all[kept++] = all[i];
    }
    g_array_set_size(seen_jobs, kept);
}

gboolean
qbot_seen_jobs_equal(const GArray *a, const GArray *b)
{
    if (a->len != b->len)
        return FALSE;
    for (guint i = 0; i < a->len; i++) {
        const QbotSeenJobs *left = &g_array_index(a, QbotSeenJobs, i);
        const QbotSeenJobs *right = &g_array_index(b, QbotSeenJobs, i);

        if (left->first_job != right->first_job || left->last_job != right->last_job ||
            !have_same_state(left, right))
            return FALSE;
    }
    return TRUE;
}

char *
qbot_seen_jobs_format(const GArray *seen_jobs)
{
    GString *stored = g_string_new(NULL);

    for (guint i = 0; i < seen_jobs->len; i++) {
        const QbotSeenJobs *seen = &g_array_index(seen_jobs, QbotSeenJobs, i);
        char numbers[80];
        int length = g_snprintf(numbers, sizeof numbers, "%u %u %u %u %" G_GINT64_FORMAT " ", seen->first_job,
                                seen->last_job, seen->status, seen->record, seen->changed_at);

        g_string_append_len(stored, numbers, length);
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

void
qbot_seen_jobs_parse(GArray *seen_jobs, const char *stored)
{
    while (*stored != '\0') {
        QbotSeenJobs seen;

        seen.first_job = (guint32)next_number(&stored);
        seen.last_job = (guint32)next_number(&stored);
        seen.status = (guint32)next_number(&stored);
        seen.record = (guint32)next_number(&stored);
        seen.changed_at = next_number(&stored);
        g_array_append_val(seen_jobs, seen);
    }
}
