/* What an owner can change about a job. A finding names the adjustments that may remove it. */
#pragma once

#include "bot/base/base.h"

/* The search for fixes tries them in this order, which puts the less harmful first. Those without MORE remove
 * or lower what they name. */
typedef enum {
    QBOT_ADJUST_RELEASE,
    QBOT_ADJUST_FAILED_DEPENDENCIES,
    QBOT_ADJUST_NETWORK, /* --contiguous and --switches */
    QBOT_ADJUST_NAMED_NODES,
    QBOT_ADJUST_EXCLUDED_NODES,
    QBOT_ADJUST_RESERVATION,
    QBOT_ADJUST_TIME,
    QBOT_ADJUST_MORE_NODES,
    QBOT_ADJUST_MORE_CPUS,
    QBOT_ADJUST_MORE_GRES,
    QBOT_ADJUST_MORE_MEMORY,
    QBOT_ADJUST_LICENCES,
    QBOT_ADJUST_GRES,
    QBOT_ADJUST_MEMORY,
    QBOT_ADJUST_DISK,
    QBOT_ADJUST_NODES,
    QBOT_ADJUST_TASKS,
    QBOT_ADJUST_NODES_AND_TASKS,
    QBOT_ADJUST_CPUS_PER_TASK,
    QBOT_ADJUST_FEATURES,
    QBOT_ADJUST_COUNT,
} QbotAdjustment;

/* A set of adjustments is a mask, as in QBOT_BY(TIME) | QBOT_BY(MEMORY). */
#define QBOT_BY(adjustment) (1U << QBOT_ADJUST_##adjustment)
#define QBOT_BY_FEWER_NODES (QBOT_BY(NODES) | QBOT_BY(NODES_AND_TASKS))
#define QBOT_BY_FEWER_CPUS (QBOT_BY_FEWER_NODES | QBOT_BY(TASKS) | QBOT_BY(CPUS_PER_TASK))

/* These leave the job with all the resources that it asked for. */
#define QBOT_KEEPING_REQUEST (QBOT_BY(RELEASE) | QBOT_BY(FAILED_DEPENDENCIES))
