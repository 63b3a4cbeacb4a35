/* Puts a forecast into an entry of `why --json` or `check --json`. */
#pragma once

#include "bot/diagnose/diagnosis.h"
#include "bot/forecast/start.h"
#include "bot/message/explain.h"
#include "bot/submit/check.h"

/* Asks the survey's source of forecasts, if it has one, about the job of the diagnosis. */
QbotStartForecast qbot_forecast_diagnosed(const QbotSurvey *survey, const QbotDiagnosis *diagnosis);

/* The same for a job that has not been submitted. */
QbotStartForecast qbot_forecast_checked(const QbotCheck *check);

/* Sets "forecast", and "forecast_text" to its sentences or to "". They speak of the next task if the entry
 * stands for several. Each `sooner` fix of the entry is told how much sooner it is likely to be. */
void qbot_explain_forecast(const QbotRenderContext *context, const QbotStartForecast *forecast, gint64 now,
                           json_t *entry);
