/* Amounts in words, and in Slurm's own notation. */
#pragma once

#include "bot/base/base.h"

/* "3 days", "4 hours 30 minutes": the two largest units, rounded down. */
char *qbot_say_duration(gint64 seconds);

/* "50,000". */
char *qbot_say_count(gint64 count);
