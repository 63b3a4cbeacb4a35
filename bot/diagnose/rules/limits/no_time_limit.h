/* A limit on TRES-minutes counts a job without a time limit as endless, whatever time Slurm shows for it. */
#pragma once

#include "bot/diagnose/rules/limits/limit.h"

/* Whether a job that shows unlimited time may in fact be counted with the partition's DefaultTime. */
gboolean qbot_may_have_lost_its_time(const QbotRuleContext *c);

/* Whether the limit multiplies by the job's time, so that an endless job is over it. */
gboolean qbot_limit_counts_minutes(const QbotSnapshot *snapshot, const QbotLimit *limit);

/* Takes such a limit, and runs after the other limits have been checked. */
void qbot_check_no_time_limit(const QbotLimitCheck *l);
