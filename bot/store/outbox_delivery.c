#include "bot/store/outbox_delivery.h"

#include "bot/store/sql.h"

void
qbot_delivery_free(QbotDelivery *delivery)
{
    if (delivery == NULL)
        return;
    g_free(delivery->channel);
    g_free(delivery->user);
    g_free(delivery->address);
    g_free(delivery->envelope_id);
    g_free(delivery->thread);
    g_free(delivery->body);
    g_free(delivery);
}

static QbotLetterKind
kind_named(const char *name)
{
    QbotLetterKind kind = QBOT_LETTER_ALERT;

    while (kind < QBOT_LETTER_ACCOUNT && !g_str_equal(name, qbot_letter_kind_name(kind)))
        kind++;
    return kind;
}

/* ?1 is the time. A reply waits for what it replies to. Those that have failed least go first, so that one
 * which always fails holds up no other. */
#define DUE(index, condition)                                                                                \
    "SELECT d.id, kind, address, turn, tries, user FROM delivery d INDEXED BY " index                        \
    " CROSS JOIN letter l ON l.id = d.letter"                                                                \
    " WHERE state = 'queued' AND next_try <= ?1 AND not_before <= ?1" condition                              \
    " AND (parent = 0 OR NOT EXISTS (SELECT 1 FROM delivery p WHERE p.letter = parent"                       \
    "  AND +p.channel = d.channel AND +p.state IN ('queued', 'sending')))"                                   \
    " ORDER BY turn, tries, d.id"

static gint64
choose(QbotTransaction *transaction, const QbotClaim *claim, gint64 now)
{
    g_autoptr(QbotRows) rows =
        claim->trial ? qbot_sql_query(transaction, DUE("delivery_in_turn", ""), "i", now)
                     : qbot_sql_query(transaction, DUE("delivery_in_turn_by_channel", " AND channel = ?2"),
                                      "is", now, claim->channel);

    while (qbot_rows_next(rows)) {
        gboolean speaks_of_queue = kind_named(qbot_rows_text(rows, 1)) <= QBOT_LETTER_STARTED;

        if (speaks_of_queue && !claim->queue_is_known)
            continue;
        if (claim->accepts == NULL ||
            claim->accepts(qbot_rows_text(rows, 5), qbot_rows_text(rows, 2), (QbotTurn)qbot_rows_int(rows, 3),
                           qbot_rows_int(rows, 4), claim->data))
            return qbot_rows_int(rows, 0);
    }
    return 0;
}

static QbotDelivery *
load(QbotTransaction *transaction, gint64 id)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT kind, channel, user, address, d.id || '.' || token,"
        " (SELECT receipt FROM delivery p WHERE p.letter = parent AND +p.channel = d.channel"
        "  AND p.address = d.address AND p.trial = d.trial),"
        " body, max(created, not_before), tries, trial"
        " FROM delivery d JOIN letter l ON l.id = d.letter JOIN message m ON m.id = d.message WHERE d.id = ?",
        "i", id);

    if (!qbot_rows_next(rows))
        return NULL;

    QbotDelivery *delivery = g_new(QbotDelivery, 1);

    *delivery = (QbotDelivery){
        .id = id,
        .kind = kind_named(qbot_rows_text(rows, 0)),
        .channel = g_strdup(qbot_rows_text(rows, 1)),
        .user = g_strdup(qbot_rows_text(rows, 2)),
        .address = g_strdup(qbot_rows_text(rows, 3)),
        .envelope_id = g_strdup(qbot_rows_text(rows, 4)),
        .thread = g_strdup(qbot_rows_text(rows, 5)),
        .body = g_strdup(qbot_rows_text(rows, 6)),
        .date = qbot_rows_int(rows, 7),
        .tries = qbot_rows_int(rows, 8),
        .trial = qbot_rows_int(rows, 9) != 0,
    };
    return delivery;
}

QbotDelivery *
qbot_outbox_claim(QbotTransaction *transaction, const QbotClaim *claim, gint64 now)
{
    for (gint64 id = 0; (id = choose(transaction, claim, now)) != 0;) {
        qbot_sql_run(
            transaction,
            "UPDATE delivery SET state = 'sending', tries = tries + 1, trial = ?, updated = ? WHERE id = ?",
            "iii", (gint64)claim->trial, now, id);

        g_autoptr(QbotDelivery) delivery = load(transaction, id);

        if (delivery == NULL || delivery->kind != QBOT_LETTER_EDIT || delivery->thread != NULL)
            return g_steal_pointer(&delivery);
        qbot_sql_run(transaction,
                     "UPDATE delivery SET state = 'dropped', answer = 'nothing to edit' WHERE id = ?", "i",
                     id);
    }
    return NULL;
}

gint64
qbot_outbox_next_due(QbotTransaction *transaction, gint64 now)
{
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction,
                       "SELECT coalesce(min(max(next_try, not_before)), ?) FROM delivery"
                       " WHERE state = 'queued' AND max(next_try, not_before) > ?",
                       "ii", QBOT_UNLIMITED, now);

    return qbot_rows_next(rows) ? qbot_rows_int(rows, 0) : QBOT_UNLIMITED;
}

void
qbot_outbox_mark_sent(QbotTransaction *transaction, const QbotDelivery *delivery, const char *answer,
                      const char *receipt, gint64 now)
{
    qbot_sql_run(transaction,
                 "UPDATE delivery SET state = 'sent', answer = ?, receipt = ?, updated = ? WHERE id = ?",
                 "ssii", answer, receipt, now, delivery->id);
}

void
qbot_outbox_mark_failed(QbotTransaction *transaction, const QbotDelivery *delivery, const char *answer,
                        gint64 now)
{
    qbot_sql_run(
        transaction,
        "UPDATE delivery SET state = CASE WHEN recalled THEN 'dropped' ELSE 'failed' END, answer = ?,"
        " updated = ? WHERE id = ?",
        "sii", answer, now, delivery->id);
}

void
qbot_outbox_put_back(QbotTransaction *transaction, const QbotDelivery *delivery, const char *answer,
                     gint64 next_try, gint64 now)
{
    qbot_sql_run(
        transaction,
        "UPDATE delivery SET state = CASE WHEN recalled THEN 'dropped' ELSE 'queued' END, answer = ?,"
        " next_try = ?, updated = ? WHERE id = ?",
        "siii", answer, next_try, now, delivery->id);
}

void
qbot_outbox_fail_address(QbotTransaction *transaction, const QbotDelivery *delivery, const char *answer,
                         gint64 now)
{
    qbot_sql_run(transaction,
                 "UPDATE delivery SET state = 'failed', answer = ?, updated = ? WHERE +state = 'queued'"
                 " AND +channel = ? AND address = ? AND letter IN (SELECT id FROM letter WHERE user = ?)",
                 "sisss", answer, now, delivery->channel, delivery->address, delivery->user);
}

void
qbot_outbox_each_recent(QbotTransaction *transaction, const char *channel, gint64 now,
                        void (*each)(const char *user, const char *address, gint64 age, gpointer data),
                        gpointer data)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT user, address, ?1 - updated FROM delivery d CROSS JOIN letter l ON l.id = d.letter"
        " WHERE channel = ?2 AND tries > 0 AND NOT trial AND updated BETWEEN ?1 - 60 AND ?1 ORDER BY updated",
        "is", now, channel);

    while (qbot_rows_next(rows))
        each(qbot_rows_text(rows, 0), qbot_rows_text(rows, 1), qbot_rows_int(rows, 2), data);
}

gint64
qbot_outbox_recover(QbotTransaction *transaction, gint64 now)
{
    /* A last try that lies ahead means that the clock was set back meanwhile. */
    qbot_sql_run(transaction, "UPDATE delivery SET next_try = 0 WHERE state = 'queued' AND updated > ?", "i",
                 now);
    /* The delay leaves others time to go, should it be this message that brings the daemon down. */
    return qbot_sql_run(
        transaction,
        "UPDATE delivery SET state = CASE WHEN recalled THEN 'dropped' ELSE 'queued' END,"
        " answer = 'qbot stopped while sending it', next_try = ?1 + min(900, 5 * (tries - 1)),"
        " updated = ?1 WHERE state = 'sending'",
        "i", now);
}
