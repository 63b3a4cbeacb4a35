/* Quirks in how Slurm tests a job against the limits of a partition, a QOS or an account. */
#pragma once

#include "bot/diagnose/quirks/quirk.h"

/* Slurm tests limits on the one set of nodes that it has picked. If the job is over a limit there, it tries
 * no other nodes. */
static const QbotQuirk QBOT_QUIRK_LIMIT_TESTED_ON_FIRST_PICK = {QBOT_STILL_PRESENT,
                                                                "slurmctld/node_scheduler.c: select_nodes"};

/* Where memory is not a consumable resource, a job for which nodes have been picked counts as having no
 * memory. */
static const QbotQuirk QBOT_QUIRK_UNCOUNTED_MEMORY_IS_ZERO = {QBOT_STILL_PRESENT,
                                                              "slurmctld/job_mgr.c: job_get_tres_mem"};

/* On a whole node, a limit may count --mem-per-cpu also for the threads that --threads-per-core
 * leaves idle. */
static const QbotQuirk QBOT_QUIRK_IDLE_THREADS_COUNT_MEMORY = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* CPUs that Slurm adds to a job by itself do not always count towards a QOS's MinTRESPerJob. */
static const QbotQuirk QBOT_QUIRK_ADDED_CPUS_MISS_MINIMUM = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* MaxMemPerNode takes the CPUs of a whole node from the partition's first node. 24.11 takes them from its
 * largest; the releases between were not read. */
static const QbotQuirk QBOT_QUIRK_FIRST_NODE_GIVES_CPUS = {QBOT_RELEASE(24, 11),
                                                           "slurmctld/job_mgr.c: _valid_pn_min_mem"};

/* MaxMemPerCPU and MaxMemPerNode take the memory of any whole node from the partition's first node. */
static const QbotQuirk QBOT_QUIRK_FIRST_NODE_STANDS_FOR_ALL = {QBOT_STILL_PRESENT,
                                                               "slurmctld/job_mgr.c: _valid_pn_min_mem"};

/* For a job that has memory for each GPU, Slurm tests the partition's default memory
 * against MaxMemPerNode. */
static const QbotQuirk QBOT_QUIRK_DEFAULT_MEMORY_TESTED_FOR_GRES = {QBOT_STILL_PRESENT,
                                                                    "slurmctld/job_mgr.c: job_limits_check"};

/* A job without --time in a partition without DefaultTime runs for at most MaxTime, but a limit on
 * TRES-minutes counts it as endless. */
static const QbotQuirk QBOT_QUIRK_NO_TIME_LIMIT_IS_ENDLESS = {
    QBOT_STILL_PRESENT, "slurmctld/acct_policy.c: acct_policy_job_runnable_post_select, _set_time_limit"};

/* The backfill scheduler marks an unlimited time as one that Slurm chose. When staff then change one of the
 * job's limits, Slurm drops that time and counts the partition's DefaultTime, but it shows no change. */
static const QbotQuirk QBOT_QUIRK_UNLIMITED_TIME_IS_LOST = {
    QBOT_STILL_PRESENT, "slurmctld/acct_policy.c: acct_policy_update_pending_job"};

/* Slurm adds the time limit to the minutes spent of GrpWall in 32 bits. For an unlimited time the sum wraps
 * around, so the job passes once a minute has been spent. */
static const QbotQuirk QBOT_QUIRK_GRP_WALL_OVERFLOWS = {
    QBOT_STILL_PRESENT, "slurmctld/acct_policy.c: acct_policy_job_runnable_pre_select"};

/* A QOS's MaxJobsPerAccount turns off the association's MaxJobs, although that is a limit for each user. */
static const QbotQuirk QBOT_QUIRK_ACCOUNT_JOBS_REPLACE_MAX_JOBS = {
    QBOT_STILL_PRESENT, "slurmctld/acct_policy.c: acct_policy_job_runnable_pre_select"};
