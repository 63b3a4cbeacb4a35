/* What a job would ask of one partition: its own request, with that partition's defaults filled in and its
 * CPUs raised where the partition's MaxMemPerCPU demands that. */
#pragma once

#include "bot/cluster/snapshot.h"
#include "bot/diagnose/placement/bound.h"
#include "bot/diagnose/placement/obstacle.h"

/* The placement cache is keyed on the bytes of this struct, so a new member needs no further care. */
typedef struct QBOT_PACKED {
    const QbotSettings *settings;
    const QbotPartition *partition;
    const QbotExtras *extras;
    gint64 min_nodes;
    gint64 max_nodes;    /* the most that it can be spread over */
    gint64 wanted_nodes; /* the top of a range such as -N 2-4, which Slurm prefers */
    gint64 tasks, cpus_per_task, cpus, cpus_per_node;
    gint64 tasks_per_node; /* 0 is any number */
    gint64 task_share;     /* with --ntasks-per-gpu, the tasks that each node must have CPUs for; else 0 */
    gboolean whole_nodes;  /* it shares no node, as with --exclusive */
    QbotMemory memory;
    gboolean all_memory;        /* it takes all of each node's memory, as with --mem=0 */
    gint64 memory_over_cap;     /* the memory for each node if that is over MaxMemPerNode; else 0 */
    gboolean raised_for_memory; /* CPUs were added to stay within MaxMemPerCPU */
    gboolean node_raised;       /* they were added to cpus_per_node and not to each task */
    gboolean spare_cpus;        /* it asks each node for more CPUs than its tasks may use */
    gint64 featured_nodes;      /* the fewest nodes that meet a constraint such as "a*2&b*1" */
    QbotBound bound;            /* which way to go where Slurm has been seen to go both */
    gint32 kept_cpus_per_gpu;   /* the DefCpuPerGPU of a partition that an update takes it out of */
    gboolean cpus_asked;        /* the job gave --cpus-per-task */
    guint32 uid;                /* the owner's, where some node is kept for one user; else 0 */
    QbotObstacles waived;       /* those that placement is to overlook */
} QbotJobRequest;

static inline gboolean
qbot_heeds(const QbotJobRequest *request, QbotObstacles obstacle)
{
    return (request->waived & obstacle) == 0;
}

/* Whether the job may be put on CPUs that other jobs are using. */
static inline gboolean
qbot_shares_cpus(const QbotJobRequest *request)
{
    return request->partition->jobs_per_cpu > 1 &&
           (request->partition->forces_sharing || request->extras->oversubscribes);
}

QbotJobRequest qbot_job_request(const QbotSnapshot *snapshot, const QbotJob *job,
                                const QbotPartition *partition, const QbotQos *qos, QbotBound bound);

/* The CPUs and the memory that go with each GPU or other GRES, whether asked for or by default. 0
 * means none. */
gint64 qbot_cpus_per_gres(const QbotJobRequest *request, const QbotGresRequest *gres);
gint64 qbot_memory_per_gres(const QbotJobRequest *request, const QbotGresRequest *gres);

/* The least of this GRES that each of the job's nodes must have. */
gint64 qbot_gres_per_node(const QbotJobRequest *request, const QbotGresRequest *gres);

/* The most CPUs that DefCpuPerGPU gives each of the job's GPUs in any of its partitions; 0 if it gives none.
 */
gint64 qbot_default_cpus_per_gpu(const QbotJob *job);

/* Whether the node's GRES are of the kind that is asked for. */
gboolean qbot_gres_matches(const QbotGres *present, const QbotGresRequest *gres);

static inline gint64
qbot_divide_up(gint64 amount, gint64 unit)
{
    return amount <= 0 ? 0 : (amount - 1) / unit + 1;
}

/* These two give QBOT_UNLIMITED where the result would overflow. */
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

/* The CPUs that a node must have for the job, which can be more than the job takes there. */
static inline gint64
qbot_cpus_required(const QbotJobRequest *request)
{
    return MAX(request->cpus_per_node, qbot_multiply(request->task_share, request->cpus_per_task));
}

/* Gives the request of an updated job the CPUs that DefCpuPerGPU gave the job before the update. */
void qbot_keep_default_gpu_cpus(QbotJobRequest *request, const QbotJob *before);
