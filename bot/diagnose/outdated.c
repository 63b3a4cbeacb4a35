#include "bot/diagnose/outdated.h"

#include "bot/diagnose/queue/queue.h"

/* On a busy cluster some job ends every minute, so a time that has only just passed is no reason to look
 * again. */
#define GRACE (5 * QBOT_MINUTE)

static gboolean
has_come(gint64 time, const QbotSnapshot *snapshot, gint64 now)
{
    return time > snapshot->now && time <= now;
}

/* A job loses a reservation's nodes as soon as it could no longer end before the reservation begins. */
static gboolean
time_has_changed_it(const QbotSurvey *survey, const QbotJob *job, gint64 now)
{
    const QbotSnapshot *snapshot = survey->snapshot;
    const QbotPartition *partition = qbot_job_status(survey->queue, job)->partition;

    QBOT_EACH (const QbotReservation, reservation, snapshot->reservations) {
        if (!reservation->floating &&
            (has_come(reservation->start, snapshot, now) || has_come(reservation->end, snapshot, now) ||
             has_come(reservation->start - job->time_limit, snapshot, now) ||
             has_come(reservation->start - job->time_min, snapshot, now)))
            return TRUE;
    }
    return has_come(job->start_time, snapshot, now - GRACE) ||
           (partition != NULL && has_come(partition->load.next_end, snapshot, now - GRACE));
}

static gboolean
waits_on_another_owner(const QbotSnapshot *snapshot, const QbotJob *job)
{
    for (guint i = 0; i < job->dependency.count; i++) {
        const QbotTerm *term = &job->dependency.terms[i];
        const QbotFamily *family = qbot_snapshot_family(snapshot, term->job);
        const QbotJob *parent = family != NULL ? family->first : qbot_snapshot_job(snapshot, term->job);

        if (parent != NULL && parent->uid != job->uid)
            return TRUE;
    }
    return FALSE;
}

/* These causes lie in the job, its partition and the kinds of node there, all of which the caller compares
 * with the poll's. Any other may have ended unseen, as when a limit is lifted or a node comes back. */
static gboolean
end_would_show(QbotCause cause)
{
    switch (cause) {
    case QBOT_CAUSE_PARTITION_TIME_LIMIT:
    case QBOT_CAUSE_PARTITION_MAX_NODES:
    case QBOT_CAUSE_PARTITION_MIN_NODES:
    case QBOT_CAUSE_PARTITION_MEMORY_LIMIT:
    case QBOT_CAUSE_PARTITION_TOO_SMALL:
    case QBOT_CAUSE_PARTITION_DOWN:
    case QBOT_CAUSE_NO_NODE_FITS:
    case QBOT_CAUSE_TOO_FEW_NODES:
    case QBOT_CAUSE_HELD_BY_STAFF:
    case QBOT_CAUSE_HELD_BY_OWNER:
        return TRUE;
    default:
        return FALSE;
    }
}

/* With a list of partitions or QOS, the cause is only that of the best. A fix may name the jobs behind this
 * one. */
static gboolean
is_surely_still_stuck(const QbotJobStatus *status, const QbotJob *job, gboolean owner_is_unchanged)
{
    return status->root == job && status->behind == NULL && end_would_show(status->key.cause) &&
           job->partitions->len == 1 && job->qos->len <= 1 &&
           (status->first_dependent == NULL || owner_is_unchanged);
}

gboolean
qbot_needs_fresh_diagnosis(const QbotSurvey *survey, const QbotJob *job, gboolean owner_is_unchanged,
                           gint64 now)
{
    if (job->state != QBOT_JOB_PENDING)
        return FALSE;

    const QbotJobStatus *status = qbot_job_status(survey->queue, job);

    /* People change or cancel a job that is called stuck, so a doubt is not left to the next poll. */
    if (status->verdict >= QBOT_VERDICT_BLOCKED && !is_surely_still_stuck(status, job, owner_is_unchanged))
        return TRUE;
    /* Slurm takes a while to show on a job that the one before it has ended. */
    if (job->dependency.count > 0 && (!owner_is_unchanged || waits_on_another_owner(survey->snapshot, job)))
        return TRUE;
    return time_has_changed_it(survey, job, now);
}
