/* The survey of the last good poll, which the daemon's threads share.
 *
 * Memory is at its peak while libslurm unpacks the next queue, so a large survey is packed meanwhile. A
 * thread that wants it then waits a moment for the new one, and has the old one unpacked if that does not
 * come. */
#pragma once

#include "bot/diagnose/survey.h"

typedef struct QbotLastSurvey QbotLastSurvey;

QbotLastSurvey *qbot_last_survey_new(void);
void qbot_last_survey_free(QbotLastSurvey *last);

/* Returns: (transfer full) (nullable): NULL before the first good poll. */
QbotSurvey *qbot_last_survey_get(QbotLastSurvey *last);

/* The same for a caller that can as well try later: it gives NULL while the survey is packed. */
QbotSurvey *qbot_last_survey_get_if_ready(QbotLastSurvey *last);

/* The poller calls these before and after it loads the queue. survey is NULL if that failed. */
void qbot_last_survey_pack(QbotLastSurvey *last);
void qbot_last_survey_replace(QbotLastSurvey *last, QbotSurvey *survey);
