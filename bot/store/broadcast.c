#include "bot/store/broadcast.h"

#include "bot/store/sql.h"

/* ?1 is the broadcast. "> 0" lets SQLite use the partial index. */
#define ITS_DELIVERIES                                                                                       \
    "letter l CROSS JOIN delivery d ON d.letter = l.id WHERE l.broadcast > 0 AND l.broadcast = ?1"
#define UNSENT " AND +d.state IN ('queued', 'sending')"

void
qbot_broadcast_add(QbotTransaction *transaction, QbotBroadcast *broadcast, gint64 now)
{
    qbot_sql_run(
        transaction,
        "INSERT INTO broadcast (sender, audience, subject, text, created, due) VALUES (?, ?, ?, ?, ?, ?)",
        "ssssii", broadcast->sender, broadcast->audience, broadcast->subject, broadcast->text, now,
        broadcast->due);
    broadcast->id = qbot_sql_last_id(transaction);
}

void
qbot_broadcast_mark_posted(QbotTransaction *transaction, gint64 id, gint64 reached, gint64 not_reached)
{
    qbot_sql_run(transaction,
                 "UPDATE broadcast SET state = 'posted', reached = ?, not_reached = ? WHERE id = ?", "iii",
                 reached, not_reached, id);
}

void
qbot_broadcast_mark_missed(QbotTransaction *transaction, gint64 id)
{
    qbot_sql_run(transaction, "UPDATE broadcast SET state = 'missed' WHERE id = ?", "i", id);
}

gboolean
qbot_broadcast_cancel(QbotTransaction *transaction, gint64 id, const char *by, gint64 now)
{
    if (qbot_sql_run(
            transaction,
            "UPDATE broadcast SET state = 'cancelled', cancelled_by = ?2, cancelled = ?3 WHERE id = ?1"
            " AND (state = 'scheduled' OR state = 'posted' AND EXISTS (SELECT 1 FROM " ITS_DELIVERIES UNSENT
            "))",
            "isi", id, by, now) == 0)
        return FALSE;
    qbot_outbox_withdraw_broadcast(transaction, id, now);
    return TRUE;
}

json_t *
qbot_broadcast_list_due(QbotTransaction *transaction, gint64 now)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction,
                                              "SELECT id, sender, audience, subject, text, due FROM broadcast"
                                              " WHERE state = 'scheduled' AND due <= ? ORDER BY due, id",
                                              "i", now);

    return qbot_rows_to_json(rows);
}

static void
add_progress(QbotTransaction *transaction, json_t *broadcast)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT channel, state, sum(count) FROM ("
        " SELECT channel, replace(d.state, 'sending', 'queued') AS state, 1 AS count FROM " ITS_DELIVERIES
        " UNION ALL SELECT channel, state, count FROM broadcast_tally WHERE broadcast = ?1) GROUP BY 1, 2",
        "i", (gint64)json_integer_value(json_object_get(broadcast, "id")));
    json_t *channels = json_object();
    gboolean under_way = FALSE;

    while (qbot_rows_next(rows)) {
        const char *channel = qbot_rows_text(rows, 0);
        const char *state = qbot_rows_text(rows, 1);

        if (json_object_get(channels, channel) == NULL)
            json_object_set_new(
                channels, channel,
                json_pack("{si si si si}", "queued", 0, "sent", 0, "failed", 0, "dropped", 0));
        json_object_set_new(json_object_get(channels, channel), state, json_integer(qbot_rows_int(rows, 2)));
        under_way = under_way || g_str_equal(state, "queued");
    }
    json_object_set_new(broadcast, "channels", channels);
    if (g_strcmp0(json_string_value(json_object_get(broadcast, "state")), "posted") == 0)
        json_object_set_new(broadcast, "state", json_string(under_way ? "sending" : "done"));
}

json_t *
qbot_broadcast_list(QbotTransaction *transaction, gint64 id, int latest)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT id, sender, audience, subject, text, created, due, state, reached, not_reached, cancelled_by,"
        " cancelled FROM broadcast WHERE id = ?1"
        " OR ?1 = 0 AND (state = 'scheduled' OR id > (SELECT max(id) FROM broadcast) - ?2) ORDER BY id DESC",
        "ii", id, (gint64)latest);
    json_t *list = qbot_rows_to_json(rows);

    for (gsize i = 0; i < json_array_size(list); i++)
        add_progress(transaction, json_array_get(list, i));
    return list;
}

void
qbot_broadcast_each_unsent(QbotTransaction *transaction, gint64 first, gint64 last,
                           void (*each)(const char *channel, const char *user, const char *address,
                                        gpointer data),
                           gpointer data)
{
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction,
                       "SELECT channel, user, address FROM delivery d CROSS JOIN letter l ON l.id = d.letter"
                       " WHERE d.state IN ('queued', 'sending') AND l.broadcast BETWEEN ? AND ?",
                       "ii", first, last);

    while (qbot_rows_next(rows))
        each(qbot_rows_text(rows, 0), qbot_rows_text(rows, 1), qbot_rows_text(rows, 2), data);
}
