/* The numbers from which a wait is predicted: the request, the time, and the state of each of its groups. */
#pragma once

#include "bot/forecast/groups.h"

/* Counts and durations are given as logarithms. */
typedef struct {
    float ahead;       /* the waiting jobs that became eligible earlier */
    float running;     /* jobs */
    float oldest;      /* how long the first waiting job has waited */
    float since_start; /* since a job last started */
    float recent_wait; /* of the jobs that started lately */
    float by_rate;     /* how long those ahead take to start, at the rate of the last hours */
    float by_progress; /* the same, at the rate at which they have gone since this job came */
    float by_limits;   /* the same, if every job runs to its time limit */
    float backlog;     /* for an owner, the same by their usual run times; else waiting CPUs over the peak */
    float room;        /* the CPUs short of the peak, over the job's */
    float running_for; /* the mean over the running jobs */
    float running_until; /* the mean time to their limits */
} QbotGroupFeatures;

typedef struct {
    float cpus, gpus, time_limit, run_time;
    float waited, has_waited;
    float time_of_day[4], friday, weekend;
    QbotGroupFeatures groups[QBOT_GROUP_COUNT];
} QbotNamedFeatures;

enum {
    QBOT_FEATURE_COUNT = sizeof(QbotNamedFeatures) / sizeof(float)
};

typedef union {
    QbotNamedFeatures named;
    float all[QBOT_FEATURE_COUNT];
} QbotFeatureVector;

/* Describes the waiter's task that has tasks_before of its own still ahead of it. */
void qbot_features_measure(const QbotWaiter *waiter, guint32 tasks_before, gint64 now,
                           QbotFeatureVector *features);
