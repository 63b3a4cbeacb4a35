/* Durations as people type them. */
#pragma once

#include "bot/base/base.h"

/* "90s", "1h30m", "2 Hours", "1.5h". The error, QBOT_ERROR_USAGE, gives an example. */
gboolean qbot_duration_parse(const char *text, gint64 *seconds, GError **error);

/* "1h30m": what qbot_duration_parse() reads back. */
char *qbot_duration_format(gint64 seconds);
