/* Tries a job on a partition's nodes, as Slurm's node selection would. */
#pragma once

#include "bot/diagnose/placement/node_capacity.h"

/* Says which of a partition's nodes may be used. All zero means every node, as if none were busy, broken or
 * reserved. */
typedef struct QBOT_PACKED {
    gboolean in_service;                  /* leave out nodes that are down or drained */
    QbotNeeds in_use;                     /* leave out what running jobs hold of these resources */
    const QbotReservation *within;        /* nullable */
    const QbotNode *like;                 /* nullable: only nodes of its group */
    guint island;                         /* if not 0: only nodes of this island */
    const QbotReservation *const *barred; /* leave out the nodes of these */
    guint barred_count;
} QbotNodeFilter;

typedef struct {
    gboolean fits;
    gboolean several;   /* it takes more than one node */
    gint64 nodes, cpus; /* summed over every node that could hold part of the job */
    guint64 groups;     /* the groups of those nodes: bit n for group n, modulo 64 */
} QbotPlacement;

/* The least and the most that the job would be given, indexed by TRES, over the sets of nodes that Slurm
 * might pick. */
typedef struct {
    gint64 least[QBOT_TRES_MOST], most[QBOT_TRES_MOST];
    gint64 least_per_node[QBOT_TRES_MOST], most_per_node[QBOT_TRES_MOST];
} QbotAllocation;

QbotPlacement qbot_place(const QbotJobRequest *request, const QbotNodeFilter *filter);

/* The same with no regard to the network. nodes, a nullable array of QbotNode, narrows the choice. */
QbotPlacement qbot_place_among(const QbotJobRequest *request, const QbotNodeFilter *filter,
                               const GPtrArray *nodes);

/* Whether the node could take some of the job. */
gboolean qbot_node_suits(const QbotJobRequest *request, const QbotNodeFilter *filter, const QbotNode *node);

/* If the job does not fit, the allocation is what it asks for. least_per_node takes extra work, and is valid
 * only with per_node. */
void qbot_allocate(const QbotSnapshot *snapshot, const QbotJobRequest *request, const QbotNodeFilter *filter,
                   gboolean per_node, QbotAllocation *allocation);

gboolean qbot_filter_passes(const QbotNodeFilter *filter, const QbotNode *node);
