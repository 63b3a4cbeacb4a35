/* How many of a job's tasks and CPUs one node can hold. */
#pragma once

#include "bot/diagnose/placement/request.h"

/* The kinds of thing that a job needs of each node. These numbers are part of stored problem keys, so they
 * must not change. */
typedef enum {
    QBOT_NEED_CPUS = 1 << 0,
    QBOT_NEED_MEMORY = 1 << 1,
    QBOT_NEED_GRES = 1 << 2,
    QBOT_NEED_FEATURES = 1 << 3,
    QBOT_NEED_DISK = 1 << 4,
    QBOT_NEED_LAYOUT = 1 << 5, /* sockets, cores and threads */
    QBOT_NEED_ALL = (1 << 6) - 1,
} QbotNeeds;

typedef struct {
    gint64 tasks, cpus; /* both 0 where the node will not do */
} QbotNodeCapacity;

/* Tests only the needs in the first mask. For those in in_use, what running jobs hold is taken away. choice
 * says which alternative of a constraint such as "[a|b]" to test. */
QbotNodeCapacity qbot_node_capacity(const QbotJobRequest *request, const QbotNode *node, QbotNeeds needs,
                                    QbotNeeds in_use, guint choice);

/* Whether Slurm may pick this node for the job, then find it too small, and try no other. */
gboolean qbot_may_fail_once_selected(const QbotJobRequest *request, const QbotNode *node, guint choice);

/* How many GRES of the requested name and model the node has, or has free. */
gint64 qbot_gres_on(const QbotJobRequest *request, const QbotNode *node, const QbotGresRequest *gres,
                    gboolean only_free);

/* How many of them the job could use there, given that each needs its share of CPUs and memory. */
gint64 qbot_usable_gres_on(const QbotJobRequest *request, const QbotNode *node, const QbotGresRequest *gres,
                           QbotNeeds in_use);

/* How many of a core's hardware threads the job uses. Slurm charges it for all of them. */
gint64 qbot_threads_used(const QbotJobRequest *request, const QbotNode *node);

/* The number of CPUs by which --mem-per-cpu is multiplied when the job takes the whole node. */
gint64 qbot_whole_node_cpus(const QbotJobRequest *request, const QbotNode *node);

/* How many CPUs Slurm hands out at a time: one, those of a core, or those of a socket. */
gint64 qbot_cpu_unit(const QbotJobRequest *request, const QbotNode *node);

/* The most CPUs of the node that the partition may use, by MaxCPUsPerNode and MaxCPUsPerSocket. */
gint64 qbot_cpu_cap(const QbotPartition *partition, const QbotNode *node);

/* Some nodes of one group that could hold part of a job. */
typedef struct {
    const QbotNode *node;
    gint64 count, taken;       /* how many there are, and how many the placement takes */
    QbotNodeCapacity capacity; /* of each */
    gint64 rank;               /* higher is taken first */
    gboolean named;            /* it is one node of the job's --nodelist */
} QbotCandidate;
