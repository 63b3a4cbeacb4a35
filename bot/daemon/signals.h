/* Turns signals into events for the main thread. They are caught and not blocked, because the programs that
 * qbot runs would inherit a blocked mask. */
#pragma once

#include "bot/base/base.h"

/* From here on SIGTERM, SIGINT and SIGHUP are kept for qbot_signals_wait(). */
gboolean qbot_signals_catch(GError **error);

/* The next signal, or 0 once the time is up. */
int qbot_signals_wait(int milliseconds);
