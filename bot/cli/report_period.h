/* What `qbot report` prints for --since and for --jobs. */
#pragma once

#include "bot/base/base.h"

void qbot_report_show_period(const json_t *report);

/* Prints the "job_ids" of a row of a report, if it has any, after its label. */
void qbot_report_show_job_ids(const json_t *row, const char *label);

/* A wait, to the minute or to the hour: "3h5m". */
char *qbot_report_say_wait(gint64 seconds);
