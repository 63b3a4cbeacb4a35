/* Decides whether a job keeps the record that it had at the last poll. A job that loses its record brings a
 * new alert, so this is what stops a job that flips between causes or verdicts from bringing one at each
 * flip. */
#include "bot/alert/recipient.h"

#include <string.h>

/* A job's first change after an alert is believed at once. Its second must last this long, and each later one
 * twice as long as the one before, up to 16 hours. */
#define SECOND_CHANGE_LASTS QBOT_HOUR
#define MOST_CHANGES_COUNTED 5

static gboolean
describes(const QbotRecord *record, const QbotTrackedJob *entry)
{
    switch (entry->history.status) {
    case QBOT_VERDICT_SCHEDULED:
        return FALSE;
    case QBOT_VERDICT_NEVER:
        return record->verdict == QBOT_VERDICT_NEVER && strcmp(record->key, entry->problem->key) == 0;
    case QBOT_VERDICT_BLOCKED:
        /* Someone who was told that a job only waits its turn should hear that it is blocked. */
        return record->verdict == QBOT_VERDICT_BLOCKED ||
               (record->verdict == QBOT_VERDICT_WAITING && record->told_at == 0);
    default:
        /* A job that can start is often held up by one thing and then another, which needs no new alert. */
        return record->verdict != QBOT_VERDICT_NEVER;
    }
}

static gboolean
is_worse(const QbotRecord *record, const QbotTrackedJob *entry)
{
    return entry->history.status <= QBOT_VERDICT_NEVER && entry->history.status > record->verdict;
}

/* Returns how long the job must differ from its record before it loses it. */
static gint64
time_to_confirm(const QbotRecipient *recipient, const QbotRecord *record, const QbotTrackedJob *entry)
{
    gint64 changes = entry->history.changes;

    if (record->told_at == 0)
        return 0;
    if (is_worse(record, entry))
        return qbot_recipient_threshold(recipient, entry->problem, entry->job->partition);
    return changes > 0 ? SECOND_CHANGE_LASTS << (changes - 1) : 0;
}

static void
leave_record(QbotRecord *record, QbotTrackedJob *entry)
{
    QbotJobHistory *history = &entry->history;

    if ((int)entry->problem->verdict >= MIN(record->verdict, QBOT_VERDICT_BLOCKED))
        record->left_jobs_stuck = TRUE;
    if (record->told_at == 0)
        return;
    history->was_told = TRUE;
    if (!is_worse(record, entry))
        history->changes = MIN(history->changes + 1, MOST_CHANGES_COUNTED);
}

void
qbot_recipient_find_record(const QbotRecipient *recipient, QbotTrackedJob *entry)
{
    QbotJobHistory *history = &entry->history;
    QbotRecord *record = qbot_alert_state_find_record(recipient->alert_state, (guint32)history->record);
    gint64 since =
        history->outdated_since != 0 ? MIN(history->outdated_since, recipient->now) : recipient->now;

    history->outdated_since = 0;
    if (record == NULL)
        return;
    if (!describes(record, entry)) {
        if (recipient->now - since >= time_to_confirm(recipient, record, entry)) {
            leave_record(record, entry);
            return;
        }
        history->outdated_since = since;
    }
    entry->record = record;
    record->has_jobs = TRUE;
}

gboolean
qbot_tracked_job_is_repeat(const QbotTrackedJob *entry)
{
    return entry->history.was_told &&
           (entry->history.status != QBOT_VERDICT_NEVER || entry->history.changes > 0);
}
