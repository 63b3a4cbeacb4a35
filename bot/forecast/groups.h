/* The state of the queue, as running totals for each group of jobs that a job belongs to. */
#pragma once

#include "bot/forecast/job_log.h"
#include "bot/forecast/waiting_list.h"

typedef enum {
    QBOT_GROUP_OWN_ALIKE, /* the owner's jobs in the partition with about this size and time limit */
    QBOT_GROUP_OWNER,
    QBOT_GROUP_ALIKE, /* anyone's jobs in the partition with roughly this size and time limit */
    QBOT_GROUP_PARTITION,
    QBOT_GROUP_CLUSTER,
    QBOT_GROUP_COUNT,
} QbotGroupKind;

enum {
    QBOT_RECENT_WAITS = 30
};

/* A total that fades with time. */
typedef struct {
    double value;
    gint64 time;
} QbotFading;

typedef struct {
    guint64 key;
    gint64 last_used;

    QbotFading arrivals; /* the forecaster counts them, for an owner only */
    QbotWaitingList waiting;
    double waiting_cpus, waiting_work; /* work is CPUs times the time limit */

    gint64 running;
    double running_cpus;
    double start_sum;     /* of the running jobs' start times */
    double limit_end_sum; /* of their CPUs times the moment at which their time limits run out */
    QbotFading peak_cpus; /* which stands for what the group can have, since a log does not say */

    guint64 started, ended;
    QbotFading starts;
    float mean_log_wait, mean_log_share; /* share is the run time over the time limit */
} QbotGroup;

/* A group of the kind QBOT_GROUP_ALIKE. */
typedef struct {
    QbotGroup group;
    guint32 recent_waits[QBOT_RECENT_WAITS];
} QbotAlikeGroup;

/* A job that waits, or the waiting tasks of an array. */
typedef struct {
    guint32 eligible, cpus, gpus, time_limit;
    guint32 tasks, started;   /* how many still wait, and how many have started */
    QbotGroup *const *groups; /* one of each kind */
    QbotListPlace places[QBOT_GROUP_COUNT];
    guint32 ahead_at_first[QBOT_GROUP_COUNT];
    GSList *samples; /* the forecaster's: the tasks that it learns from, in order */
} QbotWaiter;

/* Returns: (transfer full): an empty table of groups. */
GHashTable *qbot_groups_new(void);

/* Puts the job at the end of the lists of its groups. */
void qbot_groups_add(GHashTable *groups, const QbotLoggedJob *job, gint64 now, QbotWaiter *waiter);

/* Describes a job that is on no list, and changes nothing: its tasks stay 0. The waiter points into found. */
void qbot_groups_peek(GHashTable *groups, const QbotLoggedJob *job, QbotGroup *found[QBOT_GROUP_COUNT],
                      QbotWaiter *waiter);

void qbot_waiter_remove_tasks(QbotWaiter *waiter, guint32 tasks);

/* The job counts as running from the first of these calls to the second. Both must get the same job. */
void qbot_groups_start(GHashTable *groups, const QbotLoggedJob *job, gint64 now);
void qbot_groups_end(GHashTable *groups, const QbotLoggedJob *job, gint64 now);

/* Forgets the groups that have had no job since that time. */
void qbot_groups_prune(GHashTable *groups, gint64 unused_since);

double qbot_group_starts_a_second(const QbotGroup *group, gint64 now);
double qbot_group_peak_cpus(const QbotGroup *group, gint64 now);

/* The first waiting job of a group of this kind, which must have one. */
const QbotWaiter *qbot_group_first_waiter(const QbotGroup *group, QbotGroupKind kind);

/* Multiplies by 1/e for each lifetime that has passed. */
double qbot_fading_at(const QbotFading *total, gint64 now, gint64 lifetime);

/* Puts a duration on the scale that the features use: 0 for none, and logarithmic above a few minutes. */
float qbot_log_duration(double seconds);
