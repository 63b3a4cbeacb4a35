/* What is being done with a job. Slurm checks different things for each action. */
#pragma once

#include "bot/base/base.h"

typedef enum {
    /* The job is in the queue as it stands, so Slurm's reason speaks of it. */
    QBOT_ACTION_QUEUED,
    /* The job is what `scontrol update` would make of a queued one. */
    QBOT_ACTION_UPDATE,
    /* The job is what sbatch would submit. It is not among the snapshot's jobs and its reason is "None", but
     * its owner must be among the snapshot's users. */
    QBOT_ACTION_SUBMIT,
} QbotAction;
