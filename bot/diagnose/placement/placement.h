/* Tries a job on a partition's nodes, as Slurm's node selection would. */
#pragma once

#include "bot/diagnose/placement/node_capacity.h"

/* Which of the nodes may be used. All zero is every node, as if the cluster were empty and well. */
typedef struct QBOT_PACKED {
    gboolean in_service;
    QbotNeeds in_use;              /* if any: only what is free now, and of these */
    const QbotReservation *within; /* nullable */
    const QbotNode *like;          /* nullable: only nodes of its group */
    const QbotReservation *const *barred;
    guint barred_count;
} QbotNodeFilter;

typedef struct {
    gboolean fits;
    gint64 nodes, cpus; /* all that the nodes that would do have to offer */
    guint64 groups;     /* a bit for each group of those nodes, modulo 64 */
} QbotPlacement;

/* What the job would be given, by TRES. Which nodes it gets is up to Slurm, hence two bounds. */
typedef struct {
    gint64 least[QBOT_TRES_MOST], most[QBOT_TRES_MOST];
    gint64 least_per_node[QBOT_TRES_MOST], most_per_node[QBOT_TRES_MOST];
} QbotAllocation;

QbotPlacement qbot_place(const QbotJobRequest *request, const QbotNodeFilter *filter);

/* Where the job does not fit, the bounds are what it asks for. least_per_node holds only with per_node. */
void qbot_allocate(const QbotSnapshot *snapshot, const QbotJobRequest *request, const QbotNodeFilter *filter,
                   gboolean per_node, QbotAllocation *allocation);

gboolean qbot_filter_passes(const QbotNodeFilter *filter, const QbotNode *node);
