/* A job with no --time, in a partition with no DefaultTime. Slurm shows the partition's MaxTime for it, just
 * as if that had been asked for, but a limit in minutes counts it as endless. */
#pragma once

#include "bot/diagnose/limits.h"

gboolean qbot_may_have_no_time(const QbotJob *job);

/* The reverse: a job that asked for unlimited time. Once staff change one of its limits, Slurm may forget
 * that and count the partition's default, but it shows no change. */
gboolean qbot_may_have_lost_its_time(const QbotCase *c);

/* Whether a job without end is over this limit. */
gboolean qbot_limit_counts_minutes(const QbotSnapshot *snapshot, const QbotLimit *limit);

/* For such a limit, after every other rule. */
void qbot_check_timeless(const QbotLimitCase *l);

/* Whether its time is the most of one of its partitions, which is how Slurm shows a job with none. */
gboolean qbot_shows_most_time(const QbotJob *job);
