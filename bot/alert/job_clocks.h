/* Counts how long a job has waited, across changes of verdict and requeues. */
#pragma once

#include "bot/cluster/job.h"
#include "bot/store/seen_jobs.h"

/* Returns whether Slurm has put the job back in the queue. A scrontab job is, by design, after every run. */
gboolean qbot_job_was_requeued(const QbotJob *job);

/* Returns the job's history with this status. last is its history at the last poll, or NULL if it is new. */
QbotJobHistory qbot_job_history_update(const QbotJobHistory *last, const QbotJob *job, gint64 status,
                                       gint64 now);

/* Returns the time from which the job's wait counts towards the threshold of its status. */
gint64 qbot_job_history_clock(const QbotJobHistory *history);
