/* Plays a log of jobs to a forecaster in order of time, so that each forecast knows only what was known then.
 */
#pragma once

#include "bot/forecast/forecaster.h"

/* The order of the events within one second. A question comes before the starts, since a start in that very
 * second may be the job's own, or may come of the same pass of the scheduler. */
typedef enum {
    QBOT_EVENT_END,
    QBOT_EVENT_ARRIVAL,
    QBOT_EVENT_QUESTION,
    QBOT_EVENT_END_OF_WAIT,
    QBOT_EVENT_END_AT_START,
} QbotEventKind;

/* forecast is NULL where there was too little to go on. */
typedef void QbotReplayFunc(const QbotLoggedJob *job, const QbotWaitForecast *forecast, gpointer data);

/* Asks about each job that was still waiting this long after it became eligible. */
typedef struct {
    gint64 after;
    QbotReplayFunc *on_forecast;
    gpointer data;
} QbotReplayQuestion;

/* The log must be sorted. */
void qbot_replay(const QbotJobLog *log, const QbotReplayQuestion *questions, guint question_count);
