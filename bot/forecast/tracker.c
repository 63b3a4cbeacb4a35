#include "bot/forecast/tracker.h"

#include "bot/forecast/replay.h"
#include "bot/forecast/timers.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    STATE_WAITING,
    STATE_SPLIT_OFF, /* a task with a record of its own, which keeps its place among its array's */
    STATE_RUNNING,
    STATE_OVER,
} State;

typedef struct {
    QbotLoggedJob job; /* the tasks of an array include those that are split off */
    QbotWaiter *waiter;
    guint32 family;
    guint8 state; /* a State */
    guint8 is_stored;
    guint16 restarts; /* when it started */
} Tracked;

struct QbotTracker {
    QbotForecaster *forecaster;
    GPtrArray *jobs;   /* Tracked, by id */
    GArray *held_back; /* in order, the ids of the other pending jobs, which were not waiting their turn */
    GStringChunk *names;
    gint64 polled_at;
};

typedef struct {
    QbotTracker *tracker;
    const QbotSurvey *survey;
    gint64 now;
    GArray *events;
    GPtrArray *finished; /* Tracked: those to free after the events */
    GArray *held_back;
    QbotJobLog *changed;
} Update;

QbotTracker *
qbot_tracker_new(void)
{
    QbotTracker *tracker = g_new0(QbotTracker, 1);

    tracker->forecaster = qbot_forecaster_new();
    tracker->jobs = g_ptr_array_new();
    tracker->held_back = g_array_new(FALSE, FALSE, sizeof(guint32));
    tracker->names = g_string_chunk_new(4096);
    return tracker;
}

void
qbot_tracker_free(QbotTracker *tracker)
{
    if (tracker == NULL)
        return;
    QBOT_EACH (Tracked, tracked, tracker->jobs) {
        if (tracked->waiter != NULL)
            qbot_forecaster_leave(tracker->forecaster, tracked->waiter);
        g_free(tracked);
    }
    g_ptr_array_unref(tracker->jobs);
    g_array_unref(tracker->held_back);
    qbot_forecaster_free(tracker->forecaster);
    g_string_chunk_free(tracker->names);
    g_free(tracker);
}

static int
compare_id(const void *id, const void *element)
{
    guint32 wanted = *(const guint32 *)id, found = (*(Tracked *const *)element)->job.id;

    return (wanted > found) - (wanted < found);
}

/* Returns: (nullable): the job with that id, if it has a place in the queue. */
static Tracked *
find_waiting(const QbotTracker *tracker, guint32 id)
{
    const GPtrArray *jobs = tracker->jobs;
    Tracked **found =
        jobs->len > 0 ? bsearch(&id, jobs->pdata, jobs->len, sizeof(gpointer), compare_id) : NULL;

    if (found != NULL && (*found)->state == STATE_SPLIT_OFF)
        return find_waiting(tracker, (*found)->family);
    return found != NULL && (*found)->waiter != NULL ? *found : NULL;
}

static gboolean
asks_the_same(const QbotLoggedJob *a, const QbotLoggedJob *b)
{
    return a->time_limit == b->time_limit && a->cpus == b->cpus && a->gpus == b->gpus &&
           strcmp(a->partition, b->partition) == 0;
}

/* The pending tasks of an array keep its id, and the tasks that went before them get higher ones. Within one
 * second, the record with the array's id therefore goes last. */
static void
schedule(const Update *update, gint64 time, QbotEventKind kind, Tracked *tracked)
{
    guint32 after_family = tracked->job.id - tracked->family - 1;
    guint64 order = (guint64)kind << 60 | (guint64)tracked->family << 28 | MIN(after_family, (1U << 28) - 1);

    qbot_timers_add(update->events, (QbotTimer){MIN(time, update->now), order, tracked});
}

static Tracked *
track(const Update *update, const QbotLoggedJob *job, guint32 family, State state)
{
    Tracked *tracked = g_new(Tracked, 1);

    *tracked = (Tracked){.job = *job, .family = family, .state = state};
    tracked->job.user = g_string_chunk_insert_const(update->tracker->names, job->user);
    tracked->job.partition = g_string_chunk_insert_const(update->tracker->names, job->partition);
    return tracked;
}

/* Ends the wait or the run of a job that is no longer what it was. */
static void
stop(const Update *update, Tracked *tracked, gint64 time)
{
    QbotLoggedJob *job = &tracked->job;
    gint64 from = MAX(job->start, job->eligible);

    if (tracked->state == STATE_WAITING || tracked->state == STATE_RUNNING) {
        job->end = (guint32)MAX(MIN(time, update->now), from);
        schedule(update, job->end,
                 job->start == 0         ? QBOT_EVENT_END_OF_WAIT
                 : job->end > job->start ? QBOT_EVENT_END
                                         : QBOT_EVENT_END_AT_START,
                 tracked);
    }
    tracked->state = STATE_OVER;
}

static void
finish(const Update *update, Tracked *tracked)
{
    stop(update, tracked, update->now);
    g_ptr_array_add(update->finished, tracked);
}

/* Returns: (nullable): the waiting tasks of the array that this task was split from. */
static Tracked *
find_array(const QbotTracker *tracker, guint32 id, guint32 family)
{
    return id != family ? find_waiting(tracker, family) : NULL;
}

static int
compare_numbers(gconstpointer a, gconstpointer b)
{
    return (*(const guint32 *)a > *(const guint32 *)b) - (*(const guint32 *)a < *(const guint32 *)b);
}

static gboolean
was_held_back(const QbotTracker *tracker, guint32 id)
{
    return g_array_binary_search(tracker->held_back, &id, compare_numbers, NULL);
}

/* A job that was held back or has been changed waits from then on, whatever its eligible time says. */
static Tracked *
renew(const Update *update, Tracked *old, const QbotJob *job, QbotLoggedJob request)
{
    if (old != NULL ? old->state != STATE_SPLIT_OFF : was_held_back(update->tracker, job->id))
        request.eligible = (guint32)MAX(request.eligible, MIN(update->tracker->polled_at, update->now));
    if (old != NULL)
        finish(update, old);
    return track(update, &request, job->is_array ? job->family : job->id, STATE_WAITING);
}

static Tracked *
follow_pending(const Update *update, Tracked *old, const QbotJob *job)
{
    const QbotSurvey *survey = update->survey;
    const QbotPartition *partition = qbot_job_status(survey->queue, job)->partition;

    if (!qbot_job_waits_its_turn(survey, job)) {
        if (old != NULL)
            finish(update, old);
        g_array_append_val(update->held_back, job->id);
        return NULL;
    }

    QbotLoggedJob request = qbot_describe_request(survey->snapshot, job, partition);

    if (old != NULL && old->state == STATE_WAITING && old->waiter->tasks > 0 &&
        asks_the_same(&old->job, &request)) {
        old->job.tasks = request.tasks;
        return old;
    }

    Tracked *array = job->is_array ? find_array(update->tracker, job->id, job->family) : NULL;

    if (array != NULL && array->state == STATE_WAITING && asks_the_same(&array->job, &request) &&
        (old != NULL ? old->state == STATE_SPLIT_OFF : !was_held_back(update->tracker, job->id))) {
        array->job.tasks++;
        return old != NULL ? old : track(update, &request, job->family, STATE_SPLIT_OFF);
    }

    Tracked *tracked = renew(update, old, job, request);

    schedule(update, tracked->job.eligible, QBOT_EVENT_ARRIVAL, tracked);
    return tracked;
}

/* The job may have come, or even come and gone, since the last poll. */
static Tracked *
note_start(const Update *update, Tracked *tracked, const QbotJob *job)
{
    if (tracked == NULL || tracked->state != STATE_WAITING) {
        tracked = renew(update, tracked, job, qbot_describe_request(update->survey->snapshot, job, NULL));

        const Tracked *array = find_array(update->tracker, job->id, tracked->family);

        tracked->job.eligible =
            (guint32)MIN(array != NULL ? array->job.eligible : tracked->job.eligible, job->start_time);
        tracked->job.tasks = 1;
        if (array == NULL)
            schedule(update, tracked->job.eligible, QBOT_EVENT_ARRIVAL, tracked);
    }
    tracked->job.partition = g_string_chunk_insert_const(update->tracker->names, job->partition);
    tracked->job.start = (guint32)job->start_time;
    tracked->job.eligible = MIN(tracked->job.eligible, tracked->job.start);
    tracked->job.tasks = 1;
    tracked->state = STATE_RUNNING;
    tracked->restarts = (guint16)job->restarts;
    schedule(update, tracked->job.start, QBOT_EVENT_END_OF_WAIT, tracked);
    return tracked;
}

/* Returns: (nullable): what to keep for the job until the next poll. old may be NULL. */
static Tracked *
follow(const Update *update, Tracked *old, const QbotJob *job)
{
    Tracked *tracked = old;
    /* Slurm moves a job's start time once its nodes have booted, so that time cannot tell two runs apart. */
    gboolean start_is_known = old != NULL && old->job.start != 0 && old->restarts == (guint16)job->restarts;

    if (job->state == QBOT_JOB_PENDING)
        return follow_pending(update, old, job);
    if (job->run != NULL && job->start_time > 0 && !start_is_known)
        tracked = note_start(update, old, job);
    if (tracked != NULL && job->state == QBOT_JOB_ENDED)
        stop(update, tracked, job->end_time);
    return tracked;
}

/* Both lists are in order of id, so one pass finds what is new and what has gone. */
static GPtrArray *
follow_all(const Update *update)
{
    const GPtrArray *old = update->tracker->jobs, *jobs = update->survey->snapshot->jobs;
    GPtrArray *kept = g_ptr_array_sized_new(jobs->len);
    guint next = 0;

    QBOT_EACH (const QbotJob, job, jobs) {
        while (next < old->len && ((Tracked *)old->pdata[next])->job.id < job->id)
            finish(update, old->pdata[next++]);

        gboolean is_known = next < old->len && ((Tracked *)old->pdata[next])->job.id == job->id;
        Tracked *tracked = follow(update, is_known ? old->pdata[next++] : NULL, job);

        if (tracked != NULL)
            g_ptr_array_add(kept, tracked);
    }
    while (next < old->len)
        finish(update, old->pdata[next++]);
    return kept;
}

static void
add_past_job(const Update *update, const QbotLoggedJob *job)
{
    const QbotJob *listed = qbot_snapshot_job(update->survey->snapshot, job->id);

    if (qbot_wait_ended_at(job) > update->now ||
        (listed != NULL && listed->run != NULL && listed->start_time == job->start))
        return;

    Tracked *tracked = track(update, job, job->id, job->start != 0 ? STATE_RUNNING : STATE_WAITING);

    /* A job that ended while the daemon was away is taken to have run to its limit. */
    tracked->is_stored = job->end != 0;
    schedule(update, job->eligible, QBOT_EVENT_ARRIVAL, tracked);
    if (job->start != 0)
        schedule(update, job->start, QBOT_EVENT_END_OF_WAIT, tracked);
    stop(update, tracked, job->end != 0 ? job->end : (gint64)job->start + job->time_limit);
    g_ptr_array_add(update->finished, tracked);
}

static void
end_wait(const Update *update, Tracked *tracked)
{
    QbotForecaster *forecaster = update->tracker->forecaster;
    const Tracked *place =
        tracked->waiter != NULL ? tracked : find_array(update->tracker, tracked->job.id, tracked->family);

    if (tracked->job.start != 0)
        qbot_forecaster_start(forecaster, place != NULL ? place->waiter : NULL, &tracked->job);
    else if (tracked->waiter != NULL)
        tracked->job.tasks = tracked->waiter->tasks;
    if (tracked->waiter != NULL)
        qbot_forecaster_leave(forecaster, g_steal_pointer(&tracked->waiter));
}

static void
play(const Update *update, const QbotTimer *event)
{
    QbotForecaster *forecaster = update->tracker->forecaster;
    QbotEventKind kind = (QbotEventKind)(event->order >> 60);
    Tracked *tracked = event->data;

    qbot_forecaster_advance(forecaster, event->time);
    if (kind == QBOT_EVENT_ARRIVAL) {
        tracked->waiter = qbot_forecaster_arrive(forecaster, &tracked->job);
        return;
    }
    if (kind == QBOT_EVENT_END_OF_WAIT)
        end_wait(update, tracked);
    else
        qbot_forecaster_end(forecaster, &tracked->job);

    /* A job that has both started and ended is stored once, at its end. */
    gboolean ends_later = kind == QBOT_EVENT_END_OF_WAIT && tracked->job.start != 0 && tracked->job.end != 0;

    if (!tracked->is_stored && !ends_later && tracked->job.tasks > 0 && qbot_job_is_history(&tracked->job))
        qbot_job_log_add(update->changed, &tracked->job);
}

void
qbot_tracker_update(QbotTracker *tracker, const QbotSurvey *survey, const QbotJobLog *past,
                    QbotJobLog *changed)
{
    g_autoptr(GArray) events = qbot_timers_new();
    g_autoptr(GPtrArray) finished = g_ptr_array_new_with_free_func(g_free);
    GArray *held_back = g_array_new(FALSE, FALSE, sizeof(guint32));
    const Update update = {tracker, survey, survey->snapshot->now, events, finished, held_back, changed};

    for (guint i = 0; past != NULL && i < past->jobs->len; i++)
        add_past_job(&update, qbot_job_log_at(past, i));

    GPtrArray *kept = follow_all(&update);

    for (QbotTimer event; qbot_timers_take(events, QBOT_UNLIMITED, &event);)
        play(&update, &event);
    qbot_forecaster_advance(tracker->forecaster, update.now);
    /* The tasks that an array has lost, and that did not start, were cancelled. */
    QBOT_EACH (const Tracked, tracked, kept) {
        if (tracked->waiter != NULL && tracked->waiter->tasks > tracked->job.tasks)
            qbot_forecaster_shrink(tracker->forecaster, tracked->waiter, tracked->job.tasks);
    }
    g_ptr_array_unref(tracker->jobs);
    tracker->jobs = kept;
    g_array_unref(tracker->held_back);
    tracker->held_back = held_back;
    tracker->polled_at = update.now;
}

QbotForecastResult
qbot_tracker_predict(const QbotTracker *tracker, const QbotLoggedJob *job, gint64 now,
                     QbotWaitForecast *forecast)
{
    const Tracked *tracked = find_waiting(tracker, job->id);
    QbotLoggedJob newcomer = *job;
    gboolean is_same = tracked != NULL && tracked->waiter->tasks > 0 && asks_the_same(&tracked->job, job) &&
                       strcmp(tracked->job.user, job->user) == 0;

    /* Had it been waiting like this at the last poll, it would have a place. */
    newcomer.eligible = (guint32)MIN(MAX(job->eligible, tracker->polled_at), now);
    return (is_same ? qbot_forecaster_predict(tracker->forecaster, tracked->waiter, now, forecast)
                    : qbot_forecaster_predict_new(tracker->forecaster, &newcomer, now, forecast))
               ? QBOT_FORECAST_GIVEN
               : QBOT_FORECAST_TOO_LITTLE;
}

gboolean
qbot_tracker_is_overdue(const QbotTracker *tracker, guint32 job, gint64 now)
{
    const Tracked *tracked = find_waiting(tracker, job);

    return tracked != NULL && tracked->waiter->tasks > 0 && qbot_waiter_is_overdue(tracked->waiter, now);
}
