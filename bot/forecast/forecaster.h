/* Learns from the jobs that come, start and end, and predicts how long a job has still to wait. The same
 * events always give the same answers. docs/forecast.md describes the method. */
#pragma once

#include "bot/forecast/groups.h"

/* In seconds from now. */
typedef struct {
    gint64 earliest, likely, latest;
    guint
        basis; /* how many past jobs it was learnt from that waited at least about as long as this one has */
} QbotWaitForecast;

typedef struct QbotForecaster QbotForecaster;

QbotForecaster *qbot_forecaster_new(void);

/* Every waiter must have left first. */
void qbot_forecaster_free(QbotForecaster *forecaster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotForecaster, qbot_forecaster_free)

/* Moves its clock on, and never back. The events below happen at the time on that clock. */
void qbot_forecaster_advance(QbotForecaster *forecaster, gint64 now);

/* The job has become eligible. Hand the result back with qbot_forecaster_leave(). */
QbotWaiter *qbot_forecaster_arrive(QbotForecaster *forecaster, const QbotLoggedJob *job);

/* The job has started. It was the first of the waiter's tasks, unless waiter is NULL. */
void qbot_forecaster_start(QbotForecaster *forecaster, QbotWaiter *waiter, const QbotLoggedJob *job);

/* All but this many of the waiter's tasks have gone without starting. */
void qbot_forecaster_shrink(QbotForecaster *forecaster, QbotWaiter *waiter, guint32 tasks);

/* Any tasks that are left have gone without starting. Frees the waiter. */
void qbot_forecaster_leave(QbotForecaster *forecaster, QbotWaiter *waiter);

/* A job that qbot_forecaster_start() was given has ended. */
void qbot_forecaster_end(QbotForecaster *forecaster, const QbotLoggedJob *job);

/* The rest only read, so several threads may call them at once. The two that predict return FALSE where there
 * is too little to go on. */

/* Predicts the wait of the first of its tasks. */
gboolean qbot_forecaster_predict(const QbotForecaster *forecaster, const QbotWaiter *waiter, gint64 now,
                                 QbotWaitForecast *forecast);

/* The same for a job that has not arrived, as if it stood last in the queue. */
gboolean qbot_forecaster_predict_new(const QbotForecaster *forecaster, const QbotLoggedJob *job, gint64 now,
                                     QbotWaitForecast *forecast);

/* Whether the job has waited far longer than the like jobs that started lately. */
gboolean qbot_waiter_is_overdue(const QbotWaiter *waiter, gint64 now);
