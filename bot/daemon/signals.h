/* Signals, as events. They are caught rather than blocked, since helper programs would inherit a mask. */
#pragma once

#include "bot/base/base.h"

/* From here on SIGTERM, SIGINT and SIGHUP are kept for qbot_signals_wait(). */
gboolean qbot_signals_catch(GError **error);

/* The next signal, or 0 once the time is up. */
int qbot_signals_wait(int milliseconds);
