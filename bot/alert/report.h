/* The staff's view of what is stuck across the cluster. */
#pragma once

#include "bot/alert/plan.h"
#include "bot/store/people.h"

/* Returns what `qbot report --json` prints. pauses holds QbotPause. */
json_t *qbot_report_build(const QbotSurvey *survey, QbotPeople *people, const GPtrArray *pauses, gint64 now,
                          gboolean with_job_ids);

/* Mails the report to the addresses in `[report] to`, if its schedule says that it is due. */
void qbot_report_mail(const QbotPoll *poll, QbotTransaction *transaction, QbotPeople *people,
                      const GPtrArray *pauses);
