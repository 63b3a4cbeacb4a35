/* Alerts and reminders. Everything that one poll finds for one person goes into one letter. */
#include "bot/alert/destinations.h"
#include "bot/alert/recipient.h"

/* A person who has used up `burst` gets one more alert each time that this much has passed. */
#define ALERT_GAP QBOT_HOUR

static gboolean
is_in_letter(const QbotRecord *record, gint64 letter)
{
    return record != NULL && (record->first_letter == letter || record->last_letter == letter);
}

static gint64
paused_until(const QbotTrackedProblem *tracked)
{
    gint64 until = 0;

    for (guint i = 0; i < tracked->problem->jobs->len; i++) {
        const QbotTrackedJob *entry = &tracked->entries[i];

        if (entry->mute != NULL)
            continue;
        if (entry->paused_until == 0)
            return 0;
        until = MAX(until, entry->paused_until);
    }
    return until;
}

/* Adds the problems that the letter should describe now. Returns the time at which the last pause that covers
 * one of them ends, or 0 if none is paused. */
static gint64
gather(QbotRecipient *recipient, gint64 letter, QbotContents *contents)
{
    gint64 held_until = 0;

    for (guint i = 0; i < recipient->problems->len; i++) {
        QbotTrackedProblem *tracked = &g_array_index(recipient->problems, QbotTrackedProblem, i);

        if (is_in_letter(tracked->record, letter) &&
            qbot_recipient_add_problem(recipient, tracked, TRUE, contents)) {
            tracked->record->gathered_for = letter;
            held_until = MAX(held_until, paused_until(tracked));
        }
    }
    return held_until;
}

/* A problem that is removed from an alert before it is sent, for example by a mute, was never read. It is
 * marked as untold so that it brings an alert when the mute ends. */
static void
mark_removed_as_untold(QbotRecipient *recipient, gint64 letter)
{
    QBOT_EACH (QbotRecord, record, recipient->alert_state->records) {
        if (record->first_letter != letter || record->gathered_for == letter)
            continue;
        if (!qbot_recipient_is_unsent(recipient, letter))
            return;
        record->told_at = record->first_letter = record->last_letter = 0;
        record->state = QBOT_ROW_CHANGED;
    }
}

static void
revise(QbotRecipient *recipient, QbotDraft *draft)
{
    g_auto(QbotContents) contents = qbot_contents_new();
    gint64 held_until = recipient->person->alerts ? gather(recipient, draft->letter, &contents) : 0;

    mark_removed_as_untold(recipient, draft->letter);
    qbot_recipient_revise(recipient, draft, &contents, MAX(held_until, recipient->quiet_until));
}

/* Returns whether the person may have another alert now. This is a token bucket kept in one number: each
 * alert moves burst_clock one ALERT_GAP further into the future, and it may be at most `burst` gaps ahead. An
 * alert that only follows up an earlier one does not get the last token, so that jobs which keep changing
 * cannot silence a new problem. */
static gboolean
take_burst_token(QbotRecipient *recipient, gboolean is_repeat)
{
    QbotAlertState *alert_state = recipient->alert_state;
    gint64 burst = MAX(recipient->poll->config->watch.burst, 1);
    gint64 latest = recipient->now + burst * ALERT_GAP;
    gint64 next = MAX(alert_state->burst_clock, recipient->now) + ALERT_GAP;
    gboolean granted = next <= (is_repeat && burst > 1 ? latest - ALERT_GAP : latest);

    /* A refused alert leaves the clock alone, unless the system time was set back and left it too far ahead.
     */
    if (granted || latest < alert_state->burst_clock) {
        alert_state->burst_clock = MIN(next, latest);
        alert_state->state = QBOT_ROW_CHANGED;
    }
    return granted;
}

static gboolean
is_news(const QbotTrackedProblem *tracked)
{
    return tracked->due && tracked->record->told_at == 0;
}

static gboolean
needs_reminder(const QbotRecipient *recipient, const QbotTrackedProblem *tracked)
{
    QbotRecord *record = tracked->record;

    if (!tracked->due || record->told_at == 0 ||
        recipient->now < qbot_recipient_next_reminder(recipient, record))
        return FALSE;
    if (!qbot_recipient_is_unsent(recipient, record->last_letter))
        return TRUE;
    /* The last message about this problem is still in the outbox, so the wait for a reminder starts again. */
    record->told_at = recipient->now;
    record->state = QBOT_ROW_CHANGED;
    return FALSE;
}

static gboolean
has_news(const QbotRecipient *recipient)
{
    for (guint i = 0; i < recipient->problems->len; i++) {
        if (is_news(&g_array_index(recipient->problems, QbotTrackedProblem, i)))
            return TRUE;
    }
    return FALSE;
}

static gboolean
has_only_repeats(const QbotRecipient *recipient)
{
    for (guint i = 0; i < recipient->entries->len; i++) {
        const QbotTrackedJob *entry = &g_array_index(recipient->entries, QbotTrackedJob, i);

        if (entry->due && entry->record->told_at == 0 && !qbot_tracked_job_is_repeat(entry))
            return FALSE;
    }
    return TRUE;
}

static void
count_as_told(const QbotTrackedProblem *tracked, gint64 now)
{
    QbotRecord *record = tracked->record;

    /* The record may have been opened while the job was only waiting. */
    record->verdict = MAX(record->verdict, (int)tracked->problem->verdict);
    /* Two problems may share a record, which must count this letter only once. */
    if (record->just_told)
        return;
    record->reminders = record->told_at != 0 ? record->reminders + 1 : 0;
    record->told_at = now;
    record->just_told = TRUE;
    record->state = QBOT_ROW_CHANGED;
}

static void
tell(QbotRecipient *recipient, const GPtrArray *problems, gboolean with_news)
{
    g_auto(QbotContents) contents = qbot_contents_new();
    const QbotTrackedProblem *worst = problems->pdata[0];

    QBOT_EACH (QbotTrackedProblem, tracked, problems) {
        count_as_told(tracked, recipient->now);
        qbot_recipient_add_problem(recipient, tracked, FALSE, &contents);
    }
    if (with_news)
        qbot_recipient_post(recipient, QBOT_LETTER_ALERT, &contents, 0);
    else
        qbot_recipient_post(recipient, QBOT_LETTER_REMINDER, &contents, worst->record->first_letter);
    QBOT_EACH (QbotTrackedProblem, tracked, problems) {
        qbot_letter_batch_store_id(recipient->batch, &tracked->record->last_letter);
        if (tracked->record->reminders == 0)
            qbot_letter_batch_store_id(recipient->batch, &tracked->record->first_letter);
    }
}

void
qbot_recipient_alert(QbotRecipient *recipient)
{
    QBOT_EACH (QbotDraft, draft, recipient->alert_state->drafts) {
        if (draft->state != QBOT_ROW_DROPPED &&
            (draft->kind == QBOT_LETTER_ALERT || draft->kind == QBOT_LETTER_REMINDER))
            revise(recipient, draft);
    }
    if (!recipient->person->alerts || recipient->quiet_until != 0)
        return;

    gboolean with_news = has_news(recipient) && take_burst_token(recipient, has_only_repeats(recipient));
    g_autoptr(GPtrArray) problems = g_ptr_array_new();

    for (guint i = 0; i < recipient->problems->len; i++) {
        QbotTrackedProblem *tracked = &g_array_index(recipient->problems, QbotTrackedProblem, i);

        if ((with_news && is_news(tracked)) || needs_reminder(recipient, tracked))
            g_ptr_array_add(problems, tracked);
    }
    if (problems->len > 0)
        tell(recipient, problems, with_news);
}

/* Rewrites an alert that was already sent, so that it shows which of its problems are over. */
static void
edit(QbotRecipient *recipient, gint64 letter)
{
    g_auto(QbotContents) contents = qbot_contents_new();

    gather(recipient, letter, &contents);
    QBOT_EACH (const QbotRecord, record, recipient->alert_state->records) {
        if (record->first_letter == letter && record->ended_at != 0)
            qbot_record_add_ending(record, &contents);
    }
    qbot_letter_batch_add(recipient->batch, recipient->person, QBOT_LETTER_EDIT, &contents, letter);
}

void
qbot_recipient_edit(QbotRecipient *recipient)
{
    if (!qbot_person_can_get(recipient->person, QBOT_LETTER_EDIT))
        return;

    g_autoptr(GHashTable) letters = g_hash_table_new(g_int64_hash, g_int64_equal);

    QBOT_EACH (QbotRecord, record, recipient->alert_state->records) {
        if (record->just_ended && record->first_letter != 0 &&
            g_hash_table_add(letters, &record->first_letter) &&
            qbot_outbox_was_sent(recipient->transaction, record->first_letter))
            edit(recipient, record->first_letter);
    }
}
