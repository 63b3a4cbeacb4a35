/* QOS and associations: their limits, and what is in use. */
#pragma once

#include "bot/base/base.h"

/* Places in the controller's list of TRES. The first five never move. */
enum {
    QBOT_TRES_NONE = -1,
    QBOT_TRES_CPU,
    QBOT_TRES_MEMORY,
    QBOT_TRES_ENERGY,
    QBOT_TRES_NODE,
    QBOT_TRES_BILLING,
    QBOT_TRES_FIXED,
    QBOT_TRES_MOST = 256, /* limits on any beyond are not read */
};

typedef enum {
    QBOT_LIMIT_WALL,
    QBOT_LIMIT_PER_JOB,
    QBOT_LIMIT_PER_NODE,
    QBOT_LIMIT_MINUTES_PER_JOB,
    QBOT_LIMIT_LEAST_PER_JOB,
    QBOT_LIMIT_USER_JOBS,
    QBOT_LIMIT_ACCOUNT_JOBS,
    QBOT_LIMIT_GROUP_JOBS,
    QBOT_LIMIT_USER_TRES,
    QBOT_LIMIT_ACCOUNT_TRES,
    QBOT_LIMIT_GROUP_TRES,
    QBOT_LIMIT_USER_RUN_MINUTES,
    QBOT_LIMIT_ACCOUNT_RUN_MINUTES,
    QBOT_LIMIT_GROUP_RUN_MINUTES,
    QBOT_LIMIT_GROUP_MINUTES,
    QBOT_LIMIT_GROUP_WALL,
    QBOT_LIMIT_USER_SUBMITTED,
    QBOT_LIMIT_ACCOUNT_SUBMITTED,
    QBOT_LIMIT_GROUP_SUBMITTED,
} QbotLimitKind;

/* Times are minutes here, as in Slurm. */
typedef struct {
    QbotLimitKind kind;
    int tres;
    gint64 value;
} QbotLimit;

/* The arrays go by TRES; NULL is all zero. */
typedef struct {
    gint64 running, submitted, wall_spent;
    const gint64 *tres, *run_minutes, *spent_minutes;
} QbotUsage;

/* Only the limits that are set. */
typedef struct {
    const QbotLimit *items;
    guint count;
} QbotLimits;

typedef struct {
    guint32 id;
    const char *name;
    QbotLimits limits;
    QbotUsage usage;
    GHashTable *user_usage;    /* nullable: uid → QbotUsage */
    GHashTable *account_usage; /* nullable: name → QbotUsage */
    gboolean lifts_time, lifts_min_nodes, lifts_max_nodes, overrides_partition;
    gboolean denies_on_limit, needs_reservation, never_decays, preemptible;
    gboolean scales_time; /* usage_factor counts in the checks too */
    double usage_factor;
    double limit_factor;    /* 0 is none */
    double usage_threshold; /* 0 is none */
    double priority;        /* from 0 to 1 */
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
    double fair_share; /* from 0 to 1; negative where it is unknown */
} QbotAssociation;
