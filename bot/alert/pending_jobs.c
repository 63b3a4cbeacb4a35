/* Compares each pending job with what the last poll saw, to find how long it has waited and whether its owner
 * was told. This runs for every job in the queue, so it allocates nothing and makes no query for a single
 * job. */
#include "bot/alert/recipient.h"

#include "bot/alert/job_clocks.h"
#include "bot/alert/mutes.h"

/* A job that is requeued this soon after it started has done no real work, so its wait has not ended. */
#define LAUNCH_TIME (10 * QBOT_MINUTE)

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
    if (problem->in_maintenance && problem->verdict != QBOT_VERDICT_NEVER)
        return QBOT_STATUS_MAINTENANCE;
    return problem->verdict;
}

/* Returns: (nullable): NULL for a job that the last poll did not see waiting. */
static const QbotJobHistory *
last_history(const QbotRecipient *recipient, const QbotJob *job)
{
    return qbot_recipient_is_new_job(recipient, job)
               ? NULL
               : qbot_seen_jobs_find(recipient->alert_state->seen_jobs, job->id);
}

gboolean
qbot_recipient_is_new_job(const QbotRecipient *recipient, const QbotJob *job)
{
    return job->submit_time > recipient->alert_state->newest_submit && !qbot_job_was_requeued(job);
}

static void
decide_if_due(const QbotRecipient *recipient, QbotTrackedJob *entry, PartitionRules *rules)
{
    const char *partitions = entry->job->partition;

    if (g_strcmp0(rules->partitions, partitions) != 0)
        *rules = (PartitionRules){partitions, qbot_recipient_threshold(recipient, entry->problem, partitions),
                                  qbot_recipient_paused_until(recipient, partitions)};

    gint64 since = qbot_job_history_clock(&entry->history);

    if (entry->history.status != QBOT_VERDICT_NEVER)
        since = MAX(since, recipient->reopened_at);
    entry->paused_until = rules->paused_until;
    entry->due = recipient->now - since >= rules->threshold && entry->mute == NULL &&
                 entry->paused_until == 0 && entry->history.outdated_since == 0;
}

static void
observe_problem(QbotRecipient *recipient, const QbotProblem *problem, QbotTrackedJob *entries)
{
    guint32 status = status_of(problem);
    gboolean may_alert = status != QBOT_VERDICT_SCHEDULED && status != QBOT_STATUS_MAINTENANCE;
    QbotTrackedProblem tracked = {.problem = problem, .entries = entries};
    const QbotMute *problem_mute = qbot_mute_of_problem(recipient->person, problem, recipient->now);
    PartitionRules rules = {0};

    for (guint i = 0; i < problem->jobs->len; i++) {
        const QbotJob *job = problem->jobs->pdata[i];
        QbotTrackedJob *entry = &entries[i];

        *entry = (QbotTrackedJob){.job = job, .problem = problem};
        entry->history = qbot_job_history_update(last_history(recipient, job), job, status, recipient->now);
        qbot_recipient_find_record(recipient, entry);
        entry->mute = qbot_mute_of_job(recipient->person, job, problem_mute,
                                       entry->record != NULL ? entry->record->job : 0, recipient->now);
        if (may_alert)
            decide_if_due(recipient, entry, &rules);
        tracked.due |= entry->due;
    }
    if (may_alert)
        g_array_append_val(recipient->problems, tracked);
}

/* Slurm counts a job as running while its nodes boot and while it is launched, and requeues it if either
 * fails. Until that is past, the job keeps its clocks. */
static void
observe_running_job(QbotRecipient *recipient, const QbotJob *job)
{
    gboolean starting = job->is_configuring || recipient->now - job->start_time < LAUNCH_TIME;
    /* Any other job has most likely started for good, and its alert should say so. */
    gboolean may_fail = job->is_configuring || qbot_job_was_requeued(job);
    const QbotJobHistory *last = starting ? last_history(recipient, job) : NULL;
    QbotSeenJobs seen = {job->id, job->id, {.status = QBOT_STATUS_RUNNING}};

    if (last != NULL || (starting && may_fail)) {
        QbotRecord *record = last != NULL && may_fail
                                 ? qbot_alert_state_find_record(recipient->alert_state, (guint32)last->record)
                                 : NULL;

        seen.history = qbot_job_history_update(last, job, QBOT_STATUS_STARTING, recipient->now);
        seen.history.record = record != NULL ? record->id : 0;
        if (record != NULL)
            record->has_jobs = TRUE;
        recipient->newest_submit = MAX(recipient->newest_submit, job->submit_time);
    }
    g_array_append_val(recipient->running, seen);
}

void
qbot_recipient_observe_running(QbotRecipient *recipient)
{
    const QbotUser *user = g_hash_table_lookup(recipient->users, recipient->person->user);

    g_array_set_size(recipient->running, 0);
    recipient->newest_submit = 0;
    if (user == NULL)
        return;
    for (const QbotJob *job = user->first_job; job != NULL; job = job->next_of_user) {
        if (job->state == QBOT_JOB_RUNNING)
            observe_running_job(recipient, job);
    }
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
    g_autoptr(GArray) seen_jobs = g_array_sized_new(FALSE, FALSE, sizeof(QbotSeenJobs),
                                                    recipient->entries->len + recipient->running->len);
    gint64 newest_submit = recipient->newest_submit;

    for (guint i = 0; i < recipient->entries->len; i++) {
        const QbotTrackedJob *entry = &g_array_index(recipient->entries, QbotTrackedJob, i);
        QbotSeenJobs seen = {entry->job->id, entry->job->id, entry->history};

        seen.history.record = entry->record != NULL ? entry->record->id : 0;
        g_array_append_val(seen_jobs, seen);
        newest_submit = MAX(newest_submit, entry->job->submit_time);
    }
    g_array_append_vals(seen_jobs, recipient->running->data, recipient->running->len);
    qbot_seen_jobs_pack(seen_jobs);
    if (newest_submit == alert_state->newest_submit &&
        qbot_seen_jobs_equal(seen_jobs, alert_state->seen_jobs))
        return;
    g_array_unref(alert_state->seen_jobs);
    alert_state->seen_jobs = g_steal_pointer(&seen_jobs);
    alert_state->newest_submit = newest_submit;
    alert_state->state = QBOT_ROW_CHANGED;
}
