#include "bot/alert/stuck_log.h"

#include "bot/store/stuck_jobs.h"

#include <string.h>

typedef struct {
    gint64 row;
    guint32 job;
    guint32 key, request; /* hashes */
    guint8 needs_mending, has_reason;
} Entry;

struct QbotStuckLog {
    GArray *entries; /* by job */
};

typedef struct {
    QbotTransaction *transaction;
    const QbotSurvey *survey;
    GArray *kept;
} Update;

static void
add_entry(const QbotStuckJob *job, gpointer entries)
{
    Entry entry = {job->id,
                   job->job,
                   g_str_hash(job->key),
                   job->request,
                   (guint8)job->needs_mending,
                   job->reason != NULL};

    g_array_append_val(entries, entry);
}

QbotStuckLog *
qbot_stuck_log_load(QbotTransaction *transaction)
{
    QbotStuckLog *log = g_new(QbotStuckLog, 1);

    log->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    qbot_stuck_jobs_each(transaction, QBOT_UNLIMITED, add_entry, log->entries);
    return log;
}

void
qbot_stuck_log_free(QbotStuckLog *log)
{
    if (log != NULL)
        g_array_unref(log->entries);
    g_free(log);
}

/* Only what Slurm shows the same before and after a job starts. That holds for one partition, but a list of
 * them becomes the one that the job runs in. */
static guint32
hash_request(const QbotJob *job, gboolean with_partition)
{
    guint32 hash = with_partition ? g_str_hash(job->partition) : 0;

    hash = hash * 31 + (guint32)job->time_limit;
    hash = hash * 31 + (job->account != NULL ? g_str_hash(job->account) : 0);
    hash = hash * 31 + (job->qos_name != NULL ? g_str_hash(job->qos_name) : 0);
    hash = hash * 31 + (job->extras->named != NULL ? g_str_hash(job->extras->named->text) : 0);
    hash = hash * 31 + (guint32)job->size.cpus_per_task;
    return hash * 31 + (guint32)job->total_gpus;
}

/* The problem's key tells the limits of one QOS apart only by a number, and staff know them by Slurm's names.
 */
static const char *
limit_reason(const QbotSurvey *survey, const QbotJob *job)
{
    QbotCause cause = qbot_job_status(survey->queue, job)->key.cause;
    gboolean is_limit = (cause >= QBOT_CAUSE_LIMIT_TIME && cause <= QBOT_CAUSE_BUDGET_TOO_SMALL) ||
                        cause == QBOT_CAUSE_BUDGET_SPENT;

    return is_limit && !g_str_equal(job->reason, "None") && qbot_cause_has_reason(cause, job->reason)
               ? job->reason
               : NULL;
}

static void
begin(const Update *update, const QbotJob *job, const QbotProblem *problem)
{
    QbotStuckJob stuck = {
        .job = job->id,
        .family = job->family,
        .tasks = job->is_component && job->task > 0 ? 0 : job->tasks,
        .user = problem->user,
        .key = problem->key,
        .reason = limit_reason(update->survey, job),
        .request = hash_request(job, strchr(job->partition, ',') == NULL),
        .needs_mending = problem->verdict == QBOT_VERDICT_NEVER || g_str_has_prefix(problem->cause, "held-"),
        .since = update->survey->snapshot->now,
    };

    stuck.id = qbot_stuck_jobs_add(update->transaction, &stuck);
    add_entry(&stuck, update->kept);
}

static void
keep(const Update *update, Entry entry, const QbotJob *job)
{
    const char *reason = entry.has_reason ? NULL : limit_reason(update->survey, job);

    if (reason != NULL)
        qbot_stuck_jobs_set_reason(update->transaction, entry.row, reason);
    entry.has_reason |= reason != NULL;
    g_array_append_val(update->kept, entry);
}

/* job is NULL if Slurm no longer lists it. */
static void
end(const Update *update, const Entry *entry, const QbotJob *job, gboolean is_stuck)
{
    QbotStuckOutcome outcome = QBOT_STUCK_CLEARED;

    if (job == NULL || (job->state == QBOT_JOB_ENDED && job->run == NULL))
        outcome = QBOT_STUCK_CANCELLED;
    else if (is_stuck)
        outcome = QBOT_STUCK_OTHERWISE;
    else if (entry->needs_mending ||
             (entry->request != hash_request(job, TRUE) && entry->request != hash_request(job, FALSE)))
        outcome = QBOT_STUCK_MENDED;
    qbot_stuck_jobs_end(update->transaction, entry->row, outcome, update->survey->snapshot->now);
}

static void
follow(const Update *update, const Entry *entry, const QbotJob *job)
{
    const QbotJobStatus *status = qbot_job_status(update->survey->queue, job);
    gboolean is_stuck = status->verdict >= QBOT_VERDICT_BLOCKED;

    if (entry != NULL && is_stuck && entry->key == g_str_hash(status->problem->key)) {
        keep(update, *entry, job);
        return;
    }
    if (entry != NULL)
        end(update, entry, job, is_stuck);
    if (is_stuck)
        begin(update, job, status->problem);
}

void
qbot_stuck_log_update(QbotStuckLog *log, QbotTransaction *transaction, const QbotSurvey *survey)
{
    g_autoptr(GArray) old = log->entries;
    const Update update = {transaction, survey, g_array_sized_new(FALSE, FALSE, sizeof(Entry), old->len)};
    const Entry *entries = (const Entry *)old->data;
    guint next = 0;

    QBOT_EACH (const QbotJob, job, survey->snapshot->jobs) {
        while (next < old->len && entries[next].job < job->id)
            end(&update, &entries[next++], NULL, FALSE);
        follow(&update, next < old->len && entries[next].job == job->id ? &entries[next++] : NULL, job);
    }
    while (next < old->len)
        end(&update, &entries[next++], NULL, FALSE);
    log->entries = update.kept;
}
