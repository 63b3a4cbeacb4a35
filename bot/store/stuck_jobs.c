#include "bot/store/stuck_jobs.h"

#include "bot/store/milestones.h"
#include "bot/store/past_jobs.h"
#include "bot/store/sql.h"

#define KNOWN_SINCE "stuck-jobs-since"

gint64
qbot_stuck_jobs_add(QbotTransaction *transaction, const QbotStuckJob *job)
{
    qbot_sql_run(
        transaction,
        "INSERT INTO stuck_job (job, family, tasks, user, key, reason, request, needs_mending, since)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        "iiisssiii", (gint64)job->job, (gint64)job->family, (gint64)job->tasks, job->user, job->key,
        job->reason, (gint64)job->request, (gint64)job->needs_mending, job->since);
    return qbot_sql_last_id(transaction);
}

void
qbot_stuck_jobs_set_reason(QbotTransaction *transaction, gint64 id, const char *reason)
{
    qbot_sql_run(transaction, "UPDATE stuck_job SET reason = ? WHERE id = ?", "si", reason, id);
}

void
qbot_stuck_jobs_end(QbotTransaction *transaction, gint64 id, QbotStuckOutcome outcome, gint64 now)
{
    qbot_sql_run(transaction, "UPDATE stuck_job SET ended = max(?, since), outcome = ? WHERE id = ?", "iii",
                 now, (gint64)outcome, id);
}

void
qbot_stuck_jobs_each(QbotTransaction *transaction, gint64 since,
                     void (*visit)(const QbotStuckJob *job, gpointer data), gpointer data)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT id, job, family, tasks, user, key, reason, request, needs_mending, since, ended, outcome,"
        " (SELECT min(time) FROM told t WHERE t.user = s.user AND t.key = s.key AND time >= since"
        "  AND (ended = 0 OR time <= ended))"
        " FROM stuck_job s WHERE ended = 0 OR ended >= ? ORDER BY job, id",
        "i", since);

    while (qbot_rows_next(rows)) {
        gint64 outcome = qbot_rows_int(rows, 11);
        const QbotStuckJob job = {
            .id = qbot_rows_int(rows, 0),
            .job = (guint32)qbot_rows_int(rows, 1),
            .family = (guint32)qbot_rows_int(rows, 2),
            .tasks = (guint32)qbot_rows_int(rows, 3),
            .user = qbot_rows_text(rows, 4),
            .key = qbot_rows_text(rows, 5),
            .reason = qbot_rows_text(rows, 6),
            .request = (guint32)qbot_rows_int(rows, 7),
            .needs_mending = qbot_rows_int(rows, 8) != 0,
            .since = qbot_rows_int(rows, 9),
            .ended = qbot_rows_int(rows, 10),
            .outcome = (QbotStuckOutcome)CLAMP(outcome, 0, QBOT_STUCK_OTHERWISE),
            .told = qbot_rows_int(rows, 12),
        };

        visit(&job, data);
    }
}

gint64
qbot_stuck_jobs_known_since(QbotTransaction *transaction)
{
    return qbot_milestone_get(transaction, KNOWN_SINCE);
}

/* Returns when the latest of the rows that there is no room for ended, or 0. */
static gint64
find_overflow(QbotTransaction *transaction)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT ended FROM stuck_job WHERE ended > 0 ORDER BY ended DESC LIMIT 1 OFFSET ?", "i",
        (gint64)QBOT_HISTORY_JOBS);

    return qbot_rows_next(rows) ? qbot_rows_int(rows, 0) : 0;
}

void
qbot_stuck_jobs_prune(QbotTransaction *transaction, gint64 now)
{
    gint64 known = qbot_stuck_jobs_known_since(transaction), overflow = find_overflow(transaction);
    gint64 until = MAX(now - QBOT_HISTORY_DAYS * QBOT_DAY, overflow);

    qbot_sql_run(transaction, "DELETE FROM stuck_job WHERE ended BETWEEN 1 AND ?", "i", until);
    qbot_sql_run(transaction,
                 "DELETE FROM told WHERE time <= ? AND (user, key) NOT IN (SELECT user, key FROM stuck_job"
                 " WHERE since <= ?1)",
                 "i", until);
    qbot_milestone_set(transaction, KNOWN_SINCE, known == 0 ? now : MAX(known, until));
}
