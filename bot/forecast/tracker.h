/* Works out from one poll to the next which jobs came, started and ended, and tells a forecaster. */
#pragma once

#include "bot/forecast/source.h"

typedef struct QbotTracker QbotTracker;

QbotTracker *qbot_tracker_new(void);
void qbot_tracker_free(QbotTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotTracker, qbot_tracker_free)

/* past is the stored history for the first update, and NULL afterwards. The jobs that the history should
 * store, or store anew, are added to changed. */
void qbot_tracker_update(QbotTracker *tracker, const QbotSurvey *survey, const QbotJobLog *past,
                         QbotJobLog *changed);

/* These are as in QbotForecastSource, and only read. */
QbotForecastResult qbot_tracker_predict(const QbotTracker *tracker, const QbotLoggedJob *job, gint64 now,
                                        QbotWaitForecast *forecast);
gboolean qbot_tracker_is_overdue(const QbotTracker *tracker, guint32 job, gint64 now);
