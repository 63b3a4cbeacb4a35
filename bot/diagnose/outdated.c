#include "bot/diagnose/outdated.h"

#include "bot/diagnose/fix/harm.h"
#include "bot/diagnose/queue/queue.h"
#include "bot/diagnose/rules/reservations.h"

/* On a busy cluster some job ends every minute, so a time that has only just passed is no reason to look
 * again. */
#define GRACE (5 * QBOT_MINUTE)

static gboolean
has_come(gint64 time, const QbotSnapshot *snapshot, gint64 now)
{
    return time > snapshot->now && time <= now;
}

/* Whether the poll may offer a time limit that ends before the reservation, and its margin has been used up.
 * The owner is left a minute to run the command. */
static gboolean
gap_has_shrunk(const QbotSurvey *survey, const QbotJob *job, const QbotReservation *reservation, gint64 now)
{
    gint64 fitting = qbot_time_within(reservation->start - MAX(survey->snapshot->now, job->begin_time));
    gboolean may_be_offered = qbot_job_status(survey->queue, job)->verdict >= QBOT_VERDICT_BLOCKED ||
                              (double)fitting >= QBOT_LEAST_KEPT_FOR_SOONER * (double)job->time_limit;

    return fitting > 0 && fitting < job->time_limit && may_be_offered &&
           now + QBOT_MINUTE + fitting > reservation->start;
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
             has_come(reservation->start - job->time_min, snapshot, now) ||
             gap_has_shrunk(survey, job, reservation, now)))
            return TRUE;
    }
    return has_come(job->start_time, snapshot, now - GRACE) ||
           (partition != NULL && has_come(partition->load.next_end, snapshot, now - GRACE));
}

static gboolean
rests_on_what_is_unchanged(QbotCause cause, QbotUnchanged unchanged)
{
    switch (cause) {
    case QBOT_CAUSE_PARTITION_TIME_LIMIT:
    case QBOT_CAUSE_PARTITION_MAX_NODES:
    case QBOT_CAUSE_PARTITION_MIN_NODES:
    case QBOT_CAUSE_PARTITION_MEMORY_LIMIT:
    case QBOT_CAUSE_PARTITION_DOWN:
        return unchanged.partitions;
    case QBOT_CAUSE_PARTITION_TOO_SMALL:
    case QBOT_CAUSE_NAMED_NODE_UNFIT:
    case QBOT_CAUSE_NO_NODE_FITS:
    case QBOT_CAUSE_TOO_FEW_NODES:
    case QBOT_CAUSE_NODES_OUT_OF_SERVICE:
        return unchanged.partitions && unchanged.nodes;
    case QBOT_CAUSE_MAINTENANCE:
        return unchanged.partitions && unchanged.reservations;
    case QBOT_CAUSE_NODES_RESERVED:
    case QBOT_CAUSE_RESERVATION_GAP:
        return unchanged.partitions && unchanged.reservations && unchanged.nodes;
    default:
        return FALSE;
    }
}

/* A cause may have ended unseen, as when a limit is lifted or a budget renewed. */
static gboolean
still_holds(const QbotJob *job, QbotCause cause, QbotUnchanged unchanged)
{
    if (cause == QBOT_CAUSE_HELD_BY_STAFF || cause == QBOT_CAUSE_HELD_BY_OWNER ||
        cause == QBOT_CAUSE_DEPENDENCY_FAILED)
        return TRUE;
    /* With a list of partitions or QOS, the findings are only those of the best. */
    if (job->partitions->len != 1 || job->qos->len > 1)
        return FALSE;
    /* The caller has just seen the same reason, though "Resources" is also that of a job that only waits. */
    return rests_on_what_is_unchanged(cause, unchanged) ||
           (qbot_cause_has_reason(cause, job->reason) && !g_str_equal(job->reason, "Resources"));
}

static gboolean
is_surely_still_stuck(const QbotQueue *queue, const QbotJob *job, QbotUnchanged unchanged)
{
    QbotFindings findings;
    QbotRuleContext c = {
        .job = job, .bound = QBOT_OPTIMISTIC, .action = QBOT_ACTION_QUEUED, .findings = &findings};

    qbot_queue_judge(queue, &c);
    for (guint i = 0; i < findings.count; i++) {
        if (findings.items[i].verdict == qbot_job_status(queue, job)->own_verdict &&
            still_holds(job, findings.items[i].key.cause, unchanged))
            return TRUE;
    }
    return FALSE;
}

gboolean
qbot_needs_fresh_diagnosis(const QbotSurvey *survey, const QbotJob *job, QbotUnchanged unchanged, gint64 now)
{
    if (job->state != QBOT_JOB_PENDING)
        return FALSE;
    /* People change or cancel a job that is called stuck, so a doubt is not left to the next poll. */
    if (qbot_job_status(survey->queue, job)->own_verdict >= QBOT_VERDICT_BLOCKED &&
        !is_surely_still_stuck(survey->queue, job, unchanged))
        return TRUE;
    return time_has_changed_it(survey, job, now);
}
