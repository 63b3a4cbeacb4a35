/* Where an explanation gets its forecasts: in the daemon from the history, and in a command from the daemon.
 */
#pragma once

#include "bot/diagnose/survey.h"
#include "bot/forecast/forecaster.h"

typedef enum {
    QBOT_FORECAST_NONE,       /* there is nobody to ask, or the job is not of a kind that can be forecast */
    QBOT_FORECAST_TOO_LITTLE, /* of history */
    QBOT_FORECAST_GIVEN,
} QbotForecastResult;

typedef struct QbotForecastSource QbotForecastSource;

struct QbotForecastSource {
    /* The job's id is 0 if it is only a request. The wait counts from now. */
    QbotForecastResult (*predict)(QbotForecastSource *source, const QbotLoggedJob *job, gint64 now,
                                  QbotWaitForecast *forecast);
    /* Only the daemon has this one. */
    gboolean (*is_overdue)(QbotForecastSource *source, guint32 job, gint64 now);
};

/* Whether nothing but its turn, or a limit that is in use, keeps the pending job from starting. Only such
 * time counts as waiting. */
gboolean qbot_job_waits_its_turn(const QbotSurvey *survey, const QbotJob *job);

/* What the job asks for, with strings that are the snapshot's. Its only time is eligible. partition may be
 * NULL. */
QbotLoggedJob qbot_describe_request(const QbotSnapshot *snapshot, const QbotJob *job,
                                    const QbotPartition *partition);

/* What to ask a source about a pending job of the survey. One that does not wait its turn counts as new. */
QbotLoggedJob qbot_describe_pending(const QbotSurvey *survey, const QbotJob *job);
