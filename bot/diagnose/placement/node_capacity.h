/* What one node can hold of one job. */
#pragma once

#include "bot/diagnose/placement/request.h"

/* A job's requirements of each node. */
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

/* Only the needs in the mask count. With those in taken, what is in use now is gone. choice is for [a|b]. */
QbotNodeCapacity qbot_node_capacity(const QbotJobRequest *request, const QbotNode *node, QbotNeeds needs,
                                    QbotNeeds in_use, guint choice);

/* A node that Slurm may pick for the job and then fail to give it, without trying another. */
gboolean qbot_may_fail_once_selected(const QbotJobRequest *request, const QbotNode *node, guint choice);

/* How many of the devices that the request means the node has, or has free. */
gint64 qbot_gres_on(const QbotNode *node, const QbotGresRequest *gres, gboolean only_free);

/* How many of them the job could use there, given the CPUs and memory that go with each. */
gint64 qbot_usable_gres_on(const QbotJobRequest *request, const QbotNode *node, const QbotGresRequest *gres,
                           QbotNeeds in_use);

/* How many of a core's threads the job puts to work; it pays for all of them. */
gint64 qbot_threads_used(const QbotJobRequest *request, const QbotNode *node);

/* The CPUs for which a job that takes the whole node is given memory. */
gint64 qbot_whole_node_cpus(const QbotJobRequest *request, const QbotNode *node);

/* The CPUs that Slurm hands out at a time. */
gint64 qbot_cpu_unit(const QbotJobRequest *request, const QbotNode *node);

/* Some nodes of one kind, and how many of them a placement takes. */
typedef struct {
    const QbotNode *node;
    gint64 count, taken;
    QbotNodeCapacity capacity;
    gint64 rank;
    gboolean named;
} QbotCandidate;
