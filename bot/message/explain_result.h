/* How a job ended, in words. */
#pragma once

#include "bot/cluster/job_records.h"
#include "bot/message/explain.h"

/* Gives an entry of `why --json` the findings and fixes that say how the job ended. records holds its
 * QbotJobRecord, by task, and at least one has ended. all_known is FALSE where no accounting has confirmed
 * that no task is missing. */
json_t *qbot_explain_result(const QbotRenderContext *context, const QbotSnapshot *snapshot,
                            const GPtrArray *records, gboolean all_known);
