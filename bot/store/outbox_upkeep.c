#include "bot/store/outbox_upkeep.h"

#include "bot/store/sql.h"

#define KEEP_FINISHED (30 * QBOT_DAY)
#define KEEP_FAILED (90 * QBOT_DAY)

json_t *
qbot_outbox_list(QbotTransaction *transaction, int limit)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT d.id, user, channel, kind, subject, state, created, updated, tries,"
        " CASE state WHEN 'queued' THEN nullif(max(next_try, not_before), 0) END AS next_try, answer"
        " FROM delivery d JOIN letter l ON l.id = d.letter JOIN message m ON m.id = d.message"
        " WHERE state IN ('queued', 'sending', 'failed')"
        " ORDER BY state != 'failed', tries = 0, turn, d.id LIMIT ?",
        "i", (gint64)limit);

    return qbot_rows_to_json(rows);
}

QbotBacklog
qbot_outbox_backlog(QbotTransaction *transaction, const char *channel, gint64 now)
{
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction,
                       "SELECT sum(state != 'failed'), sum(state = 'failed'),"
                       " max(CASE state WHEN 'failed' THEN 0 ELSE ? - max(expires - ?, not_before) END)"
                       " FROM delivery WHERE state IN ('queued', 'sending', 'failed') AND channel = ?",
                       "iis", now, QBOT_OUTBOX_LIFETIME, channel);

    if (!qbot_rows_next(rows))
        return (QbotBacklog){0};
    return (QbotBacklog){qbot_rows_int(rows, 0), qbot_rows_int(rows, 1), MAX(qbot_rows_int(rows, 2), 0)};
}

char *
qbot_outbox_state(QbotTransaction *transaction, gint64 id)
{
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction, "SELECT state FROM delivery WHERE id = ?", "i", id);

    return qbot_rows_next(rows) ? g_strdup(qbot_rows_text(rows, 0)) : NULL;
}

gint64
qbot_outbox_retry(QbotTransaction *transaction, gint64 id, gint64 now)
{
    /* A retry also puts refused addresses back in use, because one mistake of the site's, such as a wrong
     * mail_domain, gets every address refused. */
    qbot_sql_run(transaction,
                 "UPDATE subscriptions SET refusal = NULL WHERE (user, channel, address) IN"
                 " (SELECT user, channel, address FROM delivery d JOIN letter l ON l.id = d.letter"
                 "  WHERE state = 'failed' AND NOT recalled AND ?1 IN (0, d.id))",
                 "i", id);
    return qbot_sql_run(
        transaction,
        "UPDATE delivery SET expires = CASE state WHEN 'failed' THEN ?2 + ?3 ELSE expires END,"
        " state = 'queued', next_try = 0, updated = ?2"
        " WHERE state IN ('queued', 'failed') AND NOT recalled AND ?1 IN (0, id)",
        "iii", id, now, QBOT_OUTBOX_LIFETIME);
}

gint64
qbot_outbox_drop(QbotTransaction *transaction, gint64 id, gint64 now)
{
    return qbot_sql_run(transaction,
                        "UPDATE delivery SET state = CASE state WHEN 'sending' THEN state ELSE 'dropped' END,"
                        " recalled = 1, answer = 'dropped by staff', updated = ?2"
                        " WHERE state IN ('queued', 'sending', 'failed') AND ?1 IN (0, id)",
                        "ii", id, now);
}

gint64
qbot_outbox_expire(QbotTransaction *transaction, gint64 now)
{
    return qbot_sql_run(transaction,
                        "UPDATE delivery SET state = 'failed', updated = ?1,"
                        " answer = 'not sent in four days' || coalesce(': ' || answer, '')"
                        " WHERE state = 'queued' AND expires <= ?1",
                        "i", now);
}

void
qbot_outbox_shift(QbotTransaction *transaction, gint64 jump, gint64 now)
{
    /* The bounds are for rows that were written by the new clock, just before the jump was noticed. */
    qbot_sql_run(
        transaction,
        "UPDATE delivery SET next_try = CASE next_try WHEN 0 THEN 0 ELSE min(next_try + ?1, ?2) END,"
        " expires = max(expires + ?1, max(not_before, ?2) + ?3) WHERE state IN ('queued', 'sending')",
        "iii", jump, now + 15 * QBOT_MINUTE, QBOT_DAY);
}

/* ?1 and ?2 are the times before which finished and failed deliveries are forgotten. */
#define OLD "(state IN ('sent', 'dropped') AND updated < ?1 OR state = 'failed' AND updated < ?2)"

void
qbot_outbox_prune(QbotTransaction *transaction, gint64 now)
{
    gint64 finished = now - KEEP_FINISHED;
    gint64 failed = now - KEEP_FAILED;

    /* A broadcast is kept for good, and with it how far it got. */
    qbot_sql_run(
        transaction,
        "INSERT INTO broadcast_tally (broadcast, channel, state, count)"
        " SELECT broadcast, channel, state, count(*) FROM delivery d JOIN letter l ON l.id = d.letter"
        " WHERE broadcast > 0 AND " OLD " GROUP BY 1, 2, 3",
        "ii", finished, failed);
    qbot_sql_run(transaction, "DELETE FROM delivery WHERE " OLD, "ii", finished, failed);
    qbot_sql_run(transaction,
                 "DELETE FROM letter WHERE NOT EXISTS (SELECT 1 FROM delivery WHERE letter = letter.id)", "");
    qbot_sql_run(transaction,
                 "DELETE FROM message WHERE NOT EXISTS (SELECT 1 FROM delivery WHERE message = message.id)",
                 "");
}
