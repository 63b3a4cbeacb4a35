/* Limits on the size of one job, and on what may run or be queued at once. Such a limit means "never" if
 * the job alone is over it, and "wait" if other jobs have filled it. */
#pragma once

#include "bot/diagnose/rules/limits/limit.h"

/* For every kind of limit but the two in budgets.h. */
void qbot_check_cap(const QbotLimitCheck *l);
