/* Quirks of `scontrol update`, which the commands of a fix must work around. */
#pragma once

#include "bot/diagnose/quirks/quirk.h"

/* After an update, Slurm tests the full time limit against the partition and disregards --time-min. If that
 * fails, the job keeps its old reason, and with it any hold that the update was meant to lift. */
static const QbotQuirk QBOT_QUIRK_UPDATE_IGNORES_TIME_MIN = {
    QBOT_STILL_PRESENT, "slurmctld/job_mgr.c: _update_job, job_limits_check"};

/* Slurm ignores new memory that equals the memory that it shows, even where it has turned a larger request
 * into that value and more CPUs. */
static const QbotQuirk QBOT_QUIRK_UPDATE_IGNORES_SHOWN_MEMORY = {QBOT_STILL_PRESENT,
                                                                 "slurmctld/job_mgr.c: _update_job"};

/* Slurm tests an update against whichever partition of the job's list it tried last, and may refuse it if
 * that one fails. */
static const QbotQuirk QBOT_QUIRK_UPDATE_TESTS_ONE_PARTITION = {
    QBOT_STILL_PRESENT, "slurmctld/job_mgr.c: _update_job, job_limits_check"};

/* An update that reaches several records of an array gives new GRES to the first alone, and reports success.
 */
static const QbotQuirk QBOT_QUIRK_GRES_UPDATE_REACHES_ONE_RECORD = {QBOT_STILL_PRESENT,
                                                                    "slurmctld/job_mgr.c: _update_job"};

/* The same holds for a new QOS in 24.11 and 26.05, though not in 22.05. */
static const QbotQuirk QBOT_QUIRK_QOS_UPDATE_REACHES_ONE_RECORD = {
    QBOT_STILL_PRESENT, "slurmctld/job_mgr.c: _update_job", QBOT_RELEASE(22, 5)};

/* Any update that names no GPUs takes them from a job with --ntasks-per-gpu, which then never starts. 22.05
 * and 26.05 do not do so, and the releases between them are assumed to. */
static const QbotQuirk QBOT_QUIRK_UPDATE_DROPS_TASKS_PER_GPU = {QBOT_RELEASE(26, 5), "observed on 24.11",
                                                                QBOT_RELEASE(22, 5)};

/* With DenyOnLimit, Slurm tests an update by TRES totals that start as a copy of the old ones. On 22.05 it
 * was also observed that they hold no memory, and that a hetjob's billing is not worked out again. */
static const QbotQuirk QBOT_QUIRK_UPDATE_TESTS_OLD_TOTALS = {QBOT_STILL_PRESENT,
                                                             "slurmctld/job_mgr.c: _update_job"};

/* With a new number of nodes, the CPUs that Slurm had added to cover memory become part of the request. */
static const QbotQuirk QBOT_QUIRK_UPDATE_KEEPS_ADDED_CPUS = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* Slurm works out totals from options such as --gpus-per-task at submission, and an update of the size does
 * not work them out again. */
static const QbotQuirk QBOT_QUIRK_UPDATE_KEEPS_GRES_TOTALS = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* Slurm accepts an update that leaves a job with GRES more CPUs than its tasks use, but then finds no node
 * for it. */
static const QbotQuirk QBOT_QUIRK_UPDATE_STRANDS_GRES = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* scontrol takes NumNodes and ReqNodeList only for an id that names exactly one job record. */
static const QbotQuirk QBOT_QUIRK_NODE_KEYS_NEED_ONE_RECORD = {QBOT_STILL_PRESENT,
                                                               "scontrol/update_job.c: _is_single_job"};

/* Slurm works out the CPUs that DefCpuPerGPU gives a job when it first tries the job. They stay with it in
 * any partition that it is moved to. */
static const QbotQuirk QBOT_QUIRK_UPDATE_KEEPS_DEFAULT_GPU_CPUS = {
    QBOT_STILL_PRESENT, "plugins/select/cons_tres/job_test.c: _job_test"};

/* A job whose GPUs are cut still takes the CPUs for the old number. */
static const QbotQuirk QBOT_QUIRK_FEWER_GPUS_KEEP_THEIR_CPUS = {QBOT_RELEASE(23, 2), "observed on 22.05"};

/* In the releases that follow, such a job never starts. Tests show this on 24.11, and not on 26.05. */
static const QbotQuirk QBOT_QUIRK_RESIZE_KEEPS_DEFAULT_GPU_CPUS = {
    QBOT_RELEASE(26, 5), "plugins/select/cons_tres/job_test.c: _job_test"};
