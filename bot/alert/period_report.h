/* The staff's view of a past period: which jobs were stuck, what came of that, and how long jobs waited. */
#pragma once

#include "bot/store/store.h"

/* Returns what `qbot report --since --json` prints, but for the name of the cluster. */
json_t *qbot_period_report_build(QbotTransaction *transaction, gint64 since, gint64 now,
                                 gboolean with_job_ids);
