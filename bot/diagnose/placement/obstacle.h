/* What can keep a job from nodes that have enough CPUs, memory and GPUs free. Slurm does not show all that
 * decides some of these, and a node then counts as having room only if it is sure to. */
#pragma once

#include "bot/base/base.h"

/* A set of them is a mask. To find the one that holds a job up, a rule waives them in this order. */
typedef enum {
    QBOT_OBSTACLE_COMPLETING = 1 << 0,
    QBOT_OBSTACLE_RESTARTING = 1 << 1,
    QBOT_OBSTACLE_CLAIMED = 1 << 2,     /* the node is kept for one user's or one label's jobs */
    QBOT_OBSTACLE_SPLIT_GPUS = 1 << 3,  /* its GPUs are in use as shards */
    QBOT_OBSTACLE_SWITCHES = 1 << 4,    /* --switches */
    QBOT_OBSTACLE_APART = 1 << 5,       /* --contiguous, or islands that no switch connects */
    QBOT_OBSTACLE_BINDING = 1 << 6,     /* the CPUs beside its GPUs may be taken */
    QBOT_OBSTACLE_CPU_CAP = 1 << 7,     /* the partition may have used up its part of the node */
    QBOT_OBSTACLE_SHARED_CPUS = 1 << 8, /* its jobs may differ from this one in sharing CPUs */
    QBOT_OBSTACLE_NOT_MODELLED = 1 << 9,
    QBOT_OBSTACLE_ALL = (1 << 10) - 1,
} QbotObstacles;
