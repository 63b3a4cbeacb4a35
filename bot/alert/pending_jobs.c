/* Compares each pending job with what the last poll saw, to find how long it has waited and whether its owner
 * was told. This runs for every job in the queue, so it allocates nothing and makes no query for a single
 * job. */
#include "bot/alert/recipient.h"

#include <string.h>

/* Seconds by which the controller's clock may be ahead of the daemon's. */
#define CLOCK_SKEW 5

/* The threshold and pause that apply to a list of partitions. They are kept from one job to the next, since
 * most jobs of a problem have the same list. */
typedef struct {
    const char *partitions;
    gint64 threshold;
    gint64 paused_until;
} PartitionRules;

static guint32
status_of(const QbotProblem *problem)
{
    gboolean would_start =
        problem->verdict == QBOT_VERDICT_WAITING || problem->verdict == QBOT_VERDICT_BLOCKED;

    return problem->in_maintenance && would_start ? QBOT_STATUS_MAINTENANCE : problem->verdict;
}

/* A waiting job is often held up by one thing and then another, which needs no new alert. A new reason why it
 * can never start does. During maintenance a record is kept, so that the job is not told again afterwards. */
static gboolean
record_still_applies(const QbotRecord *record, const QbotTrackedJob *entry)
{
    if (entry->status == QBOT_STATUS_MAINTENANCE)
        return record->verdict != QBOT_VERDICT_NEVER;
    if (record->verdict != (int)entry->status)
        return FALSE;
    return record->verdict != QBOT_VERDICT_NEVER || strcmp(record->key, entry->problem->key) == 0;
}

static void
restore_last_poll(const QbotRecipient *recipient, QbotTrackedJob *entry)
{
    const QbotAlertState *alert_state = recipient->alert_state;
    const QbotSeenJobs *seen = qbot_seen_jobs_find(alert_state->seen_jobs, entry->job->id);

    /* A controller that has lost its saved state gives old ids to new jobs, which the submit time reveals. */
    if (seen == NULL || entry->job->submit_time > alert_state->newest_submit)
        return;
    entry->changed_at =
        seen->status == entry->status ? MIN(seen->changed_at, recipient->now) : recipient->now;

    QbotRecord *record = qbot_alert_state_find_record(alert_state, seen->record);

    if (record == NULL)
        return;
    if (record_still_applies(record, entry)) {
        entry->record = record;
        record->has_jobs = TRUE;
    } else if ((int)entry->problem->verdict >= MIN(record->verdict, QBOT_VERDICT_BLOCKED)) {
        record->left_jobs_stuck = TRUE;
    }
}

/* Returns the time from which the job's wait counts towards its threshold. */
static gint64
start_clock(const QbotRecipient *recipient, QbotTrackedJob *entry)
{
    gint64 since = entry->job->waiting_since;

    /* The job seems to come from the future, because a clock was set back or the controller's is ahead. Its
     * wait is counted from the first poll that saw it. */
    if (since > recipient->now) {
        entry->changed_at = entry->changed_at != 0 ? entry->changed_at : recipient->now;
        return entry->changed_at;
    }
    if (entry->changed_at <= since)
        entry->changed_at = 0;
    since = MAX(since, entry->changed_at);
    return entry->status == QBOT_VERDICT_NEVER ? since : MAX(since, recipient->reopened_at);
}

/* A mute applies to the job that had this id when the mute was made, and not to a later job that reuses the
 * id. A requeued job is still the same job, although Slurm gives it a new submit time. */
static gboolean
mutes_id(const QbotRecipient *recipient, guint32 id, const QbotJob *job)
{
    gint64 made = qbot_person_muted_at(recipient->person, id, recipient->now);

    return made != 0 && (job->submit_time <= made + CLOCK_SKEW || job->restarts > 0);
}

/* An alert offers `qbot mute` with the one job that it names, so that mute covers the other jobs of its
 * record. */
static gboolean
is_muted(const QbotRecipient *recipient, const QbotTrackedJob *entry)
{
    const QbotJob *job = entry->job;

    if (recipient->person->mutes == NULL)
        return FALSE;
    return qbot_person_mutes(recipient->person, 0, recipient->now) || mutes_id(recipient, job->family, job) ||
           mutes_id(recipient, job->id, job) ||
           (entry->record != NULL && mutes_id(recipient, entry->record->job, job));
}

static void
decide_if_due(const QbotRecipient *recipient, QbotTrackedJob *entry, PartitionRules *rules)
{
    const char *partitions = entry->job->partition;

    if (g_strcmp0(rules->partitions, partitions) != 0)
        *rules = (PartitionRules){partitions, qbot_recipient_threshold(recipient, entry->problem, partitions),
                                  qbot_recipient_paused_until(recipient, partitions)};

    gint64 waited = recipient->now - start_clock(recipient, entry);

    entry->paused_until = rules->paused_until;
    entry->due = waited >= rules->threshold && !entry->muted && entry->paused_until == 0;
}

static void
observe_problem(QbotRecipient *recipient, const QbotProblem *problem, QbotTrackedJob *entries)
{
    guint32 status = status_of(problem);
    gboolean may_alert = status != QBOT_VERDICT_SCHEDULED && status != QBOT_STATUS_MAINTENANCE;
    QbotTrackedProblem tracked = {.problem = problem, .entries = entries};
    PartitionRules rules = {0};

    for (guint i = 0; i < problem->jobs->len; i++) {
        QbotTrackedJob *entry = &entries[i];

        *entry = (QbotTrackedJob){.job = problem->jobs->pdata[i], .problem = problem, .status = status};
        restore_last_poll(recipient, entry);
        entry->muted = is_muted(recipient, entry);
        if (may_alert)
            decide_if_due(recipient, entry, &rules);
        else
            entry->changed_at = 0;
        tracked.due |= entry->due;
    }
    if (may_alert)
        g_array_append_val(recipient->problems, tracked);
}

void
qbot_recipient_observe(QbotRecipient *recipient, QbotProblem *const *problems, guint count)
{
    guint jobs = 0;

    for (guint i = 0; i < count; i++)
        jobs += problems[i]->jobs->len;
    g_array_set_size(recipient->entries, jobs);
    g_array_set_size(recipient->problems, 0);
    for (guint i = 0, first = 0; i < count; first += problems[i++]->jobs->len)
        observe_problem(recipient, problems[i], &g_array_index(recipient->entries, QbotTrackedJob, first));
}

void
qbot_recipient_remember(QbotRecipient *recipient)
{
    QbotAlertState *alert_state = recipient->alert_state;
    g_autoptr(GArray) seen_jobs =
        g_array_sized_new(FALSE, FALSE, sizeof(QbotSeenJobs), recipient->entries->len);
    gint64 newest_submit = 0;

    for (guint i = 0; i < recipient->entries->len; i++) {
        const QbotTrackedJob *entry = &g_array_index(recipient->entries, QbotTrackedJob, i);
        QbotSeenJobs seen = {entry->job->id, entry->job->id, entry->status,
                             entry->record != NULL ? entry->record->id : 0, entry->changed_at};

        g_array_append_val(seen_jobs, seen);
        newest_submit = MAX(newest_submit, entry->job->submit_time);
    }
    qbot_seen_jobs_pack(seen_jobs);
    if (newest_submit == alert_state->newest_submit &&
        qbot_seen_jobs_equal(seen_jobs, alert_state->seen_jobs))
        return;
    g_array_unref(alert_state->seen_jobs);
    alert_state->seen_jobs = g_steal_pointer(&seen_jobs);
    alert_state->newest_submit = newest_submit;
    alert_state->state = QBOT_ROW_CHANGED;
}
