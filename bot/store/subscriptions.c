#include "bot/store/subscriptions.h"

#include "bot/store/outbox.h"
#include "bot/store/sql.h"

QbotSubscription
qbot_subscription_get(QbotTransaction *transaction, const char *user, const char *channel, gint64 now)
{
    QbotSubscription subscription = {0};
    g_autoptr(QbotRows) chosen = qbot_sql_query(
        transaction, "SELECT address, refusal FROM subscriptions WHERE user = ? AND channel = ?", "ss", user,
        channel);
    g_autoptr(QbotRows) awaited = qbot_sql_query(
        transaction, "SELECT address FROM open_codes WHERE user = ? AND channel = ? AND since > ?", "ssi",
        user, channel, now - QBOT_CODE_LIFETIME);

    if (qbot_rows_next(chosen)) {
        subscription.chosen = TRUE;
        subscription.address = g_strdup(qbot_rows_text(chosen, 0));
        subscription.refusal = g_strdup(qbot_rows_text(chosen, 1));
    }
    if (qbot_rows_next(awaited))
        subscription.unconfirmed = g_strdup(qbot_rows_text(awaited, 0));
    return subscription;
}

void
qbot_subscription_clear(QbotSubscription *subscription)
{
    g_clear_pointer(&subscription->address, g_free);
    g_clear_pointer(&subscription->refusal, g_free);
    g_clear_pointer(&subscription->unconfirmed, g_free);
}

/* A code that no longer counts must not arrive later, even if staff retry what has failed. */
static void
withdraw_void_codes(QbotTransaction *transaction, const char *user, gint64 now)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT letter FROM codes WHERE user = ? AND code IS NULL AND letter > 0", "s", user);

    while (qbot_rows_next(rows)) {
        gint64 letter = qbot_rows_int(rows, 0);

        qbot_outbox_withdraw(transaction, letter, now);
        qbot_sql_run(transaction, "UPDATE delivery SET recalled = 1 WHERE letter = ? AND +state = 'failed'",
                     "i", letter);
    }
}

static void
void_code(QbotTransaction *transaction, const char *user, const char *channel, gint64 now)
{
    qbot_sql_run(transaction, "UPDATE codes SET code = NULL WHERE user = ? AND channel = ?", "ss", user,
                 channel);
    withdraw_void_codes(transaction, user, now);
}

void
qbot_subscription_set(QbotTransaction *transaction, const char *user, const char *channel,
                      const char *address, gint64 now)
{
    qbot_sql_run(transaction,
                 "REPLACE INTO subscriptions (user, channel, address, changed) VALUES (?, ?, ?, ?)", "sssi",
                 user, channel, address, now);
    void_code(transaction, user, channel, now);
    if (address != NULL)
        qbot_outbox_readdress(transaction, user, channel, address);
    else
        qbot_outbox_drop_for(transaction, user, channel, now);
}

gboolean
qbot_people_uses_address(QbotTransaction *transaction, const char *user, const char *channel,
                         const char *address)
{
    g_auto(QbotSubscription) subscription = qbot_subscription_get(transaction, user, channel, 0);

    return g_strcmp0(address, subscription.chosen ? subscription.address : "") == 0;
}

void
qbot_people_note_refusal(QbotTransaction *transaction, const char *user, const char *channel,
                         const char *answer, gint64 now)
{
    /* Under policy = opt-out, someone who is mailed need not have a row yet. */
    qbot_sql_run(
        transaction,
        "INSERT INTO subscriptions (user, channel, address, changed, refusal)"
        " VALUES (?, ?, '', ?, ifnull(?, '')) ON CONFLICT (user, channel)"
        " DO UPDATE SET refusal = excluded.refusal, changed = excluded.changed WHERE address NOT NULL",
        "ssis", user, channel, now, answer);
}

void
qbot_subscription_clear_refusal(QbotTransaction *transaction, const char *user, const char *channel)
{
    qbot_sql_run(transaction, "UPDATE subscriptions SET refusal = NULL WHERE user = ? AND channel = ?", "ss",
                 user, channel);
}

static gboolean
may_send_code(QbotTransaction *transaction, const char *user, const char *address, gint64 now)
{
    g_autoptr(QbotRows) sent = qbot_sql_query(
        transaction,
        "SELECT max(total(user = ?), total(address = ? COLLATE NOCASE)) FROM codes WHERE sent > ?", "ssi",
        user, address, now - QBOT_CODE_LIFETIME);

    return !qbot_rows_next(sent) || qbot_rows_int(sent, 0) < QBOT_CODES_A_DAY;
}

gboolean
qbot_code_issue(QbotTransaction *transaction, const char *user, const char *channel, const char *address,
                const char *code, gint64 now)
{
    if (!may_send_code(transaction, user, address, now))
        return FALSE;
    void_code(transaction, user, channel, now);
    qbot_sql_run(transaction, "INSERT INTO codes (user, channel, address, code, sent) VALUES (?, ?, ?, ?, ?)",
                 "ssssi", user, channel, address, code, now);
    return TRUE;
}

void
qbot_code_set_letter(QbotTransaction *transaction, const char *user, const char *channel, gint64 letter)
{
    qbot_sql_run(transaction, "UPDATE codes SET letter = ? WHERE user = ? AND channel = ? AND code NOT NULL",
                 "iss", letter, user, channel);
}

/* Returns: (transfer full) (nullable): the address that the code was sent to. */
static char *
find_code(QbotTransaction *transaction, const char *user, const char *code, gint64 now, char **channel)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT channel, address FROM open_codes WHERE user = ? AND code = ? AND since > ?",
        "ssi", user, code, now - QBOT_CODE_LIFETIME);

    if (!qbot_rows_next(rows))
        return NULL;
    *channel = g_strdup(qbot_rows_text(rows, 0));
    return g_strdup(qbot_rows_text(rows, 1));
}

QbotCodeResult
qbot_code_redeem(QbotTransaction *transaction, const char *user, const char *code, gint64 now, char **channel)
{
    g_autofree char *address = find_code(transaction, user, code, now, channel);

    if (address != NULL) {
        qbot_subscription_set(transaction, user, *channel, address, now);
        return QBOT_CODE_RIGHT;
    }
    if (qbot_sql_run(transaction,
                     "UPDATE codes SET tries = tries + 1"
                     " WHERE rowid IN (SELECT id FROM open_codes WHERE user = ? AND since > ?)",
                     "si", user, now - QBOT_CODE_LIFETIME) == 0)
        return QBOT_CODE_NONE_AWAITED;
    if (qbot_sql_run(transaction,
                     "UPDATE codes SET code = NULL WHERE user = ? AND code NOT NULL AND tries >= ?", "si",
                     user, (gint64)QBOT_CODE_TRIES) == 0)
        return QBOT_CODE_WRONG;
    withdraw_void_codes(transaction, user, now);
    return QBOT_CODE_WRONG_TOO_OFTEN;
}

GArray *
qbot_mutes_list(QbotTransaction *transaction, const char *user, gint64 now)
{
    GArray *mutes = g_array_new(FALSE, FALSE, sizeof(QbotMute));
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT job, created, until, problem FROM mutes WHERE user = ? AND until > ? ORDER BY job", "si",
        user, now);

    while (qbot_rows_next(rows)) {
        QbotMute mute = qbot_mute_from_row(rows);

        g_array_append_val(mutes, mute);
    }
    return mutes;
}

void
qbot_mutes_add(QbotTransaction *transaction, const char *user, const QbotMute *mute)
{
    qbot_sql_run(transaction,
                 "REPLACE INTO mutes (user, job, created, until, problem) VALUES (?, ?, ?, ?, ?)", "siiis",
                 user, (gint64)mute->job, mute->created, mute->until,
                 mute->whole_problem ? mute->problem : NULL);
}

gint64
qbot_mutes_remove(QbotTransaction *transaction, const char *user, guint32 job, gint64 now)
{
    return qbot_sql_run(transaction, "DELETE FROM mutes WHERE user = ? AND ? IN (0, job) AND until > ?",
                        "sii", user, (gint64)job, now);
}
