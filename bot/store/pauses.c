#include "bot/store/pauses.h"

#include "bot/base/schedule.h"
#include "bot/store/sql.h"

static void
free_pause(gpointer data)
{
    QbotPause *pause = data;

    g_free(pause->partition);
    g_free(pause->author);
    g_free(pause);
}

void
qbot_pauses_add(QbotTransaction *transaction, const char *partition, const char *author, gint64 start,
                gint64 end)
{
    qbot_sql_run(transaction,
                 "REPLACE INTO pause (partition, author, starts, ends) VALUES (ifnull(?, ''), ?, ?, ?)",
                 "ssii", partition, author, start, end);
}

gint64
qbot_pauses_end(QbotTransaction *transaction, const char *partition, gint64 now)
{
    return qbot_sql_run(
        transaction, "DELETE FROM pause WHERE partition = ifnull(?, partition) COLLATE NOCASE AND ends > ?",
        "si", partition, now);
}

GPtrArray *
qbot_pauses_load(QbotTransaction *transaction, gint64 now)
{
    /* When the clock is set back, a pause keeps its length rather than its end. */
    qbot_sql_run(transaction, "UPDATE pause SET ends = ends - starts + ?, starts = ? WHERE starts > ?", "iii",
                 now, now, now + QBOT_HOUR);
    qbot_sql_run(transaction, "DELETE FROM pause WHERE ends <= ?", "i", now);

    GPtrArray *pauses = g_ptr_array_new_with_free_func(free_pause);
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT nullif(partition, ''), author, starts, ends FROM pause ORDER BY partition", "");

    while (qbot_rows_next(rows)) {
        QbotPause *pause = g_new(QbotPause, 1);

        pause->partition = g_strdup(qbot_rows_text(rows, 0));
        pause->author = g_strdup(qbot_rows_text(rows, 1));
        pause->start = qbot_rows_int(rows, 2);
        pause->end = qbot_rows_int(rows, 3);
        g_ptr_array_add(pauses, pause);
    }
    return pauses;
}

json_t *
qbot_pauses_to_json(const GPtrArray *pauses)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    json_t *list = json_array();

    QBOT_EACH (const QbotPause, pause, pauses) {
        g_autofree char *until = qbot_time_rfc3339(pause->end, zone);

        json_array_append_new(list, json_pack("{s:s?, s:s, s:s}", "partition", pause->partition, "by",
                                              pause->author, "until", until));
    }
    return list;
}
