/* Gets forecasts from the daemon, for a command that explains jobs itself. */
#pragma once

#include "bot/config/config.h"
#include "bot/forecast/source.h"

/* Makes the daemon the source of the survey's forecasts. It is asked only when one is wanted. Free the result
 * after the last use of the survey; the configuration must outlive it. */
QbotForecastSource *qbot_daemon_forecasts_attach(QbotSurvey *survey, const QbotConfig *config);
void qbot_daemon_forecasts_free(QbotForecastSource *source);
