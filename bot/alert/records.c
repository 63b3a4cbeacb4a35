/* A record remembers what a person was told of one problem. It is tied to jobs and not to a cause: it lasts
 * while any of its jobs keeps the same status. A problem whose jobs have all been replaced is therefore a new
 * one. */
#include "bot/alert/recipient.h"

#include "bot/base/text.h"

#define NAME_LENGTH 40

/* A job that joins a problem which was already told is left for the next reminder. If no reminder will come,
 * the job brings a new alert once the last message is this old. */
#define JOINABLE_FOR QBOT_DAY

static gboolean
takes_new_jobs(const QbotRecipient *recipient, const QbotRecord *record)
{
    return record->told_at == 0 || recipient->now - record->told_at < JOINABLE_FOR ||
           qbot_recipient_next_reminder(recipient, record) != QBOT_UNLIMITED;
}

static void
name_after(QbotRecord *record, const QbotJob *job, guint64 tasks)
{
    if (record->job == job->family && record->tasks == (gint64)tasks)
        return;
    g_free(record->job_name);
    record->job_name = qbot_text_line(job->name, NAME_LENGTH);
    record->job = job->family;
    record->tasks = (gint64)tasks;
    record->state = QBOT_ROW_CHANGED;
}

static void
open_record(QbotRecipient *recipient, QbotTrackedProblem *tracked, const QbotJob *job)
{
    QbotRecord *record = qbot_alert_state_add_record(recipient->alert_state);

    record->key = g_strdup(tracked->problem->key);
    record->verdict = (int)tracked->problem->verdict;
    record->has_jobs = TRUE;
    name_after(record, job, tracked->problem->tasks);
    tracked->record = record;
}

/* When jobs of two records end up in one problem, the record that was told last is kept, or else the newer
 * one. */
static gboolean
is_preferred(const QbotRecord *record, const QbotRecord *other)
{
    return other == NULL || record->told_at > other->told_at ||
           (record->told_at == other->told_at && record->id > other->id);
}

static void
choose_record(const QbotRecipient *recipient, QbotTrackedProblem *tracked)
{
    QbotRecord *held_back = NULL;

    for (guint i = 0; i < tracked->problem->jobs->len; i++) {
        QbotRecord *record = tracked->entries[i].record;

        if (record == NULL || tracked->entries[i].mute != NULL ||
            tracked->entries[i].history.outdated_since != 0)
            continue;
        if (record->told_at == 0)
            held_back = record;
        if (is_preferred(record, tracked->record))
            tracked->record = record;
    }
    if (held_back != NULL && !takes_new_jobs(recipient, tracked->record))
        tracked->record = held_back;
}

static void
give_due_jobs_a_record(QbotRecipient *recipient, QbotTrackedProblem *tracked)
{
    for (guint i = 0; i < tracked->problem->jobs->len; i++) {
        QbotTrackedJob *entry = &tracked->entries[i];

        if (!entry->due || entry->record != NULL)
            continue;
        if (tracked->record == NULL || !takes_new_jobs(recipient, tracked->record))
            open_record(recipient, tracked, entry->job);
        entry->record = tracked->record;
    }
}

static QbotResolution
resolution_of(const QbotRecipient *recipient, const QbotRecord *record)
{
    const QbotJob *job = qbot_snapshot_job(recipient->poll->survey->snapshot, record->job);

    if (record->left_jobs_stuck)
        return QBOT_RESOLUTION_CHANGED;
    if (job == NULL || job->state == QBOT_JOB_ENDED || qbot_recipient_is_new_job(recipient, job))
        return QBOT_RESOLUTION_LEFT;
    return job->state == QBOT_JOB_RUNNING ? QBOT_RESOLUTION_STARTED : QBOT_RESOLUTION_FREED;
}

static void
end_record(const QbotRecipient *recipient, QbotRecord *record)
{
    record->ended_at = recipient->now;
    record->resolution = (int)resolution_of(recipient, record);
    record->just_ended = TRUE;
    record->state = QBOT_ROW_CHANGED;
}

/* A stored time in the future means that the clock was set back. Left as it is, it would delay every
 * reminder. */
static void
clamp_times(QbotRecord *record, gint64 now)
{
    if (record->told_at <= now && record->ended_at <= now)
        return;
    record->told_at = MIN(record->told_at, now);
    record->ended_at = MIN(record->ended_at, now);
    record->state = QBOT_ROW_CHANGED;
}

void
qbot_recipient_track(QbotRecipient *recipient)
{
    QBOT_EACH (QbotRecord, record, recipient->alert_state->records) {
        clamp_times(record, recipient->now);
        if (record->ended_at == 0 && !record->has_jobs)
            end_record(recipient, record);
    }
    for (guint i = 0; i < recipient->problems->len; i++) {
        QbotTrackedProblem *tracked = &g_array_index(recipient->problems, QbotTrackedProblem, i);

        choose_record(recipient, tracked);
        give_due_jobs_a_record(recipient, tracked);
    }
}

static gboolean
is_included(const QbotTrackedJob *entry, gboolean even_if_paused)
{
    return entry->mute == NULL && (even_if_paused || entry->paused_until == 0);
}

/* Chooses the job that the message explains. In a chain of jobs that can never start, the survey has put the
 * job at fault first. Otherwise a job that is past its threshold makes the better example. */
static const QbotTrackedJob *
choose_first_job(const QbotTrackedProblem *tracked, gboolean even_if_paused)
{
    gboolean must_be_due = tracked->due && tracked->problem->verdict != QBOT_VERDICT_NEVER;
    const QbotTrackedJob *changing = NULL;

    for (guint i = 0; i < tracked->problem->jobs->len; i++) {
        const QbotTrackedJob *entry = &tracked->entries[i];

        if (must_be_due ? !entry->due : !is_included(entry, even_if_paused))
            continue;
        if (entry->history.outdated_since == 0)
            return entry;
        changing = changing != NULL ? changing : entry;
    }
    return changing;
}

gboolean
qbot_recipient_add_problem(QbotRecipient *recipient, QbotTrackedProblem *tracked, gboolean even_if_paused,
                           QbotContents *contents)
{
    const QbotTrackedJob *example = choose_first_job(tracked, even_if_paused);

    if (example == NULL)
        return FALSE;

    const QbotJob *first = example->job;

    if (tracked->record == NULL && example->record == NULL)
        open_record(recipient, tracked, first);

    /* A job that has only just changed still has the record of its last problem, which no other job may join.
     */
    QbotRecord *record = tracked->record != NULL ? tracked->record : example->record;
    QbotItem item = {
        .problem = *tracked->problem,
        .waited = example->history.queued_at != 0 ? recipient->now - example->history.queued_at : 0,
        .told_before = record->reminders > 0,
        .last_reminder =
            record->reminders > 0 && qbot_recipient_next_reminder(recipient, record) == QBOT_UNLIMITED,
    };

    item.problem.jobs = g_ptr_array_sized_new(tracked->problem->jobs->len);
    item.problem.tasks = 0;
    g_ptr_array_add(item.problem.jobs, (gpointer)first);
    for (guint i = 0; i < tracked->problem->jobs->len; i++) {
        QbotTrackedJob *entry = &tracked->entries[i];

        if (!is_included(entry, even_if_paused))
            continue;
        if (entry->job != first)
            g_ptr_array_add(item.problem.jobs, (gpointer)entry->job);
        if (entry->record == NULL)
            entry->record = tracked->record;
        item.problem.tasks += entry->job->tasks;
    }
    /* If two problems share a record, it is named after the first. */
    if (!record->just_named)
        name_after(record, first, item.problem.tasks);
    record->just_named = TRUE;
    g_array_append_val(contents->items, item);
    return TRUE;
}

void
qbot_record_add_ending(const QbotRecord *record, QbotContents *contents)
{
    QbotEnding ending = {record->job, record->job_name, record->tasks, (QbotResolution)record->resolution,
                         record->ended_at};

    g_array_append_val(contents->endings, ending);
}

void
qbot_recipient_prune(QbotRecipient *recipient)
{
    QbotAlertState *alert_state = recipient->alert_state;
    g_autoptr(GHashTable) open_letters = g_hash_table_new(g_int64_hash, g_int64_equal);
    gint64 digest_from = qbot_recipient_digest_covers_from(recipient);

    QBOT_EACH (QbotRecord, record, alert_state->records) {
        if (record->ended_at == 0 && record->first_letter != 0)
            g_hash_table_add(open_letters, &record->first_letter);
    }
    QBOT_EACH (QbotRecord, record, alert_state->records) {
        if (record->ended_at != 0 && record->ended_at <= digest_from &&
            !g_hash_table_contains(open_letters, &record->first_letter))
            record->state = QBOT_ROW_DROPPED;
    }
    if (alert_state->seen_jobs->len == 0 && alert_state->digest_at == 0 &&
        alert_state->burst_clock <= recipient->now &&
        (alert_state->state == QBOT_ROW_CHANGED || alert_state->burst_clock != 0))
        alert_state->state = QBOT_ROW_DROPPED;
}
