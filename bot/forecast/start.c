#include "bot/forecast/start.h"

#include "bot/forecast/example.h"

/* The queue of today says nothing of one that is further off. */
#define FURTHEST (30 * QBOT_DAY)

/* When the finding lets the job join the queue: 0 for now, and QBOT_UNLIMITED where nobody can tell. */
static gint64
clears_at(const QbotFinding *finding)
{
    QbotCause cause = finding->key.cause;

    if (cause >= QBOT_CAUSE_FIRST_NOTE || finding->verdict == QBOT_VERDICT_WAITING)
        return 0;
    if (cause == QBOT_CAUSE_BEGINS_LATER || cause == QBOT_CAUSE_SCRONTAB)
        return finding->job->begin_time;
    return finding->verdict == QBOT_VERDICT_BLOCKED && finding->until != 0 ? finding->until : QBOT_UNLIMITED;
}

static gint64
joins_queue_at(const QbotStartQuestion *question)
{
    gint64 time = question->job->begin_time;

    /* A job in a reservation has a queue of its own, of which the history says nothing. */
    if (question->job->dependency.count > 0 || question->job->extras->reservation != NULL)
        return QBOT_UNLIMITED;
    for (guint i = 0; i < question->findings->count; i++)
        time = MAX(time, clears_at(&question->findings->items[i]));
    return time;
}

static gboolean
closes_partition(const QbotReservation *reservation, const QbotPartition *partition)
{
    if (!reservation->maintenance || reservation->floating)
        return FALSE;
    if (reservation->all_nodes || partition == NULL || reservation->nodes == NULL)
        return reservation->all_nodes;
    QBOT_EACH (const QbotNode, node, partition->nodes->nodes) {
        if (!qbot_node_set_has(reservation->nodes, node))
            return FALSE;
    }
    return TRUE;
}

/* Slurm starts no job that would still be running when a maintenance begins. */
static gint64
after_maintenance(const QbotStartQuestion *question, gint64 start)
{
    const QbotJob *job = question->job;
    gint64 length = MIN(job->time_min > 0 ? job->time_min : job->time_limit, 365 * QBOT_DAY);

    for (gint64 before = 0; before != start;) {
        before = start;
        QBOT_EACH (const QbotReservation, reservation, question->snapshot->reservations) {
            if (start + length > reservation->start && start < reservation->end &&
                closes_partition(reservation, question->partition))
                start = MIN(reservation->end, question->snapshot->now + 2 * FURTHEST);
        }
    }
    return start;
}

/* Slurm lets every running job reach its limit, so its estimate is a late one. It serves as a second opinion
 * on the latest time, and as a bound on the others. */
static void
allow_for_estimate(QbotWaitForecast *wait, gint64 estimate)
{
    wait->earliest = MIN(wait->earliest, estimate);
    wait->likely = MIN(wait->likely, estimate);
    wait->latest = MAX(llround(sqrt((double)wait->latest * (double)estimate)), wait->likely);
}

QbotStartForecast
qbot_forecast_start(QbotForecastSource *source, const QbotStartQuestion *question)
{
    gint64 now = question->snapshot->now, from = MAX(joins_queue_at(question), now);
    QbotStartForecast start = {.result = QBOT_FORECAST_NONE};
    QbotWaitForecast wait;

    if (source != NULL && from <= now + FURTHEST)
        start.result = source->predict(source, &question->request, now, &wait);
    if (start.result != QBOT_FORECAST_GIVEN)
        return start;
    if (question->has_room)
        wait = (QbotWaitForecast){0, QBOT_MINUTE, QBOT_SHORTEST_WAIT, wait.basis};
    else if (question->slurm_estimate > from)
        allow_for_estimate(&wait, question->slurm_estimate - from);
    start.earliest = after_maintenance(question, from + wait.earliest);
    start.likely = after_maintenance(question, from + wait.likely);
    start.latest = after_maintenance(question, from + wait.latest);
    start.maintenance = start.earliest != from + wait.earliest || start.likely != from + wait.likely ||
                        start.latest != from + wait.latest;
    /* Not every job that a maintenance has held back can start at the moment that it ends. */
    if (start.latest != from + wait.latest)
        start.latest += wait.latest;
    start.basis = wait.basis;
    start.is_planned = question->job->is_planned;
    start.not_before = from > now ? from : 0;
    return start.latest < now + 2 * FURTHEST ? start : (QbotStartForecast){.result = QBOT_FORECAST_NONE};
}

/* A `sooner` fix for a job in the queue finds it free nodes. For one that a reservation holds back, it only
 * lets the job join the queue now. */
gint64
qbot_forecast_time_saved(const QbotStartForecast *forecast, gint64 now)
{
    if (forecast->result != QBOT_FORECAST_GIVEN)
        return 0;
    return (forecast->not_before != 0 ? forecast->not_before : forecast->likely) - now;
}
