#pragma once

#include "bot/base/base.h"

/* A clock, in microseconds, that runs only while the calling thread waits for something other than a
 * processor. */
gint64 qbot_blocked_time(void);
