/* A job with no --time, in a partition with no DefaultTime. Slurm shows the partition's MaxTime for it, just
 * as if that had been asked for, but a limit in minutes counts it as endless. */
#pragma once

#include "bot/diagnose/limits.h"

gboolean qbot_may_have_no_time(const QbotJob *job);

/* Whether a job without end is over this limit. */
gboolean qbot_limit_counts_minutes(const QbotSnapshot *snapshot, const QbotLimit *limit);

/* For such a limit, after every other rule. */
void qbot_check_timeless(const QbotLimitCase *l);

/* Whether its time is the most of one of its partitions, which is how Slurm shows a job with none. */
gboolean qbot_shows_most_time(const QbotJob *job);
