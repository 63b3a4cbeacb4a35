/* Runs a site's helper program. */
#pragma once

#include "bot/base/base.h"

/* Splits command_line as a shell would, appends argument (unless NULL) and runs it with no shell.
 * Returns its output without surrounding blanks. Past the deadline it is killed. Safe on any thread. */
char *qbot_command_output(const char *command_line, const char *argument, gint64 deadline_seconds,
                          GError **error);
