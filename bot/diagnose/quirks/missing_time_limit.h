/* Slurm does not show whether a job was submitted without --time. In a partition that has no DefaultTime, it
 * shows the partition's MaxTime for such a job, just as if the owner had asked for that. */
#pragma once

#include "bot/cluster/job.h"

/* Whether the job's time limit equals the MaxTime of one of its partitions. */
gboolean qbot_shows_max_time(const QbotJob *job);

/* Whether all that Slurm shows of the job agrees with its having no time limit of its own. */
gboolean qbot_may_have_no_time(const QbotJob *job);
