/* Reads and writes dossiers. */
#include "bot/store/dossier.h"
#include "bot/store/sql.h"

/* Every query here has the user in its first column. */
static QbotDossier *
dossier_of_row(GHashTable *dossiers, QbotRows *rows)
{
    return qbot_dossiers_get(dossiers, qbot_rows_text(rows, 0));
}

static void
load_recipients(QbotTransaction *transaction, GHashTable *dossiers)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT user, sightings, newest_submit, burst_clock, digest_at FROM recipient", "");

    while (qbot_rows_next(rows)) {
        QbotDossier *dossier = dossier_of_row(dossiers, rows);

        qbot_sightings_parse(dossier->sightings, qbot_rows_text(rows, 1));
        dossier->newest_submit = qbot_rows_int(rows, 2);
        dossier->burst_clock = qbot_rows_int(rows, 3);
        dossier->digest_at = qbot_rows_int(rows, 4);
    }
}

static void
save_recipient(QbotTransaction *transaction, const QbotDossier *dossier)
{
    if (dossier->state == QBOT_ROW_DROPPED)
        qbot_sql_run(transaction, "DELETE FROM recipient WHERE user = ?", "s", dossier->user);
    if (dossier->state != QBOT_ROW_CHANGED)
        return;

    g_autofree char *sightings = qbot_sightings_format(dossier->sightings);

    qbot_sql_run(transaction,
                 "REPLACE INTO recipient (user, sightings, newest_submit, burst_clock, digest_at)"
                 " VALUES (?, ?, ?, ?, ?)",
                 "ssiii", dossier->user, sightings, dossier->newest_submit, dossier->burst_clock,
                 dossier->digest_at);
}

static void
load_records(QbotTransaction *transaction, GHashTable *dossiers)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT user, id, key, verdict, job, job_name, tasks, told_at, reminders, first_letter,"
        " last_letter, ended_at, fate FROM problem ORDER BY user, id",
        "");

    while (qbot_rows_next(rows)) {
        *qbot_dossier_add_record(dossier_of_row(dossiers, rows)) = (QbotRecord){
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
            .fate = (int)qbot_rows_int(rows, 12),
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
                 (gint64)record->fate);
}

static void
load_notices(QbotTransaction *transaction, GHashTable *dossiers)
{
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction,
                       "SELECT user, reservation, news, starts, ends, old_starts, old_ends, mark, letter,"
                       " is_first FROM notice",
                       "");

    while (qbot_rows_next(rows)) {
        QbotNotice *notice = qbot_dossier_add_notice(dossier_of_row(dossiers, rows), qbot_rows_text(rows, 1));

        notice->state = QBOT_ROW_SAME;
        notice->news = (int)qbot_rows_int(rows, 2);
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
                 "ssiiiiiiii", user, notice->reservation, (gint64)notice->news, notice->start, notice->end,
                 notice->old_start, notice->old_end, notice->mark, notice->letter, (gint64)notice->is_first);
}

static void
load_drafts(QbotTransaction *transaction, GHashTable *dossiers)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT user, letter, kind, fingerprint, worded_at, held_until, covers_from FROM draft",
        "");

    while (qbot_rows_next(rows)) {
        *qbot_dossier_add_draft(dossier_of_row(dossiers, rows)) = (QbotDraft){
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
qbot_dossiers_load(QbotTransaction *transaction)
{
    GHashTable *dossiers = qbot_dossiers_new();

    load_recipients(transaction, dossiers);
    load_records(transaction, dossiers);
    load_notices(transaction, dossiers);
    load_drafts(transaction, dossiers);
    return dossiers;
}

void
qbot_dossiers_reopen_draft(QbotTransaction *transaction, GHashTable *dossiers, gint64 letter,
                           QbotLetterKind kind)
{
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction, "SELECT user, created FROM letter WHERE id = ?", "i", letter);

    if (qbot_rows_next(rows))
        *qbot_dossier_add_draft(dossier_of_row(dossiers, rows)) = (QbotDraft){
            .state = QBOT_ROW_CHANGED, .letter = letter, .kind = kind, .covers_from = qbot_rows_int(rows, 1)};
}

void
qbot_drafts_hold(QbotTransaction *transaction, const QbotConfig *config, const char *user, gint64 now)
{
    /* The poll ends the hold. Should none come by then, the letters wait for one anyway. */
    gint64 until = now + config->watch.interval + 5 * QBOT_MINUTE;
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
save_dossier(G_GNUC_UNUSED gpointer user, gpointer value, gpointer transaction)
{
    const QbotDossier *dossier = value;

    save_recipient(transaction, dossier);
    QBOT_EACH (const QbotRecord, record, dossier->records)
        save_record(transaction, dossier->user, record);
    QBOT_EACH (const QbotNotice, notice, dossier->notices)
        save_notice(transaction, dossier->user, notice);
    QBOT_EACH (const QbotDraft, draft, dossier->drafts)
        save_draft(transaction, dossier->user, draft);
}

void
qbot_dossiers_save(QbotTransaction *transaction, GHashTable *dossiers)
{
    g_hash_table_foreach(dossiers, save_dossier, transaction);
}
