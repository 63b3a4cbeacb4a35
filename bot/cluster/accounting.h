/* The two holders of limits in Slurm's accounting, and what is in use of each limit. A QOS (quality of
 * service) is a named set of limits that a job or a partition can have. An association is an account, or one
 * user within an account, and associations form a tree. */
#pragma once

#include "bot/base/base.h"

/* A TRES (trackable resource) is something that Slurm counts for limits, and is known by its index in the
 * controller's list. Slurm fixes the first five, and a site adds others such as "gres/gpu". */
enum {
    QBOT_TRES_NONE = -1,
    QBOT_TRES_CPU = 0,
    QBOT_TRES_MEMORY = 1,
    QBOT_TRES_ENERGY = 2,
    QBOT_TRES_NODE = 3,
    QBOT_TRES_BILLING = 4,
    QBOT_TRES_FIXED = 5,
    QBOT_TRES_MOST = 256, /* limits on any beyond are not read */
};

/* These numbers are part of stored problem keys. If one changed, owners would be told of their problems
 * again, so a new kind takes the next free number. */
typedef enum {
    QBOT_LIMIT_WALL = 0,                 /* MaxWall */
    QBOT_LIMIT_PER_JOB = 1,              /* MaxTRESPerJob */
    QBOT_LIMIT_PER_NODE = 2,             /* MaxTRESPerNode */
    QBOT_LIMIT_MINUTES_PER_JOB = 3,      /* MaxTRESMinsPerJob */
    QBOT_LIMIT_LEAST_PER_JOB = 4,        /* MinTRESPerJob */
    QBOT_LIMIT_USER_JOBS = 5,            /* MaxJobsPerUser */
    QBOT_LIMIT_ACCOUNT_JOBS = 6,         /* MaxJobsPerAccount */
    QBOT_LIMIT_GROUP_JOBS = 7,           /* GrpJobs */
    QBOT_LIMIT_USER_TRES = 8,            /* MaxTRESPerUser */
    QBOT_LIMIT_ACCOUNT_TRES = 9,         /* MaxTRESPerAccount */
    QBOT_LIMIT_GROUP_TRES = 10,          /* GrpTRES */
    QBOT_LIMIT_USER_RUN_MINUTES = 11,    /* MaxTRESRunMinsPerUser */
    QBOT_LIMIT_ACCOUNT_RUN_MINUTES = 12, /* MaxTRESRunMinsPerAccount */
    QBOT_LIMIT_GROUP_RUN_MINUTES = 13,   /* GrpTRESRunMins */
    QBOT_LIMIT_GROUP_MINUTES = 14,       /* GrpTRESMins */
    QBOT_LIMIT_GROUP_WALL = 15,          /* GrpWall */
    QBOT_LIMIT_USER_SUBMITTED = 16,      /* MaxSubmitJobsPerUser */
    QBOT_LIMIT_ACCOUNT_SUBMITTED = 17,   /* MaxSubmitJobsPerAccount */
    QBOT_LIMIT_GROUP_SUBMITTED = 18,     /* GrpSubmitJobs */
} QbotLimitKind;

/* Times are in minutes here, as they are in Slurm. tres is QBOT_TRES_NONE for a limit on jobs or on wall
 * time. */
typedef struct {
    QbotLimitKind kind;
    int tres;
    gint64 value;
} QbotLimit;

/* What is in use of a holder's limits. The arrays are indexed by TRES, and NULL means all zero. */
typedef struct {
    gint64 running, submitted, wall_spent;
    const gint64 *tres, *run_minutes, *spent_minutes;
} QbotUsage;

/* Only the limits that are set. */
typedef struct {
    const QbotLimit *items;
    guint count;
} QbotLimits;

/* What Slurm does to a running job to make room for another. */
typedef enum {
    QBOT_PREEMPT_NEVER,
    QBOT_PREEMPT_SUSPEND,
    QBOT_PREEMPT_REQUEUE,
    QBOT_PREEMPT_CANCEL,
} QbotPreemptMode;

/* Who can push whom, for the jobs of one partition or one QOS. */
typedef struct {
    QbotPreemptMode mode;
    const char *by,
        *of; /* nullable, for people: the partitions or QOS that preempt it, and that it preempts */
} QbotPreemption;

typedef struct {
    guint32 id;
    const char *name;
    QbotLimits limits;
    QbotUsage usage;
    GHashTable *user_usage;    /* nullable: uid → QbotUsage */
    GHashTable *account_usage; /* nullable: name → QbotUsage */
    /* These are the flags PartitionTimeLimit, PartitionMinNodes, PartitionMaxNodes and OverPartQOS. */
    gboolean lifts_time, lifts_min_nodes, lifts_max_nodes, overrides_partition;
    /* These are the flags DenyOnLimit, RequiresReservation and NoDecay, and whether another QOS can preempt
     * it. */
    gboolean denies_on_limit, needs_reservation, never_decays, preemptible;
    gboolean fills_any_gap; /* NoReserve on a cluster that preempts: backfill tries its jobs as very short */
    gboolean scales_time;   /* UsageFactorSafe: usage_factor scales a job's time in the checks */
    double usage_factor;
    double limit_factor;    /* 0 is none */
    double usage_threshold; /* 0 is none */
    double priority;        /* from 0 to 1 */
    QbotPreemption preemption;
} QbotQos;

typedef struct QbotAssociation {
    guint32 id;
    const char *account;
    const char *user;      /* NULL for the account's own */
    const char *partition; /* nullable */
    guint32 uid;
    const struct QbotAssociation *parent;       /* nullable */
    const struct QbotAssociation *next_of_user; /* nullable */
    QbotLimits limits;
    QbotUsage usage;
    const guint32 *qos_ids; /* those that it may use */
    guint qos_count;
    guint32 default_qos_id; /* 0 is none */
    gboolean is_default;    /* its account is the user's default one */
    double fair_share;      /* from 0 to 1; negative where it is unknown */
} QbotAssociation;
