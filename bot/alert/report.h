/* The staff's view of what is stuck across the cluster. */
#pragma once

#include "bot/alert/plan.h"
#include "bot/store/people.h"

/* What `qbot report --json` prints. pauses holds QbotPause. */
json_t *qbot_report_build(const QbotSurvey *survey, QbotPeople *people, const GPtrArray *pauses, gint64 now);

/* Posts it to [report] to, where it is due. */
void qbot_report_mail(const QbotRound *round, QbotTransaction *transaction, QbotPeople *people,
                      const GPtrArray *pauses);
