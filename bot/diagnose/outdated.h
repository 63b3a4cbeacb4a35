/* Which answers may be given from a poll, some time after it. */
#pragma once

#include "bot/diagnose/survey.h"

/* Whether the job must be diagnosed afresh, even if Slurm still shows it as the poll did. owner_is_unchanged
 * says that the same is known of all of its owner's jobs. */
gboolean qbot_needs_fresh_diagnosis(const QbotSurvey *survey, const QbotJob *job, gboolean owner_is_unchanged,
                                    gint64 now);
