/* The causes that a finding can have. Each has a template, templates/causes/NAME.mustache. */
#pragma once

#include "bot/base/base.h"

/* A worse verdict has a higher number. The store holds these numbers, so they must not change. */
typedef enum {
    QBOT_VERDICT_SCHEDULED = 0, /* it waits as its owner asked it to */
    QBOT_VERDICT_WAITING = 1,   /* it will start by itself in its turn */
    QBOT_VERDICT_BLOCKED = 2,   /* it waits for something to be repaired, or to end */
    QBOT_VERDICT_NEVER = 3,     /* it will not start unless somebody acts */
} QbotVerdict;

const char *qbot_verdict_name(QbotVerdict verdict);

#define QBOT_LIMIT_REASONS "QOS*,Assoc*,Max*PerAccount,Max*PerUser"
#define QBOT_FIT_REASONS "BadConstraints,PartitionConfig,PartitionNodeLimit,Constraints"

/* Each row has the constant, the released name, and the reasons that Slurm shows for this cause. Where a job
 * has several findings with the same verdict, the one that comes first here is its root cause. Only names are
 * stored, so a row may be inserted anywhere. */
#define QBOT_CAUSES(X)                                                                                       \
    X(DEPENDENCY_FAILED, "dependency-failed", "DependencyNeverSatisfied")                                    \
    X(DEPENDENCY_REQUEUED, "dependency-requeued", "DependencyNeverSatisfied")                                \
    X(SINGLETON_PARTS, "singleton-parts", "Dependency")                                                      \
    X(INVALID_ACCOUNT, "invalid-account", "InvalidAccount")                                                  \
    X(INVALID_QOS, "invalid-qos", "InvalidQOS")                                                              \
    X(PARTITION_ACCESS, "partition-access", "PartitionConfig,AccountNotAllowed,QOSNotAllowed")               \
    X(PARTITION_TIME_LIMIT, "partition-time-limit", "PartitionTimeLimit")                                    \
    X(NODE_COUNT_LOST, "node-count-lost", "PartitionNodeLimit")                                              \
    X(PARTITION_MAX_NODES, "partition-max-nodes", "PartitionNodeLimit")                                      \
    X(PARTITION_MIN_NODES, "partition-min-nodes", "PartitionNodeLimit")                                      \
    X(PARTITION_MEMORY_LIMIT, "partition-memory-limit", "MaxMemPerLimit")                                    \
    X(PARTITION_TOO_SMALL, "partition-too-small", QBOT_FIT_REASONS)                                          \
    X(RESERVATION_UNUSABLE, "reservation-unusable", "Reservation*")                                          \
    X(NAMED_NODE_UNFIT, "named-node-unfit", QBOT_FIT_REASONS ",ReqNodeNotAvail")                             \
    X(NO_NODE_FITS, "no-node-fits", QBOT_FIT_REASONS)                                                        \
    X(TOO_FEW_NODES, "too-few-nodes", QBOT_FIT_REASONS)                                                      \
    X(NO_NODES_TOGETHER, "no-nodes-together", QBOT_FIT_REASONS)                                              \
    X(SHARDS_ON_WHOLE_NODES, "shards-on-whole-nodes", "Resources")                                           \
    X(TOO_FEW_LICENCES, "too-few-licences", "Licenses")                                                      \
    X(LIMIT_TIME, "limit-time", "*MaxWall*")                                                                 \
    X(LIMIT_EXCEEDED, "limit-exceeded", QBOT_LIMIT_REASONS)                                                  \
    X(LIMIT_MINIMUM, "limit-minimum", "QOSMin*")                                                             \
    X(BUDGET_TOO_SMALL, "budget-too-small", "*Grp*Minutes*,*GrpWall*")                                       \
    X(NO_TIME_LIMIT, "no-time-limit", "*Minutes*")                                                           \
    X(RESERVATION_GAP, "reservation-gap", "ReqNodeNotAvail")                                                 \
    X(DEADLINE_MISSED, "deadline-missed", "")                                                                \
    X(MAINTENANCE, "maintenance", "ReqNodeNotAvail")                                                         \
    X(PARTITION_DOWN, "partition-down", "PartitionDown,PartitionInactive")                                   \
    X(NODES_OUT_OF_SERVICE, "nodes-out-of-service", "ReqNodeNotAvail")                                       \
    X(CLOUD_NODES_DOWN, "cloud-nodes-down", "ReqNodeNotAvail,Resources")                                     \
    X(NODES_RESERVED, "nodes-reserved", "ReqNodeNotAvail")                                                   \
    X(LICENCES_RESERVED, "licences-reserved", "Licenses")                                                    \
    X(BUDGET_SPENT, "budget-spent", "*Grp*Minutes*,*GrpWall*")                                               \
    X(FAIR_SHARE_TOO_LOW, "fair-share-too-low", "QOSUsageThreshold")                                         \
    X(HELD_BY_STAFF, "held-by-staff", "JobHeldAdmin")                                                        \
    X(HELD_REQUEUE_LIMIT, "held-requeue-limit", "JobHoldMaxRequeue")                                         \
    X(HELD_AFTER_REQUEUE, "held-after-requeue", "JobHeldUser")                                               \
    X(HELD_RESERVATION_DELETED, "held-reservation-deleted", "ReservationDeleted")                            \
    X(HELD_BAD_CONSTRAINTS, "held-bad-constraints", "BadConstraints")                                        \
    X(ACCESS_RESTORED, "access-restored", "InvalidQOS,InvalidAccount")                                       \
    X(HELD_BY_OWNER, "held-by-owner", "JobHeldUser")                                                         \
    X(DEPENDENCY_STUCK, "dependency-stuck", "Dependency")                                                    \
    X(LIMIT_IN_USE, "limit-in-use", QBOT_LIMIT_REASONS)                                                      \
    X(BUDGET_CLAIMED, "budget-claimed", "*Grp*Minutes*")                                                     \
    X(LICENCES_IN_USE, "licences-in-use", "Licenses")                                                        \
    X(REQUEUE_LOOP, "requeue-loop", "BeginTime")                                                             \
    X(REQUEUED, "requeued", "BeginTime")                                                                     \
    X(OTHER_REASON, "other-reason", "")                                                                      \
    X(QUEUE, "queue", "Priority,Resources")                                                                  \
    X(SCRONTAB, "scrontab", "BeginTime")                                                                     \
    X(BEGINS_LATER, "begins-later", "BeginTime")                                                             \
    X(DEPENDENCY_ALIVE, "dependency-alive", "Dependency")                                                    \
    X(RESERVATION_AHEAD, "reservation-ahead", "Reservation")                                                 \
    X(ARRAY_THROTTLE, "array-throttle", "JobArrayTaskLimit")                                                 \
    X(DEADLINE, "deadline", "")                                                                              \
    X(NODES_COMPLETING, "nodes-completing", "")                                                              \
    X(NODES_RESTARTING, "nodes-restarting", "")                                                              \
    X(NODES_NOT_SHARED, "nodes-not-shared", "")                                                              \
    X(GPUS_SPLIT, "gpus-split", "")                                                                          \
    X(WAITS_FOR_SWITCH, "waits-for-switch", "")                                                              \
    X(NODES_APART, "nodes-apart", "")                                                                        \
    X(GPU_BINDING, "gpu-binding", "")                                                                        \
    X(PARTITION_CPU_CAP, "partition-cpu-cap", "")                                                            \
    X(CPUS_SHARED, "cpus-shared", "")                                                                        \
    X(NOT_MODELLED, "not-modelled", "")                                                                      \
    X(LIMIT_NOT_REACHED, "limit-not-reached", QBOT_LIMIT_REASONS)                                            \
    X(PRIORITY_TIER, "priority-tier", "")                                                                    \
    X(PREEMPTION, "preemption", "")                                                                          \
    X(LOW_PRIORITY, "low-priority", "")                                                                      \
    X(START_ESTIMATE, "start-estimate", "")                                                                  \
    X(LIMIT_ON_SOME_NODES, "limit-on-some-nodes", QBOT_LIMIT_REASONS)                                        \
    X(MAYBE_NO_TIME_LIMIT, "maybe-no-time-limit", "")                                                        \
    X(OTHER_PARTITION, "other-partition", "")                                                                \
    X(HIDDEN, "hidden", "")

#define QBOT_CAUSE_CONSTANT(constant, name, reasons) QBOT_CAUSE_##constant,
typedef enum {
    QBOT_CAUSES(QBOT_CAUSE_CONSTANT) QBOT_CAUSE_COUNT
} QbotCause;

/* This cause and those after it are notes: they add to the explanation and decide no verdict. */
#define QBOT_CAUSE_FIRST_NOTE QBOT_CAUSE_NODES_COMPLETING

const char *qbot_cause_name(QbotCause cause);

/* Whether the reason is one that Slurm shows for this cause. */
gboolean qbot_cause_has_reason(QbotCause cause, const char *reason);

/* Whether reason is in a comma list of patterns such as "QOS*". */
gboolean qbot_reason_in(const char *reason, const char *patterns);
