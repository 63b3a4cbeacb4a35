/* Which answers may be given from a poll, some time after it. */
#pragma once

#include "bot/diagnose/survey.h"

/* What the caller knows to be as the poll saw it, besides the job and those linked to it. */
typedef struct {
    gboolean partitions, nodes, reservations;
} QbotUnchanged;

/* Whether the job must be diagnosed afresh, even if Slurm still shows it as the poll did. */
gboolean qbot_needs_fresh_diagnosis(const QbotSurvey *survey, const QbotJob *job, QbotUnchanged unchanged,
                                    gint64 now);
