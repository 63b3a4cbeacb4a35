#include "bot/forecast/job_log.h"

#include <string.h>

QbotJobLog *
qbot_job_log_new(void)
{
    QbotJobLog *log = g_new0(QbotJobLog, 1);

    log->jobs = g_array_new(FALSE, FALSE, sizeof(QbotLoggedJob));
    log->strings = g_string_chunk_new(16384);
    return log;
}

void
qbot_job_log_free(QbotJobLog *log)
{
    if (log == NULL)
        return;
    g_array_unref(log->jobs);
    g_string_chunk_free(log->strings);
    g_free(log);
}

void
qbot_job_log_add(QbotJobLog *log, const QbotLoggedJob *job)
{
    QbotLoggedJob copy = *job;

    copy.label = job->label != NULL ? g_string_chunk_insert(log->strings, job->label) : NULL;
    copy.user = g_string_chunk_insert_const(log->strings, job->user);
    copy.partition = g_string_chunk_insert_const(log->strings, job->partition);
    g_array_append_val(log->jobs, copy);
    log->until = MAX(log->until, MAX(job->eligible, MAX(job->start, job->end)));
}

static int
compare_eligible(gconstpointer a, gconstpointer b)
{
    const QbotLoggedJob *first = a, *second = b;

    /* Jobs of one second join the queue in the order of their ids, however an export was sorted. */
    if (first->eligible == second->eligible)
        return strverscmp(first->label != NULL ? first->label : "",
                          second->label != NULL ? second->label : "");
    return (first->eligible > second->eligible) - (first->eligible < second->eligible);
}

void
qbot_job_log_sort(QbotJobLog *log)
{
    g_array_sort(log->jobs, compare_eligible);
}
