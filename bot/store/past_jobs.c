#include "bot/store/past_jobs.h"

#include "bot/store/sql.h"

gint64
qbot_past_jobs_save(QbotTransaction *transaction, const QbotJobLog *jobs)
{
    gint64 saved = 0;

    for (guint i = 0; i < jobs->jobs->len; i++) {
        const QbotLoggedJob *job = qbot_job_log_at(jobs, i);
        gint64 wait_ended = qbot_wait_ended_at(job);

        saved += qbot_sql_run(transaction,
                              "INSERT INTO past_job VALUES (?, ?, ?, ?, nullif(?, -1), ?, ?, ?, ?, ?, ?)"
                              " ON CONFLICT (wait_ended, job) DO UPDATE SET ran = excluded.ran"
                              " WHERE excluded.ran IS NOT NULL AND ran IS NOT excluded.ran",
                              "iiiiissiiii", wait_ended, (gint64)job->id, (gint64)(job->start != 0),
                              wait_ended - job->eligible, job->end != 0 ? job->end - wait_ended : (gint64)-1,
                              job->user, job->partition, (gint64)job->time_limit, (gint64)job->cpus,
                              (gint64)job->gpus, (gint64)job->tasks);
    }
    return saved;
}

QbotJobLog *
qbot_past_jobs_load(QbotTransaction *transaction, gint64 since)
{
    QbotJobLog *log = qbot_job_log_new();
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction,
                       "SELECT user, partition, job, wait_ended - waited, wait_ended * started,"
                       " coalesce(wait_ended + ran, 0), time_limit, cpus, gpus, tasks"
                       " FROM past_job WHERE wait_ended >= ? ORDER BY wait_ended, job",
                       "i", since);

    while (qbot_rows_next(rows)) {
        qbot_job_log_add(log, &(QbotLoggedJob){
                                  .user = qbot_rows_text(rows, 0),
                                  .partition = qbot_rows_text(rows, 1),
                                  .id = (guint32)qbot_rows_int(rows, 2),
                                  .eligible = (guint32)qbot_rows_int(rows, 3),
                                  .start = (guint32)qbot_rows_int(rows, 4),
                                  .end = (guint32)qbot_rows_int(rows, 5),
                                  .time_limit = (guint32)qbot_rows_int(rows, 6),
                                  .cpus = (guint32)qbot_rows_int(rows, 7),
                                  .gpus = (guint32)qbot_rows_int(rows, 8),
                                  .tasks = (guint32)qbot_rows_int(rows, 9),
                              });
    }
    return log;
}

void
qbot_past_jobs_prune(QbotTransaction *transaction, gint64 now)
{
    qbot_sql_run(transaction, "DELETE FROM past_job WHERE wait_ended < ?", "i",
                 now - QBOT_HISTORY_DAYS * QBOT_DAY);
    qbot_sql_run(
        transaction,
        "DELETE FROM past_job WHERE (wait_ended, job) <="
        " (SELECT wait_ended, job FROM past_job ORDER BY wait_ended DESC, job DESC LIMIT 1 OFFSET ?)",
        "i", (gint64)QBOT_HISTORY_JOBS);
}

gint64
qbot_past_jobs_oldest(QbotTransaction *transaction)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, "SELECT min(wait_ended) FROM past_job", "");

    return qbot_rows_next(rows) ? qbot_rows_int(rows, 0) : 0;
}
