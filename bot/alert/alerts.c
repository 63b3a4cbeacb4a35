/* Alerts and reminders: all that one poll has for one person goes in one letter. */
#include "bot/alert/recipient.h"

/* After a burst, alerts are earned back at one for each of these. */
#define ALERT_GAP QBOT_HOUR

static gboolean
is_in_letter(const QbotRecord *record, gint64 letter)
{
    return record != NULL && (record->first_letter == letter || record->last_letter == letter);
}

static gint64
paused_until(const QbotTopic *topic)
{
    gint64 until = 0;

    for (guint i = 0; i < topic->problem->jobs->len; i++) {
        const QbotEntry *entry = &topic->entries[i];

        if (entry->muted)
            continue;
        if (entry->paused_until == 0)
            return 0;
        until = MAX(until, entry->paused_until);
    }
    return until;
}

/* Adds what the letter should say now. Returns when the pauses that cover any of it end, or 0. */
static gint64
gather(QbotRecipient *recipient, gint64 letter, QbotContents *contents)
{
    gint64 held_until = 0;

    for (guint i = 0; i < recipient->topics->len; i++) {
        QbotTopic *topic = &g_array_index(recipient->topics, QbotTopic, i);

        if (is_in_letter(topic->record, letter) &&
            qbot_recipient_speak_of(recipient, topic, TRUE, contents)) {
            topic->record->gathered_for = letter;
            held_until = MAX(held_until, paused_until(topic));
        }
    }
    return held_until;
}

/* What is struck from an alert before anyone has read it was never told: it is news when the mute ends. */
static void
untell_what_was_struck(QbotRecipient *recipient, gint64 letter)
{
    QBOT_EACH (QbotRecord, record, recipient->alert_state->records) {
        if (record->first_letter != letter || record->gathered_for == letter)
            continue;
        if (!qbot_recipient_awaits(recipient, letter))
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

    untell_what_was_struck(recipient, draft->letter);
    qbot_recipient_revise(recipient, draft, &contents, MAX(held_until, recipient->quiet_until));
}

/* A token bucket kept as one time: the burst clock runs ahead of the present by one gap for each alert. */
static gboolean
spend_an_alert(QbotRecipient *recipient)
{
    QbotAlertState *alert_state = recipient->alert_state;
    gint64 most_ahead = MAX(recipient->round->config->watch.burst, 1) * ALERT_GAP;
    gint64 next = MAX(alert_state->burst_clock, recipient->now) + ALERT_GAP;
    gint64 clock = MIN(next, recipient->now + most_ahead);

    /* One that is refused moves the clock only where it is too far ahead to be true. */
    if (clock == next || clock < alert_state->burst_clock) {
        alert_state->burst_clock = clock;
        alert_state->state = QBOT_ROW_CHANGED;
    }
    return clock == next;
}

static gboolean
is_news(const QbotTopic *topic)
{
    return topic->due && topic->record->told_at == 0;
}

static gboolean
needs_reminder(const QbotRecipient *recipient, const QbotTopic *topic)
{
    QbotRecord *record = topic->record;

    if (!topic->due || record->told_at == 0 ||
        recipient->now < qbot_recipient_next_reminder(recipient, record))
        return FALSE;
    if (!qbot_recipient_awaits(recipient, record->last_letter))
        return TRUE;
    /* The reader has yet to get the last one, so the wait starts again. */
    record->told_at = recipient->now;
    record->state = QBOT_ROW_CHANGED;
    return FALSE;
}

static gboolean
has_news(const QbotRecipient *recipient)
{
    for (guint i = 0; i < recipient->topics->len; i++) {
        if (is_news(&g_array_index(recipient->topics, QbotTopic, i)))
            return TRUE;
    }
    return FALSE;
}

static void
count_as_told(QbotRecord *record, gint64 now)
{
    /* Two topics may share a record. */
    if (record->just_told)
        return;
    record->reminders = record->told_at != 0 ? record->reminders + 1 : 0;
    record->told_at = now;
    record->just_told = TRUE;
    record->state = QBOT_ROW_CHANGED;
}

static void
tell(QbotRecipient *recipient, const GPtrArray *topics, gboolean with_news)
{
    g_auto(QbotContents) contents = qbot_contents_new();
    const QbotTopic *worst = topics->pdata[0];

    QBOT_EACH (QbotTopic, topic, topics) {
        count_as_told(topic->record, recipient->now);
        qbot_recipient_speak_of(recipient, topic, FALSE, &contents);
    }
    if (with_news)
        qbot_recipient_post(recipient, QBOT_LETTER_ALERT, &contents, 0);
    else
        qbot_recipient_post(recipient, QBOT_LETTER_REMINDER, &contents, worst->record->first_letter);
    QBOT_EACH (QbotTopic, topic, topics) {
        qbot_mailbag_await_id(recipient->bag, &topic->record->last_letter);
        if (topic->record->reminders == 0)
            qbot_mailbag_await_id(recipient->bag, &topic->record->first_letter);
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

    gboolean with_news = has_news(recipient) && spend_an_alert(recipient);
    g_autoptr(GPtrArray) topics = g_ptr_array_new();

    for (guint i = 0; i < recipient->topics->len; i++) {
        QbotTopic *topic = &g_array_index(recipient->topics, QbotTopic, i);

        if ((with_news && is_news(topic)) || needs_reminder(recipient, topic))
            g_ptr_array_add(topics, topic);
    }
    if (topics->len > 0)
        tell(recipient, topics, with_news);
}

static void
edit(QbotRecipient *recipient, gint64 letter)
{
    g_auto(QbotContents) contents = qbot_contents_new();

    gather(recipient, letter, &contents);
    QBOT_EACH (const QbotRecord, record, recipient->alert_state->records) {
        if (record->first_letter == letter && record->ended_at != 0)
            qbot_record_add_ending(record, &contents);
    }
    qbot_mailbag_add(recipient->bag, recipient->person, QBOT_LETTER_EDIT, &contents, letter);
}

void
qbot_recipient_edit(QbotRecipient *recipient)
{
    if (recipient->person->address[QBOT_CHANNEL_SLACK] == NULL)
        return;

    g_autoptr(GHashTable) letters = g_hash_table_new(g_int64_hash, g_int64_equal);

    QBOT_EACH (QbotRecord, record, recipient->alert_state->records) {
        if (record->just_ended && record->first_letter != 0 &&
            g_hash_table_add(letters, &record->first_letter) &&
            qbot_outbox_was_sent(recipient->transaction, record->first_letter))
            edit(recipient, record->first_letter);
    }
}
