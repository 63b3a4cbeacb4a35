/* Plays a log of jobs to a forecaster in order of time, so that each forecast knows only what was known then. */
#pragma once

#include "bot/forecast/forecaster.h"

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
