/* The life of a problem's record. It is tied to jobs, not to a cause: it lasts while any of the jobs that it
 * covers stands as it did. So a problem whose jobs have all been replaced is a new one. */
#include "bot/alert/recipient.h"

#include "bot/base/text.h"

#define NAME_LENGTH 40

/* A job that joins a problem waits for the reminder. Where none will come, it is news once this has passed.
 */
#define FRESH_FOR QBOT_DAY

static gboolean
takes_new_jobs(const QbotRecipient *recipient, const QbotRecord *record)
{
    return record->told_at == 0 || recipient->now - record->told_at < FRESH_FOR ||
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
open_record(QbotRecipient *recipient, QbotTopic *topic, const QbotJob *job)
{
    QbotRecord *record = qbot_alert_state_add_record(recipient->alert_state);

    record->key = g_strdup(topic->problem->key);
    record->verdict = (int)topic->problem->verdict;
    record->has_jobs = TRUE;
    name_after(record, job, topic->problem->tasks);
    topic->record = record;
}

/* Where jobs of two records have come together, one that was told prevails, and then the later. */
static gboolean
prevails(const QbotRecord *record, const QbotRecord *other)
{
    return other == NULL || record->told_at > other->told_at ||
           (record->told_at == other->told_at && record->id > other->id);
}

static void
choose_record(const QbotRecipient *recipient, QbotTopic *topic)
{
    QbotRecord *held_back = NULL;

    for (guint i = 0; i < topic->problem->jobs->len; i++) {
        QbotRecord *record = topic->entries[i].record;

        if (record == NULL || topic->entries[i].muted)
            continue;
        if (record->told_at == 0)
            held_back = record;
        if (prevails(record, topic->record))
            topic->record = record;
    }
    if (held_back != NULL && !takes_new_jobs(recipient, topic->record))
        topic->record = held_back;
}

static void
adopt_due_jobs(QbotRecipient *recipient, QbotTopic *topic)
{
    for (guint i = 0; i < topic->problem->jobs->len; i++) {
        QbotEntry *entry = &topic->entries[i];

        if (!entry->due || entry->record != NULL)
            continue;
        if (topic->record == NULL || !takes_new_jobs(recipient, topic->record))
            open_record(recipient, topic, entry->job);
        entry->record = topic->record;
    }
}

static QbotFate
fate_of(const QbotRecipient *recipient, const QbotRecord *record)
{
    const QbotJob *job = qbot_snapshot_job(recipient->round->survey->snapshot, record->job);

    if (record->left_jobs_stuck)
        return QBOT_FATE_CHANGED;
    if (job == NULL || job->state == QBOT_JOB_ENDED ||
        job->submit_time > recipient->alert_state->newest_submit)
        return QBOT_FATE_LEFT;
    return job->state == QBOT_JOB_RUNNING ? QBOT_FATE_STARTED : QBOT_FATE_FREED;
}

static void
end_record(const QbotRecipient *recipient, QbotRecord *record)
{
    record->ended_at = recipient->now;
    record->fate = (int)fate_of(recipient, record);
    record->just_ended = TRUE;
    record->state = QBOT_ROW_CHANGED;
}

/* A time in the future means that the clock has been set back; left there, it would silence the reader. */
static void
rewind_record(QbotRecord *record, gint64 now)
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
        rewind_record(record, recipient->now);
        if (record->ended_at == 0 && !record->has_jobs)
            end_record(recipient, record);
    }
    for (guint i = 0; i < recipient->topics->len; i++) {
        QbotTopic *topic = &g_array_index(recipient->topics, QbotTopic, i);

        choose_record(recipient, topic);
        adopt_due_jobs(recipient, topic);
    }
}

static gboolean
is_audible(const QbotEntry *entry, gboolean even_if_paused)
{
    return !entry->muted && (even_if_paused || entry->paused_until == 0);
}

/* The survey puts the root of a dead chain first. Among jobs that wait, one that has waited long is better.
 */
static const QbotJob *
choose_first_job(const QbotTopic *topic, gboolean even_if_paused)
{
    gboolean must_be_due = topic->due && topic->problem->verdict != QBOT_VERDICT_NEVER;

    for (guint i = 0; i < topic->problem->jobs->len; i++) {
        const QbotEntry *entry = &topic->entries[i];

        if (must_be_due ? entry->due : is_audible(entry, even_if_paused))
            return entry->job;
    }
    return NULL;
}

gboolean
qbot_recipient_speak_of(QbotRecipient *recipient, QbotTopic *topic, gboolean even_if_paused,
                        QbotContents *contents)
{
    const QbotJob *first = choose_first_job(topic, even_if_paused);

    if (first == NULL)
        return FALSE;
    if (topic->record == NULL)
        open_record(recipient, topic, first);

    QbotRecord *record = topic->record;
    QbotItem item = {
        .problem = *topic->problem,
        .waited = MAX(recipient->now - first->waiting_since, 0),
        .told_before = record->reminders > 0,
        .last_reminder =
            record->reminders > 0 && qbot_recipient_next_reminder(recipient, record) == QBOT_UNLIMITED,
    };

    item.problem.jobs = g_ptr_array_sized_new(topic->problem->jobs->len);
    item.problem.tasks = 0;
    g_ptr_array_add(item.problem.jobs, (gpointer)first);
    for (guint i = 0; i < topic->problem->jobs->len; i++) {
        QbotEntry *entry = &topic->entries[i];

        if (!is_audible(entry, even_if_paused))
            continue;
        if (entry->job != first)
            g_ptr_array_add(item.problem.jobs, (gpointer)entry->job);
        if (entry->record == NULL)
            entry->record = record;
        item.problem.tasks += entry->job->tasks;
    }
    /* Of two topics that share a record, the first names it. */
    if (!record->just_named)
        name_after(record, first, item.problem.tasks);
    record->just_named = TRUE;
    g_array_append_val(contents->items, item);
    return TRUE;
}

void
qbot_record_add_ending(const QbotRecord *record, QbotContents *contents)
{
    QbotEnding ending = {record->job, record->job_name, record->tasks, (QbotFate)record->fate,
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
    if (alert_state->sightings->len == 0 && alert_state->digest_at == 0 &&
        alert_state->burst_clock <= recipient->now &&
        (alert_state->state == QBOT_ROW_CHANGED || alert_state->burst_clock != 0))
        alert_state->state = QBOT_ROW_DROPPED;
}
