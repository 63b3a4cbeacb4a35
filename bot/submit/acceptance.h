/* Whether sbatch would take the job. `sbatch --test-only` settles that only in part. */
#pragma once

#include "bot/submit/plan.h"

/* slurmctld first checks names, access and limits, alike for a test and for a real job. Then it looks for
 * nodes, in one way for a test and in another for a real job: a test fails for a node that is drained, and a
 * real job passes if a limit will hold it up anyway. So the first step is Slurm's word and the second is
 * worked out. */
gboolean qbot_sbatch_refuses(const QbotPlan *plan);

/* Whether slurmctld would refuse this job at either step, as far as qbot can tell without asking. */
gboolean qbot_would_refuse(const QbotPlan *plan, const QbotJob *job, const QbotOptions *options);

/* The job as it would be if it named only this partition. */
QbotJob qbot_job_in(const QbotPlan *plan, const QbotJob *job, const QbotPartition *partition);
