/* A job's request as one partition would take it: with its defaults, and CPUs raised to cover the memory. */
#pragma once

#include "bot/cluster/snapshot.h"
#include "bot/diagnose/placement/bound.h"

/* The placement cache is keyed on the bytes of this struct, so a new member needs no further care. */
typedef struct QBOT_PACKED {
    const QbotSettings *settings;
    const QbotPartition *partition;
    const QbotExtras *extras;
    gint64 min_nodes;
    gint64 max_nodes;    /* the most that it can be spread over */
    gint64 wanted_nodes; /* what Slurm gives it where it can */
    gint64 tasks, cpus_per_task, cpus, cpus_per_node;
    gint64 tasks_per_node; /* 0 is any number */
    gboolean whole_nodes;
    QbotMemory memory;
    gboolean all_memory;
    gint64 memory_over_cap; /* for each node, where the partition refuses that much; else 0 */
    gboolean raised_for_memory;
    gboolean node_raised;  /* cpus_per_node was raised so, and cpus_per_task was not */
    gboolean spare_cpus;   /* it asks each node for more CPUs than its tasks are sure to use there */
    gint64 featured_nodes; /* the least that meet the counts of its features */
    QbotBound bound;       /* for a fix: where Slurm has been seen to go either way, assume the worse */
} QbotJobRequest;

QbotJobRequest qbot_job_request(const QbotSnapshot *snapshot, const QbotJob *job,
                                const QbotPartition *partition, const QbotQos *qos, QbotBound bound);

/* The CPUs and memory that go with each device, asked for or by default; 0 is none. */
gint64 qbot_cpus_per_gres(const QbotJobRequest *request, const QbotGresRequest *gres);
gint64 qbot_memory_per_gres(const QbotJobRequest *request, const QbotGresRequest *gres);

/* The least that each node must have of it. */
gint64 qbot_gres_per_node(const QbotJobRequest *request, const QbotGresRequest *gres);

static inline gint64
qbot_divide_up(gint64 amount, gint64 unit)
{
    return amount <= 0 ? 0 : (amount - 1) / unit + 1;
}

/* Both stop at QBOT_UNLIMITED. */
static inline gint64
qbot_add(gint64 a, gint64 b)
{
    gint64 sum = 0;

    return __builtin_add_overflow(a, b, &sum) ? QBOT_UNLIMITED : sum;
}

static inline gint64
qbot_multiply(gint64 a, gint64 b)
{
    gint64 product = 0;

    return __builtin_mul_overflow(a, b, &product) ? QBOT_UNLIMITED : product;
}
