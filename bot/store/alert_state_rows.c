/* Loads and saves QbotAlertState. The schema is released, so some columns have older names than their fields:
 * `sightings` is seen_jobs, `fate` is resolution, and `news` is kind. */
#include "bot/store/alert_state.h"
#include "bot/store/sql.h"

#define RECIPIENTS "SELECT user, sightings, newest_submit, burst_clock, digest_at FROM recipient"
#define RECORDS                                                                                              \
    "SELECT user, id, key, verdict, job, job_name, tasks, told_at, reminders, first_letter, last_letter,"    \
    " ended_at, fate FROM problem"

/* Every query here has the user in its first column. */
static QbotAlertState *
alert_state_of_row(GHashTable *alert_states, QbotRows *rows)
{
    return qbot_alert_states_get(alert_states, qbot_rows_text(rows, 0));
}

static void
read_recipients(QbotRows *rows, GHashTable *alert_states)
{
    while (qbot_rows_next(rows)) {
        QbotAlertState *alert_state = alert_state_of_row(alert_states, rows);

        qbot_seen_jobs_parse(alert_state->seen_jobs, qbot_rows_text(rows, 1));
        alert_state->newest_submit = qbot_rows_int(rows, 2);
        alert_state->burst_clock = qbot_rows_int(rows, 3);
        alert_state->digest_at = qbot_rows_int(rows, 4);
    }
}

static void
save_recipient(QbotTransaction *transaction, const QbotAlertState *alert_state)
{
    if (alert_state->state == QBOT_ROW_DROPPED)
        qbot_sql_run(transaction, "DELETE FROM recipient WHERE user = ?", "s", alert_state->user);
    if (alert_state->state != QBOT_ROW_CHANGED)
        return;

    g_autofree char *seen_jobs = qbot_seen_jobs_format(alert_state->seen_jobs);

    qbot_sql_run(transaction,
                 "REPLACE INTO recipient (user, sightings, newest_submit, burst_clock, digest_at)"
                 " VALUES (?, ?, ?, ?, ?)",
                 "ssiii", alert_state->user, seen_jobs, alert_state->newest_submit, alert_state->burst_clock,
                 alert_state->digest_at);
}

static void
read_records(QbotRows *rows, GHashTable *alert_states)
{
    while (qbot_rows_next(rows)) {
        *qbot_alert_state_add_record(alert_state_of_row(alert_states, rows)) = (QbotRecord){
            .id = (guint32)qbot_rows_int(rows, 1),
            .key = g_strdup(qbot_rows_text(rows, 2)),
            .verdict = (int)qbot_rows_int(rows, 3),
            .job = (guint32)qbot_rows_int(rows, 4),
            .job_name = g_strdup(qbot_rows_text(rows, 5)),
            .tasks = qbot_rows_int(rows, 6),
            .told_at = qbot_rows_int(rows, 7),
            .reminders = (int)qbot_rows_int(rows, 8),
            .first_letter = qbot_rows_int(rows, 9),
            .last_letter = qbot_rows_int(rows, 10),
            .ended_at = qbot_rows_int(rows, 11),
            .resolution = (int)qbot_rows_int(rows, 12),
        };
    }
}

static void
save_record(QbotTransaction *transaction, const char *user, const QbotRecord *record)
{
    if (record->state == QBOT_ROW_DROPPED)
        qbot_sql_run(transaction, "DELETE FROM problem WHERE user = ? AND id = ?", "si", user,
                     (gint64)record->id);
    if (record->state != QBOT_ROW_CHANGED)
        return;
    qbot_sql_run(transaction,
                 "REPLACE INTO problem (user, id, key, verdict, job, job_name, tasks, told_at, reminders,"
                 " first_letter, last_letter, ended_at, fate) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 "sisiisiiiiiii", user, (gint64)record->id, record->key, (gint64)record->verdict,
                 (gint64)record->job, record->job_name, record->tasks, record->told_at,
                 (gint64)record->reminders, record->first_letter, record->last_letter, record->ended_at,
                 (gint64)record->resolution);
}

static void
load_notices(QbotTransaction *transaction, GHashTable *alert_states)
{
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction,
                       "SELECT user, reservation, news, starts, ends, old_starts, old_ends, mark, letter,"
                       " is_first FROM notice",
                       "");

    while (qbot_rows_next(rows)) {
        QbotNotice *notice =
            qbot_alert_state_add_notice(alert_state_of_row(alert_states, rows), qbot_rows_text(rows, 1));

        notice->state = QBOT_ROW_SAME;
        notice->kind = (int)qbot_rows_int(rows, 2);
        notice->start = qbot_rows_int(rows, 3);
        notice->end = qbot_rows_int(rows, 4);
        notice->old_start = qbot_rows_int(rows, 5);
        notice->old_end = qbot_rows_int(rows, 6);
        notice->mark = qbot_rows_int(rows, 7);
        notice->letter = qbot_rows_int(rows, 8);
        notice->is_first = qbot_rows_int(rows, 9) != 0;
    }
}

static void
save_notice(QbotTransaction *transaction, const char *user, const QbotNotice *notice)
{
    if (notice->state == QBOT_ROW_DROPPED)
        qbot_sql_run(transaction, "DELETE FROM notice WHERE user = ? AND reservation = ?", "ss", user,
                     notice->reservation);
    if (notice->state != QBOT_ROW_CHANGED)
        return;
    qbot_sql_run(transaction,
                 "REPLACE INTO notice (user, reservation, news, starts, ends, old_starts, old_ends, mark,"
                 " letter, is_first) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 "ssiiiiiiii", user, notice->reservation, (gint64)notice->kind, notice->start, notice->end,
                 notice->old_start, notice->old_end, notice->mark, notice->letter, (gint64)notice->is_first);
}

static void
load_drafts(QbotTransaction *transaction, GHashTable *alert_states)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT user, letter, kind, fingerprint, worded_at, held_until, covers_from FROM draft",
        "");

    while (qbot_rows_next(rows)) {
        *qbot_alert_state_add_draft(alert_state_of_row(alert_states, rows)) = (QbotDraft){
            .letter = qbot_rows_int(rows, 1),
            .kind = (QbotLetterKind)qbot_rows_int(rows, 2),
            .fingerprint = qbot_rows_int(rows, 3),
            .worded_at = qbot_rows_int(rows, 4),
            .held_until = qbot_rows_int(rows, 5),
            .covers_from = qbot_rows_int(rows, 6),
        };
    }
}

static void
save_draft(QbotTransaction *transaction, const char *user, const QbotDraft *draft)
{
    if (draft->state == QBOT_ROW_DROPPED)
        qbot_sql_run(transaction, "DELETE FROM draft WHERE letter = ?", "i", draft->letter);
    if (draft->state != QBOT_ROW_CHANGED)
        return;
    qbot_sql_run(transaction,
                 "REPLACE INTO draft (letter, user, kind, fingerprint, worded_at, held_until, covers_from)"
                 " VALUES (?, ?, ?, ?, ?, ?, ?)",
                 "isiiiii", draft->letter, user, (gint64)draft->kind, draft->fingerprint, draft->worded_at,
                 draft->held_until, draft->covers_from);
}

GHashTable *
qbot_alert_states_load_problems_of(QbotTransaction *transaction, const char *user)
{
    GHashTable *alert_states = qbot_alert_states_new();
    g_autoptr(QbotRows) recipients = qbot_sql_query(transaction, RECIPIENTS " WHERE user = ?", "s", user);
    g_autoptr(QbotRows) records =
        qbot_sql_query(transaction, RECORDS " WHERE user = ? ORDER BY id", "s", user);

    read_recipients(recipients, alert_states);
    read_records(records, alert_states);
    return alert_states;
}

GHashTable *
qbot_alert_states_load(QbotTransaction *transaction)
{
    GHashTable *alert_states = qbot_alert_states_new();
    g_autoptr(QbotRows) recipients = qbot_sql_query(transaction, RECIPIENTS, "");
    g_autoptr(QbotRows) records = qbot_sql_query(transaction, RECORDS " ORDER BY user, id", "");

    read_recipients(recipients, alert_states);
    read_records(records, alert_states);
    load_notices(transaction, alert_states);
    load_drafts(transaction, alert_states);
    return alert_states;
}

void
qbot_alert_states_reopen_draft(QbotTransaction *transaction, GHashTable *alert_states, gint64 letter,
                               QbotLetterKind kind)
{
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction, "SELECT user, created FROM letter WHERE id = ?", "i", letter);

    if (qbot_rows_next(rows))
        *qbot_alert_state_add_draft(alert_state_of_row(alert_states, rows)) = (QbotDraft){
            .state = QBOT_ROW_CHANGED, .letter = letter, .kind = kind, .covers_from = qbot_rows_int(rows, 1)};
}

void
qbot_drafts_hold(QbotTransaction *transaction, const QbotConfig *config, const char *user, gint64 now)
{
    /* The next poll ends the hold. If polls fail until it runs out, these letters are not sent anyway. */
    gint64 until = now + MAX(config->watch.interval, QBOT_LONGEST_BACKOFF) + 5 * QBOT_MINUTE;
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT letter FROM draft WHERE user = ifnull(?, user) AND held_until < ?", "si", user,
        until);

    while (qbot_rows_next(rows))
        qbot_outbox_postpone(transaction, qbot_rows_int(rows, 0), until);
    qbot_sql_run(transaction,
                 "UPDATE draft SET held_until = ?2 WHERE user = ifnull(?1, user) AND held_until < ?2", "si",
                 user, until);
}

static void
save_alert_state(G_GNUC_UNUSED gpointer user, gpointer value, gpointer transaction)
{
    const QbotAlertState *alert_state = value;

    save_recipient(transaction, alert_state);
    QBOT_EACH (const QbotRecord, record, alert_state->records)
        save_record(transaction, alert_state->user, record);
    QBOT_EACH (const QbotNotice, notice, alert_state->notices)
        save_notice(transaction, alert_state->user, notice);
    QBOT_EACH (const QbotDraft, draft, alert_state->drafts)
        save_draft(transaction, alert_state->user, draft);
}

void
qbot_alert_states_save(QbotTransaction *transaction, GHashTable *alert_states)
{
    g_hash_table_foreach(alert_states, save_alert_state, transaction);
}
