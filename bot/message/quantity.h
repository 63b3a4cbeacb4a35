/* Amounts in words. */
#pragma once

#include "bot/base/base.h"

/* "3 days", "4 hours 30 minutes": the two largest units, rounded down. */
char *qbot_say_duration(gint64 seconds);

/* "4096", "50,000". */
char *qbot_say_count(gint64 count);

/* "2 days 3 hours 5 minutes". It is exact to the minute, so that a limit and a request just over it never
 * read the same. */
char *qbot_say_time_limit(gint64 seconds);

/* "3 GPUs", "48 GB". resource is "job", "disk", or the name of a TRES (a resource that Slurm counts, such as
 * "cpu"). */
char *qbot_say_amount(gint64 amount, const char *resource);

/* "600 CPU-minutes", "12,500 GPU-hours". */
char *qbot_say_resource_minutes(gint64 minutes, const char *resource);
