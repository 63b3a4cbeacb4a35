/* What is being done with a job. Slurm checks different things for each action. */
#pragma once

#include "bot/cluster/job.h"

typedef enum {
    /* The job is in the queue as it stands, so Slurm's reason speaks of it. */
    QBOT_ACTION_QUEUED,
    /* The job is what `scontrol update` would make of a queued one. */
    QBOT_ACTION_UPDATE,
    /* The job is what sbatch would submit. Its reason is "None". It need not be among the snapshot's jobs,
     * but its owner must be among the snapshot's users. */
    QBOT_ACTION_SUBMIT,
} QbotAction;

/* The action for a job as it stands, and that by which its owner would change it. */
static inline QbotAction
qbot_present_action(const QbotJob *job)
{
    return job->is_planned ? QBOT_ACTION_SUBMIT : QBOT_ACTION_QUEUED;
}

static inline QbotAction
qbot_changing_action(const QbotJob *job)
{
    return job->is_planned ? QBOT_ACTION_SUBMIT : QBOT_ACTION_UPDATE;
}
