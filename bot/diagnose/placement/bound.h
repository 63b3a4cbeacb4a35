/* Slurm, not qbot, picks a job's nodes, so what a job would be given is known only within two bounds. */
#pragma once

#include "bot/base/base.h"

typedef enum {
    /* Doubt counts for the job. Verdicts use this, because a wrong "never" gets good work cancelled. */
    QBOT_OPTIMISTIC,
    /* Doubt counts against the job. Fixes use this, because a printed command must work. */
    QBOT_PESSIMISTIC,
} QbotBound;
