/* Takes nodes for a job, a few kinds at a time. Placement and allocation are both built on this. */
#pragma once

#include "bot/diagnose/placement/placement.h"
#include "bot/diagnose/placement/tres_totals.h"

/* To find the range of an allocation, at most this many node groups each get a turn at being taken first. */
enum {
    QBOT_MOST_FIRST_CHOICES = 12
};

typedef struct {
    const QbotJobRequest *request;
    const QbotNodeFilter *filter;
    const GPtrArray *among; /* nullable: QbotNode, to be taken one by one in place of the node groups */
    const QbotGresRequest *job_gres; /* nullable: GRES that are counted for the whole job (--gpus) */
    QbotCandidate *candidates;       /* named nodes, and then the largest first */
    guint count;
    gboolean ruled_out; /* by a named node that is unfit, or by one on which Slurm may fail */
} QbotSelection;

/* What the nodes taken so far leave the job short of. */
typedef struct {
    gint64 nodes, tasks, cpus, gres;
    gint64 allowed; /* nodes that may yet be taken */
} QbotShortfall;

/* The caller frees its candidates. */
QbotSelection qbot_selection_new(const QbotJobRequest *request, const QbotNodeFilter *filter,
                                 const GPtrArray *among);

/* Lists the candidates: each named node, and then the rest of each node group. */
void qbot_selection_gather(QbotSelection *selection, guint choice);

/* Takes the named nodes, then the candidate at index first, and then the largest, until the job has all that
 * it needs. Returns whether it has. */
gboolean qbot_selection_fill(QbotSelection *selection, guint first, gint64 nodes);

/* Starts a new attempt, in which only the named nodes are taken. */
QbotShortfall qbot_selection_begin(const QbotSelection *selection, gint64 nodes);

void qbot_selection_take(const QbotSelection *selection, QbotCandidate *from, gint64 count,
                         QbotShortfall *shortfall);

/* How many more of these nodes would be of use. */
gint64 qbot_selection_count_wanted(const QbotSelection *selection, const QbotCandidate *from,
                                   const QbotShortfall *shortfall);

gboolean qbot_shortfall_is_met(const QbotShortfall *shortfall);

guint qbot_count_feature_choices(const QbotJobRequest *request);
