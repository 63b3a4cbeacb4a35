#include "bot/forecast/replay.h"

#include "bot/forecast/timers.h"

typedef struct {
    QbotForecaster *forecaster;
    const QbotJobLog *log;
    QbotWaiter **waiters;
    const QbotReplayQuestion *questions;
    guint question_count;
    GArray *timers;
} Replay;

static void
schedule(const Replay *replay, gint64 time, QbotEventKind kind, guint index, gconstpointer data)
{
    if (time <= replay->log->until)
        qbot_timers_add(replay->timers, (QbotTimer){time, (guint64)kind << 32 | index, (gpointer)data});
}

static void
ask(const Replay *replay, guint index, const QbotReplayQuestion *question)
{
    const QbotLoggedJob *job = qbot_job_log_at(replay->log, index);
    QbotWaitForecast forecast;
    gboolean known = qbot_forecaster_predict(replay->forecaster, replay->waiters[index],
                                             job->eligible + question->after, &forecast);

    question->on_forecast(job, known ? &forecast : NULL, question->data);
}

static void
arrive(const Replay *replay, guint index)
{
    const QbotLoggedJob *job = qbot_job_log_at(replay->log, index);
    gint64 wait_ends =
        qbot_wait_ended_at(job) != 0 ? MAX(qbot_wait_ended_at(job), job->eligible) : QBOT_UNLIMITED;

    replay->waiters[index] = qbot_forecaster_arrive(replay->forecaster, job);
    for (guint i = 0; i < replay->question_count; i++) {
        const QbotReplayQuestion *question = &replay->questions[i];

        if (question->after == 0)
            ask(replay, index, question);
        else if (job->eligible + question->after <= wait_ends)
            schedule(replay, job->eligible + question->after, QBOT_EVENT_QUESTION, index, question);
    }
    schedule(replay, wait_ends, QBOT_EVENT_END_OF_WAIT, index, NULL);
    if (index + 1 < replay->log->jobs->len)
        schedule(replay, job[1].eligible, QBOT_EVENT_ARRIVAL, index + 1, NULL);
}

static void
end_wait(const Replay *replay, guint index, gint64 now)
{
    const QbotLoggedJob *job = qbot_job_log_at(replay->log, index);

    if (job->start != 0)
        qbot_forecaster_start(replay->forecaster, replay->waiters[index], job);
    qbot_forecaster_leave(replay->forecaster, g_steal_pointer(&replay->waiters[index]));
    if (job->start != 0 && job->end != 0)
        schedule(replay, MAX(job->end, now), job->end > now ? QBOT_EVENT_END : QBOT_EVENT_END_AT_START, index,
                 NULL);
}

static void
run(Replay *replay)
{
    g_autoptr(GArray) timers = qbot_timers_new();

    replay->timers = timers;
    if (replay->log->jobs->len > 0)
        schedule(replay, qbot_job_log_at(replay->log, 0)->eligible, QBOT_EVENT_ARRIVAL, 0, NULL);
    for (QbotTimer event; qbot_timers_take(timers, QBOT_UNLIMITED, &event);) {
        QbotEventKind kind = (QbotEventKind)(event.order >> 32);
        guint index = (guint32)event.order;

        qbot_forecaster_advance(replay->forecaster, event.time);
        if (kind == QBOT_EVENT_ARRIVAL)
            arrive(replay, index);
        else if (kind == QBOT_EVENT_QUESTION)
            ask(replay, index, event.data);
        else if (kind == QBOT_EVENT_END_OF_WAIT)
            end_wait(replay, index, event.time);
        else
            qbot_forecaster_end(replay->forecaster, qbot_job_log_at(replay->log, index));
    }
    replay->timers = NULL;
}

void
qbot_replay(const QbotJobLog *log, const QbotReplayQuestion *questions, guint question_count)
{
    g_autoptr(QbotForecaster) forecaster = qbot_forecaster_new();
    g_autofree QbotWaiter **waiters = g_new0(QbotWaiter *, log->jobs->len + 1);

    run(&(Replay){forecaster, log, waiters, questions, question_count});
    for (guint i = 0; i < log->jobs->len; i++) {
        if (waiters[i] != NULL)
            qbot_forecaster_leave(forecaster, waiters[i]);
    }
}
