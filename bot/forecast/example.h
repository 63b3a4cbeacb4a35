/* What the two predictors learn from, and what they answer. */
#pragma once

#include <math.h>

#include "bot/forecast/features.h"

/* Shorter waits are all alike to a person, so no effort goes into telling them apart. */
#define QBOT_SHORTEST_WAIT (5 * QBOT_MINUTE)

/* Waits are predicted as logarithms, on which the shortest is 0. */
static inline float
qbot_log_wait(gint64 seconds)
{
    return seconds > QBOT_SHORTEST_WAIT ? logf((float)seconds / (float)QBOT_SHORTEST_WAIT) : 0;
}

enum {
    QBOT_EARLIEST,
    QBOT_LIKELY,
    QBOT_LATEST,
    QBOT_QUANTILE_COUNT,
};

/* The share of the jobs that should have started by each: 10%, 50% and 90%. */
static inline float
qbot_quantile_share(guint quantile)
{
    return 0.1F + 0.4F * (float)quantile;
}

typedef struct {
    float at[QBOT_QUANTILE_COUNT];
} QbotQuantiles;

/* A job that was chosen to be learnt from. It is counted by reference, with g_rc_box_acquire(). */
typedef struct {
    const QbotWaiter *waiter; /* NULL once it has stopped waiting */
    guint32 task;             /* how many of the waiter's tasks were before it */
    guint32 eligible;
    gint64 wait_ended_at;
    gboolean started;
    gboolean in_basis; /* its first example is still kept */
    float weight;      /* how many jobs of its owner's burst it stands for */
} QbotSample;

/* One look at such a job while it waited. */
typedef struct {
    QbotFeatureVector features;
    QbotSample *sample;
    gint64 time;
    float likely; /* as predicted then */
    gboolean is_first;
} QbotExample;

/* How long the job went on waiting after that time. Unless it has started, this is only a lower bound. */
static inline gint64
qbot_sample_wait_after(const QbotSample *sample, gint64 time, gint64 now)
{
    return (sample->waiter != NULL ? now : sample->wait_ended_at) - time;
}

enum {
    QBOT_EXAMPLES_KEPT = 8192
};

/* The latest examples, in a ring. */
typedef struct {
    QbotExample *ring;
    guint64 added;
} QbotExamples;

/* Draws one at random, with a mild preference for the newer ones. There must be at least one. */
static inline const QbotExample *
qbot_examples_draw(const QbotExamples *examples, GRand *random)
{
    float age = powf((float)g_rand_int(random) / (float)G_MAXUINT32, 1.3F);
    guint64 kept = MIN(examples->added, QBOT_EXAMPLES_KEPT), back = (guint64)(age * (float)kept);

    return &examples->ring[(examples->added - 1 - MIN(back, kept - 1)) % QBOT_EXAMPLES_KEPT];
}
