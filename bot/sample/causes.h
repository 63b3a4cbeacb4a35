/* One made-up job for each cause. */
#pragma once

#include "bot/sample/cluster.h"

/* The survey's job QBOT_SAMPLE_FIRST_JOB has a finding with this cause, which the real rules arrive at. */
QbotSurvey *qbot_sample_with_cause(QbotCause cause, gint64 now);
