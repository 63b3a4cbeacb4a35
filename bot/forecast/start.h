/* Turns a predicted wait into times at which a job starts, with what Slurm knows of that one job: its begin
 * time, the maintenance in its way, and the scheduler's own estimate. */
#pragma once

#include "bot/diagnose/finding/finding.h"
#include "bot/forecast/source.h"

typedef struct {
    const QbotSnapshot *snapshot;
    const QbotJob *job;
    const QbotPartition *partition; /* nullable */
    QbotLoggedJob request;
    const QbotFindings *findings;
    gint64 slurm_estimate; /* 0 where it has none that means something */
    gboolean has_room;     /* nodes are free for it, and nobody is ahead */
} QbotStartQuestion;

typedef struct {
    QbotForecastResult result; /* the rest is set only if this is QBOT_FORECAST_GIVEN */
    gint64 earliest, likely, latest;
    guint basis;
    gint64 not_before;    /* when it joins the queue; 0 if it is there already */
    gboolean is_planned;  /* it has not been submitted */
    gboolean maintenance; /* some of the times were put off until after a maintenance */
} QbotStartForecast;

/* source may be NULL. */
QbotStartForecast qbot_forecast_start(QbotForecastSource *source, const QbotStartQuestion *question);

/* How much sooner the job is likely to start after a `sooner` fix, in seconds; 0 if that is not known. */
gint64 qbot_forecast_time_saved(const QbotStartForecast *forecast, gint64 now);
