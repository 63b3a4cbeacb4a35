#include "bot/store/watches.h"

#include "bot/store/outbox.h"
#include "bot/store/sql.h"

static void
free_watch(gpointer data)
{
    g_free(((QbotWatch *)data)->user);
    g_free(data);
}

GPtrArray *
qbot_watches_load(QbotTransaction *transaction, const char *user)
{
    GPtrArray *watches = g_ptr_array_new_with_free_func(free_watch);
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction,
                       "SELECT user, job, uid, created, started, start_letter FROM watch"
                       " WHERE user = ifnull(?, user) ORDER BY user, job",
                       "s", user);

    while (qbot_rows_next(rows)) {
        QbotWatch watch = {.user = g_strdup(qbot_rows_text(rows, 0)),
                           .job = (guint32)qbot_rows_int(rows, 1),
                           .uid = (guint32)qbot_rows_int(rows, 2),
                           .created = qbot_rows_int(rows, 3),
                           .started = qbot_rows_int(rows, 4) != 0,
                           .start_letter = qbot_rows_int(rows, 5)};

        g_ptr_array_add(watches, g_memdup2(&watch, sizeof watch));
    }
    return watches;
}

void
qbot_watches_add(QbotTransaction *transaction, const QbotWatch *watch)
{
    qbot_sql_run(
        transaction, "INSERT OR IGNORE INTO watch (user, job, uid, created, started) VALUES (?, ?, ?, ?, ?)",
        "siiii", watch->user, (gint64)watch->job, (gint64)watch->uid, watch->created, (gint64)watch->started);
}

void
qbot_watches_save(QbotTransaction *transaction, const QbotWatch *watch)
{
    qbot_sql_run(transaction, "UPDATE watch SET started = ?, start_letter = ? WHERE user = ? AND job = ?",
                 "iisi", (gint64)watch->started, watch->start_letter, watch->user, (gint64)watch->job);
}

void
qbot_watches_remove(QbotTransaction *transaction, const QbotWatch *watch)
{
    qbot_sql_run(transaction, "DELETE FROM watch WHERE user = ? AND job = ?", "si", watch->user,
                 (gint64)watch->job);
}

json_t *
qbot_watches_list(QbotTransaction *transaction, const char *user)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT job FROM watch WHERE user = ? AND job != 0 ORDER BY job", "s", user);
    json_t *jobs = json_array();

    while (qbot_rows_next(rows))
        json_array_append_new(jobs, json_string(qbot_rows_text(rows, 0)));
    return jobs;
}

void
qbot_watches_withdraw_start(QbotTransaction *transaction, const GPtrArray *watches, gint64 letter, gint64 now)
{
    gboolean was_sent = qbot_outbox_was_sent(transaction, letter);

    qbot_outbox_withdraw(transaction, letter, now);
    QBOT_EACH (QbotWatch, watch, watches) {
        if (watch->start_letter != letter)
            continue;
        watch->start_letter = 0;
        watch->started = was_sent;
        qbot_watches_save(transaction, watch);
    }
}

#define END_COLUMNS                                                                                          \
    "id, end_time, family, task, uid, tasks, is_array, name, state, partition, reason, nodes, exit_code,"    \
    " exit_signal, log_not_opened, log, submit_time, start_time, time_limit, memory_asked"

void
qbot_job_ends_add(QbotTransaction *transaction, const char *user, const QbotJobRecord *record)
{
    qbot_sql_run(transaction,
                 "INSERT OR IGNORE INTO job_end (user, " END_COLUMNS ")"
                 " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 "siiiiiiisssssiiisiiii", user, (gint64)record->id, record->end_time, (gint64)record->family,
                 (gint64)record->task, (gint64)record->uid, (gint64)record->tasks, (gint64)record->is_array,
                 record->name, record->state_name, record->partition, record->reason, record->nodes,
                 (gint64)record->exit_code, (gint64)record->exit_signal, (gint64)record->log_not_opened,
                 record->log, record->submit_time, record->start_time, record->time_limit,
                 record->memory_asked);
}

void
qbot_job_ends_load(QbotTransaction *transaction, const char *user, guint32 family, QbotJobRecords *records)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT " END_COLUMNS " FROM job_end WHERE user = ? AND family = ? ORDER BY end_time DESC", "si",
        user, (gint64)family);

    while (qbot_rows_next(rows)) {
        qbot_job_records_add(records, &(QbotJobRecord){
                                          .id = (guint32)qbot_rows_int(rows, 0),
                                          .end_time = qbot_rows_int(rows, 1),
                                          .family = (guint32)qbot_rows_int(rows, 2),
                                          .task = (guint32)qbot_rows_int(rows, 3),
                                          .uid = (guint32)qbot_rows_int(rows, 4),
                                          .tasks = (guint32)qbot_rows_int(rows, 5),
                                          .is_array = qbot_rows_int(rows, 6) != 0,
                                          .name = qbot_rows_text(rows, 7),
                                          .state_name = qbot_rows_text(rows, 8),
                                          .partition = qbot_rows_text(rows, 9),
                                          .reason = qbot_rows_text(rows, 10),
                                          .nodes = qbot_rows_text(rows, 11),
                                          .exit_code = (int)qbot_rows_int(rows, 12),
                                          .exit_signal = (int)qbot_rows_int(rows, 13),
                                          .log_not_opened = qbot_rows_int(rows, 14) != 0,
                                          .log = qbot_rows_text(rows, 15),
                                          .submit_time = qbot_rows_int(rows, 16),
                                          .start_time = qbot_rows_int(rows, 17),
                                          .time_limit = qbot_rows_int(rows, 18),
                                          .memory_asked = qbot_rows_int(rows, 19),
                                          .state = QBOT_JOB_ENDED,
                                          .cancelled_by = QBOT_UNKNOWN_USER,
                                      });
    }
}

static void
free_untold(gpointer data)
{
    g_free(((QbotUntoldJob *)data)->user);
    g_free(data);
}

GPtrArray *
qbot_job_ends_list_untold(QbotTransaction *transaction, gint64 lately)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func(free_untold);
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT user, family, max(end_time), max(state NOT IN ('COMPLETED', 'CANCELLED')),"
        " min((user, ifnull(name, ''), state, exit_code, exit_signal) IN"
        "  (SELECT user, ifnull(name, ''), state, exit_code, exit_signal FROM job_end WHERE told_at > ?))"
        " FROM job_end INDEXED BY job_end_by_told_at WHERE told_at = 0 GROUP BY user, family ORDER BY user, "
        "family",
        "i", MAX(lately, 1));

    while (qbot_rows_next(rows)) {
        QbotUntoldJob job = {.user = g_strdup(qbot_rows_text(rows, 0)),
                             .family = (guint32)qbot_rows_int(rows, 1),
                             .end_time = qbot_rows_int(rows, 2),
                             .failed = qbot_rows_int(rows, 3) != 0,
                             .like_a_told_one = qbot_rows_int(rows, 4) != 0};

        g_ptr_array_add(jobs, g_memdup2(&job, sizeof job));
    }
    return jobs;
}

void
qbot_job_ends_mark_told(QbotTransaction *transaction, const char *user, guint32 family, gint64 now)
{
    qbot_sql_run(transaction, "UPDATE job_end SET told_at = ? WHERE user = ? AND family = ? AND +told_at = 0",
                 "isi", now, user, (gint64)family);
}

void
qbot_job_ends_forget(QbotTransaction *transaction, const char *user, guint32 family)
{
    /* A time long past keeps it from being told, and from counting as a message, until it is pruned. */
    qbot_job_ends_mark_told(transaction, user, family, 1);
}

gint64
qbot_job_ends_count_messages(QbotTransaction *transaction, const char *user, gint64 since)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT count(DISTINCT told_at) FROM job_end WHERE user = ? AND +told_at > ?", "si",
        user, since);

    return qbot_rows_next(rows) ? qbot_rows_int(rows, 0) : 0;
}

void
qbot_job_ends_prune(QbotTransaction *transaction, gint64 told_before)
{
    qbot_sql_run(transaction, "DELETE FROM job_end WHERE told_at BETWEEN 1 AND ?1 AND end_time < ?1", "i",
                 told_before);
}
