/* Posting letters, and taking them back. outbox_delivery.c has what the sending threads need.
 *
 * In these queries, a "+" before a column stops SQLite from choosing that column's index, which would be the
 * slower one. */
#include "bot/store/outbox.h"

#include "bot/store/sql.h"

const char *
qbot_letter_kind_name(QbotLetterKind kind)
{
    static const char *const names[] = {
        [QBOT_LETTER_ALERT] = "alert",     [QBOT_LETTER_REMINDER] = "reminder",
        [QBOT_LETTER_DIGEST] = "digest",   [QBOT_LETTER_NOTICE] = "notice",
        [QBOT_LETTER_EDIT] = "edit",       [QBOT_LETTER_BROADCAST] = "broadcast",
        [QBOT_LETTER_REPORT] = "report",   [QBOT_LETTER_ACCOUNT] = "account",
        [QBOT_LETTER_STARTED] = "started", [QBOT_LETTER_ENDED] = "ended",
    };

    return names[kind];
}

QbotTurn
qbot_letter_turn(QbotLetterKind kind)
{
    switch (kind) {
    case QBOT_LETTER_BROADCAST:
        return QBOT_TURN_BROADCAST;
    case QBOT_LETTER_DIGEST:
    case QBOT_LETTER_NOTICE:
    case QBOT_LETTER_EDIT:
        return QBOT_TURN_ROUTINE;
    default:
        return QBOT_TURN_URGENT;
    }
}

static gint64
keep_message(QbotTransaction *transaction, const QbotMessage *message)
{
    g_autofree char *body = qbot_message_serialize(message);

    qbot_sql_run(transaction, "INSERT INTO message (subject, body) VALUES (?, ?)", "ss", message->subject,
                 body);
    return qbot_sql_last_id(transaction);
}

static gboolean
has_something_to_edit(QbotTransaction *transaction, gint64 parent, const char *channel)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT 1 FROM delivery WHERE letter = ? AND channel = ? AND state IN ('sending', 'sent')", "is",
        parent, channel);

    return qbot_rows_next(rows);
}

static gint64
add_letter(QbotTransaction *transaction, const QbotLetter *letter, gint64 message, gint64 broadcast,
           gint64 now)
{
    qbot_sql_run(transaction,
                 "INSERT INTO letter (kind, user, parent, broadcast, created) VALUES (?, ?, ?, ?, ?)",
                 "ssiii", qbot_letter_kind_name(letter->kind), letter->user != NULL ? letter->user : "",
                 letter->parent, broadcast, now);

    gint64 id = qbot_sql_last_id(transaction);
    /* "At once" is stored as zero and not as the present time, so that a clock which is set back holds
     * nothing up. */
    gint64 not_before = letter->not_before > now ? letter->not_before : 0;

    for (const QbotDestination *to = letter->to; to->channel != NULL; to++) {
        if (letter->kind == QBOT_LETTER_EDIT &&
            !has_something_to_edit(transaction, letter->parent, to->channel))
            continue;
        qbot_sql_run(
            transaction,
            "INSERT INTO delivery (letter, message, channel, address, token, turn, not_before, expires,"
            " updated) VALUES (?, ?, ?, ?, lower(hex(randomblob(8))), ?, ?, ?, ?)",
            "iissiiii", id, message, to->channel, to->address, (gint64)qbot_letter_turn(letter->kind),
            not_before, MAX(now, not_before) + QBOT_OUTBOX_LIFETIME, now);
    }
    return id;
}

/* An edit that is tried again after a later one has left would put the old words back. */
static void
recall_earlier_edits(QbotTransaction *transaction, const QbotLetter *edit, gint64 now)
{
    qbot_sql_run(transaction,
                 "UPDATE delivery SET recalled = 1, updated = ?, answer = 'replaced by a later edit',"
                 " state = CASE state WHEN 'sending' THEN state ELSE 'dropped' END"
                 " WHERE +state IN ('queued', 'sending', 'failed')"
                 " AND letter IN (SELECT id FROM letter WHERE user = ? AND parent = ? AND kind = 'edit')",
                 "isi", now, edit->user, edit->parent);
}

gint64
qbot_outbox_post(QbotTransaction *transaction, const QbotLetter *letter, gint64 now)
{
    if (letter->kind == QBOT_LETTER_EDIT)
        recall_earlier_edits(transaction, letter, now);
    return add_letter(transaction, letter, keep_message(transaction, letter->message), 0, now);
}

void
qbot_outbox_post_broadcast(QbotTransaction *transaction, gint64 broadcast, const QbotLetter *letters,
                           guint count, gint64 now)
{
    gint64 message = count > 0 ? keep_message(transaction, letters[0].message) : 0;

    for (guint i = 0; i < count; i++)
        add_letter(transaction, &letters[i], message, broadcast, now);
}

GArray *
qbot_outbox_list_unsent(QbotTransaction *transaction, QbotLetterKind kind)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction,
                       "SELECT DISTINCT l.id FROM delivery d CROSS JOIN letter l ON l.id = d.letter"
                       " WHERE d.state IN ('queued', 'sending') AND NOT d.recalled AND l.kind = ? ORDER BY 1",
                       "s", qbot_letter_kind_name(kind));

    while (qbot_rows_next(rows)) {
        gint64 id = qbot_rows_int(rows, 0);

        g_array_append_val(ids, id);
    }
    return ids;
}

gboolean
qbot_outbox_was_sent(QbotTransaction *transaction, gint64 letter)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT 1 FROM delivery WHERE letter = ? AND +state IN ('sending', 'sent')", "i",
        letter);

    return qbot_rows_next(rows);
}

/* A delivery in mid-send counts as unsent from here on: the try may fail, and the next must not be stale. */
void
qbot_outbox_reword(QbotTransaction *transaction, gint64 letter, const QbotMessage *message)
{
    g_autofree char *body = qbot_message_serialize(message);
    g_autoptr(QbotRows) outdated =
        qbot_sql_query(transaction,
                       "SELECT m.id FROM delivery d JOIN message m ON m.id = d.message"
                       " WHERE d.letter = ? AND +d.state IN ('queued', 'sending') AND m.body != ?",
                       "is", letter, body);

    if (!qbot_rows_next(outdated))
        return;

    gint64 old = qbot_rows_int(outdated, 0);

    qbot_sql_run(transaction,
                 "UPDATE delivery SET message = ? WHERE letter = ? AND +state IN ('queued', 'sending')", "ii",
                 keep_message(transaction, message), letter);
    qbot_sql_run(
        transaction,
        "DELETE FROM message WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM delivery WHERE message = ?1)", "i",
        old);
}

void
qbot_outbox_postpone(QbotTransaction *transaction, gint64 letter, gint64 until)
{
    qbot_sql_run(
        transaction,
        "UPDATE delivery SET not_before = ?2, expires = CASE tries WHEN 0 THEN max(expires, ?3)"
        " ELSE expires END WHERE letter = ?1 AND +state IN ('queued', 'sending') AND not_before != ?2",
        "iii", letter, until, MIN(until, QBOT_UNLIMITED - QBOT_OUTBOX_LIFETIME) + QBOT_OUTBOX_LIFETIME);
}

/* ?1 is the time and ?2 the reason. A delivery that is being sent is only marked, and is dropped if that try
 * fails. */
#define RECALL                                                                                               \
    "UPDATE delivery SET recalled = 1, updated = ?1, answer = ?2,"                                           \
    " state = CASE state WHEN 'queued' THEN 'dropped' ELSE state END"                                        \
    " WHERE +state IN ('queued', 'sending') AND NOT recalled AND "

void
qbot_outbox_withdraw(QbotTransaction *transaction, gint64 letter, gint64 now)
{
    qbot_sql_run(transaction, RECALL "letter = ?3", "isi", now, "no longer needed", letter);
}

void
qbot_outbox_withdraw_broadcast(QbotTransaction *transaction, gint64 broadcast, gint64 now)
{
    qbot_sql_run(transaction,
                 RECALL "letter IN (SELECT id FROM letter WHERE broadcast > 0 AND broadcast = ?3)", "isi",
                 now, "called off", broadcast);
    qbot_sql_run(transaction,
                 "UPDATE delivery SET recalled = 1 WHERE state = 'failed'"
                 " AND letter IN (SELECT id FROM letter WHERE broadcast > 0 AND broadcast = ?)",
                 "i", broadcast);
}

void
qbot_outbox_drop_for(QbotTransaction *transaction, const char *user, const char *channel, gint64 now)
{
    qbot_sql_run(transaction, RECALL "+channel = ?3 AND letter IN (SELECT id FROM letter WHERE user = ?4)",
                 "isss", now, "no longer sent to this address", channel, user);
    /* Those that had failed are marked too, so that `qbot outbox retry` cannot send them. */
    qbot_sql_run(transaction,
                 "UPDATE delivery SET recalled = 1 WHERE +state = 'failed' AND +channel = ?"
                 " AND letter IN (SELECT id FROM letter WHERE user = ?)",
                 "ss", channel, user);
}

void
qbot_outbox_readdress(QbotTransaction *transaction, const char *user, const char *channel,
                      const char *address)
{
    /* A confirmation code must go to the address that it is to prove, so letters of that kind are left alone.
     */
    qbot_sql_run(transaction,
                 "UPDATE delivery SET address = ?1, next_try = 0"
                 " WHERE +state IN ('queued', 'sending', 'failed') AND +channel = ?2 AND address != ?1"
                 " AND letter IN (SELECT id FROM letter WHERE user = ?3 AND kind != 'account')",
                 "sss", address, channel, user);
}

json_t *
qbot_outbox_history(QbotTransaction *transaction, const char *user, int limit)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT d.id, channel, kind, subject, state, created, updated, tries,"
        " CASE state WHEN 'queued' THEN nullif(max(next_try, not_before), 0) END AS next_try, answer"
        " FROM letter l JOIN delivery d ON d.letter = l.id JOIN message m ON m.id = d.message"
        " WHERE user = ? ORDER BY d.id DESC LIMIT ?",
        "si", user, (gint64)limit);

    return qbot_rows_to_json(rows);
}
