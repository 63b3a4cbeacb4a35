/* Which nodes a job of several may be given together: those that switches connect, those on few enough
 * switches for --switches, or neighbours in Slurm's list for --contiguous. */
#pragma once

#include "bot/diagnose/placement/placement.h"

/* Whether Slurm goes by the tree of switches for this job, and whether it gives the job only neighbours. */
gboolean qbot_follows_switches(const QbotJobRequest *request);
gboolean qbot_needs_neighbours(const QbotJobRequest *request);

/* Whether the node is missing from the tree of switches, so that Slurm gives it to no job that goes by the
 * tree. Only the pessimistic bound says so, because a tree that was misread must not make every job hopeless.
 */
gboolean qbot_is_off_the_tree(const QbotJobRequest *request, const QbotNode *node);

/* For a job that fits with no regard to the network. --switches is only a wish, so it counts only for nodes
 * that are free now. */
gboolean qbot_network_allows(const QbotJobRequest *request, const QbotNodeFilter *filter);

/* The most nodes that suit the job and lie together: in one row of neighbours, on one island or, with
 * on_one_switch, on one leaf switch. */
gint64 qbot_most_nodes_together(const QbotJobRequest *request, const QbotNodeFilter *filter,
                                gboolean on_one_switch);
