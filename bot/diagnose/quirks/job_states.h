/* Quirks that leave a job pending although nothing is wrong with what it asks for. */
#pragma once

#include "bot/diagnose/quirks/quirk.h"

/* With --dependency=singleton, a hetjob's later components wait for its first, which has the same name, so it
 * never starts. The source of 23.02.0 still has this and that of 23.02.8 does not. */
static const QbotQuirk QBOT_QUIRK_HETJOB_WAITS_FOR_ITSELF = {
    QBOT_RELEASE(23, 2), "slurmctld/job_scheduler.c: _find_singleton_job"};

/* Slurm does not look again at a job that it has marked InvalidQOS or InvalidAccount, even after staff
 * restore the access. Only an update clears the mark. */
static const QbotQuirk QBOT_QUIRK_INVALID_IS_NOT_RETESTED = {QBOT_STILL_PRESENT,
                                                             "slurmctld/job_mgr.c: job_independent"};

/* Slurm can overwrite a pending job's least number of nodes with a number that no cluster has. */
static const QbotQuirk QBOT_QUIRK_NODE_COUNT_IS_LOST = {QBOT_STILL_PRESENT, "observed on 22.05"};
