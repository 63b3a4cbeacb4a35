/* Sets each pending job beside what the last poll saw of it: when its clock started, and what was said of it.
 * This runs for every job in the queue, so it neither allocates nor queries for one. */
#include "bot/alert/recipient.h"

#include <string.h>

/* Seconds by which the controller's clock may be ahead of the daemon's. */
#define CLOCK_SKEW 5

/* What follows from a job's partitions. Neighbours mostly share them. */
typedef struct {
    const char *partitions;
    gint64 threshold;
    gint64 paused_until;
} Terms;

static guint32
standing_of(const QbotProblem *problem)
{
    gboolean would_start =
        problem->verdict == QBOT_VERDICT_WAITING || problem->verdict == QBOT_VERDICT_BLOCKED;

    return problem->in_maintenance && would_start ? QBOT_STANDING_MAINTENANCE : problem->verdict;
}

/* A job that waits is often stopped by one thing and then another, which is no news. A new reason why it can
 * never start is. Maintenance only suspends what was said. */
static gboolean
still_describes(const QbotRecord *record, const QbotEntry *entry)
{
    if (entry->standing == QBOT_STANDING_MAINTENANCE)
        return record->verdict != QBOT_VERDICT_NEVER;
    if (record->verdict != (int)entry->standing)
        return FALSE;
    return record->verdict != QBOT_VERDICT_NEVER || strcmp(record->key, entry->problem->key) == 0;
}

static void
recall(const QbotRecipient *recipient, QbotEntry *entry)
{
    const QbotAlertState *alert_state = recipient->alert_state;
    const QbotSighting *sighting = qbot_sightings_find(alert_state->sightings, entry->job->id);

    /* A controller that has lost its state gives the same ids to new jobs. */
    if (sighting == NULL || entry->job->submit_time > alert_state->newest_submit)
        return;
    entry->changed_at =
        sighting->standing == entry->standing ? MIN(sighting->changed_at, recipient->now) : recipient->now;

    QbotRecord *record = qbot_alert_state_find_record(alert_state, sighting->record);

    if (record == NULL)
        return;
    if (still_describes(record, entry)) {
        entry->record = record;
        record->has_jobs = TRUE;
    } else if ((int)entry->problem->verdict >= MIN(record->verdict, QBOT_VERDICT_BLOCKED)) {
        record->left_jobs_stuck = TRUE;
    }
}

static gint64
start_clock(const QbotRecipient *recipient, QbotEntry *entry)
{
    gint64 since = entry->job->waiting_since;

    /* A clock has been set back, or the controller's is ahead: count from first sight. */
    if (since > recipient->now) {
        entry->changed_at = entry->changed_at != 0 ? entry->changed_at : recipient->now;
        return entry->changed_at;
    }
    if (entry->changed_at <= since)
        entry->changed_at = 0;
    since = MAX(since, entry->changed_at);
    return entry->standing == QBOT_VERDICT_NEVER ? since : MAX(since, recipient->reopened_at);
}

/* A mute is of the job that had the id when it was made. A requeue also renews a job's submit time. */
static gboolean
mutes_id(const QbotRecipient *recipient, guint32 id, const QbotJob *job)
{
    gint64 made = qbot_person_muted_at(recipient->person, id, recipient->now);

    return made != 0 && (job->submit_time <= made + CLOCK_SKEW || job->restarts > 0);
}

/* A message offers to silence a whole problem by the one job that it names. */
static gboolean
is_muted(const QbotRecipient *recipient, const QbotEntry *entry)
{
    const QbotJob *job = entry->job;

    if (recipient->person->mutes == NULL)
        return FALSE;
    return qbot_person_mutes(recipient->person, 0, recipient->now) || mutes_id(recipient, job->family, job) ||
           mutes_id(recipient, job->id, job) ||
           (entry->record != NULL && mutes_id(recipient, entry->record->job, job));
}

static void
judge(const QbotRecipient *recipient, QbotEntry *entry, Terms *terms)
{
    const char *partitions = entry->job->partition;

    if (g_strcmp0(terms->partitions, partitions) != 0)
        *terms = (Terms){partitions, qbot_recipient_threshold(recipient, entry->problem, partitions),
                         qbot_recipient_paused_until(recipient, partitions)};

    gint64 waited = recipient->now - start_clock(recipient, entry);

    entry->paused_until = terms->paused_until;
    entry->due = waited >= terms->threshold && !entry->muted && entry->paused_until == 0;
}

static void
observe_problem(QbotRecipient *recipient, const QbotProblem *problem, QbotEntry *entries)
{
    guint32 standing = standing_of(problem);
    gboolean is_topic = standing != QBOT_VERDICT_SCHEDULED && standing != QBOT_STANDING_MAINTENANCE;
    QbotTopic topic = {.problem = problem, .entries = entries};
    Terms terms = {0};

    for (guint i = 0; i < problem->jobs->len; i++) {
        QbotEntry *entry = &entries[i];

        *entry = (QbotEntry){.job = problem->jobs->pdata[i], .problem = problem, .standing = standing};
        recall(recipient, entry);
        entry->muted = is_muted(recipient, entry);
        if (is_topic)
            judge(recipient, entry, &terms);
        else
            entry->changed_at = 0;
        topic.due |= entry->due;
    }
    if (is_topic)
        g_array_append_val(recipient->topics, topic);
}

void
qbot_recipient_observe(QbotRecipient *recipient, QbotProblem *const *problems, guint count)
{
    guint jobs = 0;

    for (guint i = 0; i < count; i++)
        jobs += problems[i]->jobs->len;
    g_array_set_size(recipient->entries, jobs);
    g_array_set_size(recipient->topics, 0);
    for (guint i = 0, first = 0; i < count; first += problems[i++]->jobs->len)
        observe_problem(recipient, problems[i], &g_array_index(recipient->entries, QbotEntry, first));
}

void
qbot_recipient_remember(QbotRecipient *recipient)
{
    QbotAlertState *alert_state = recipient->alert_state;
    g_autoptr(GArray) sightings =
        g_array_sized_new(FALSE, FALSE, sizeof(QbotSighting), recipient->entries->len);
    gint64 newest_submit = 0;

    for (guint i = 0; i < recipient->entries->len; i++) {
        const QbotEntry *entry = &g_array_index(recipient->entries, QbotEntry, i);
        QbotSighting sighting = {entry->job->id, entry->job->id, entry->standing,
                                 entry->record != NULL ? entry->record->id : 0, entry->changed_at};

        g_array_append_val(sightings, sighting);
        newest_submit = MAX(newest_submit, entry->job->submit_time);
    }
    qbot_sightings_pack(sightings);
    if (newest_submit == alert_state->newest_submit &&
        qbot_sightings_equal(sightings, alert_state->sightings))
        return;
    g_array_unref(alert_state->sightings);
    alert_state->sightings = g_steal_pointer(&sightings);
    alert_state->newest_submit = newest_submit;
    alert_state->state = QBOT_ROW_CHANGED;
}
