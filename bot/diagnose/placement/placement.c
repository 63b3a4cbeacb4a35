#include "bot/diagnose/placement/placement.h"

#include "bot/diagnose/placement/network.h"
#include "bot/diagnose/placement/selection.h"

gboolean
qbot_node_suits(const QbotJobRequest *request, const QbotNodeFilter *filter, const QbotNode *node)
{
    if (!qbot_filter_passes(filter, node) || qbot_node_set_has(request->extras->excluded, node) ||
        qbot_is_off_the_tree(request, node))
        return FALSE;
    for (guint choice = 0; choice < qbot_count_feature_choices(request); choice++) {
        if (qbot_node_capacity(request, node, QBOT_NEED_ALL, filter->in_use, choice).tasks > 0)
            return TRUE;
    }
    return FALSE;
}

/* With --gpus-per-task, a CPU is of no use to the job without a GPU to go with it. */
static gint64
cpus_of_use(const QbotSelection *selection, const QbotCandidate *candidate)
{
    const QbotJobRequest *request = selection->request;
    gint64 cpus = candidate->capacity.cpus;

    for (guint i = 0; i < request->extras->gres_count; i++) {
        const QbotGresRequest *gres = &request->extras->gres[i];

        if (gres->per_task == 0)
            continue;

        gint64 tasks =
            qbot_usable_gres_on(request, candidate->node, gres, selection->filter->in_use) / gres->per_task;

        cpus = MIN(cpus, qbot_multiply(tasks, MAX(request->cpus_per_task,
                                                  gres->per_task * qbot_cpus_per_gres(request, gres))));
    }
    return cpus;
}

QbotPlacement
qbot_place_among(const QbotJobRequest *request, const QbotNodeFilter *filter, const GPtrArray *nodes)
{
    QbotSelection selection = qbot_selection_new(request, filter, nodes);
    QbotPlacement best = {0};

    for (guint choice = 0; choice < qbot_count_feature_choices(request); choice++) {
        QbotPlacement placement = {0};
        gint64 taken = 0;

        qbot_selection_gather(&selection, choice);
        /* The nodes with the most GRES need not be those with the most CPUs, so several are tried first. */
        for (guint first = 0; !placement.fits &&
                              first < MIN(selection.count, selection.job_gres ? QBOT_MOST_FIRST_CHOICES : 1U);
             first++)
            placement.fits = qbot_selection_fill(&selection, first, request->min_nodes);
        for (const QbotCandidate *at = selection.candidates; at < selection.candidates + selection.count;
             at++) {
            taken += at->taken;
            placement.nodes += at->count;
            placement.cpus += at->count * cpus_of_use(&selection, at);
            if (at->named || !selection.candidates[0].named ||
                request->max_nodes > request->extras->named->nodes->len)
                placement.groups |= G_GUINT64_CONSTANT(1) << (at->node->group % 64);
        }
        placement.several = taken > 1;
        if (placement.fits && best.fits)
            best.groups |= placement.groups;
        else if (placement.fits || (!best.fits && placement.nodes > best.nodes))
            best = placement;
    }
    g_free(selection.candidates);
    return best;
}

QbotPlacement
qbot_place(const QbotJobRequest *request, const QbotNodeFilter *filter)
{
    /* A set of nodes knows how many it has of each group, but not how many of those are free. */
    gboolean one_by_one =
        filter->in_use != 0 && (request->extras->named != NULL || request->extras->excluded != NULL);
    QbotPlacement placement =
        qbot_place_among(request, filter, one_by_one ? request->partition->nodes->nodes : NULL);
    gboolean may_span = placement.several || (request->extras->switches > 0 && request->wanted_nodes > 1);

    placement.fits = placement.fits && (!may_span || qbot_network_allows(request, filter));
    return placement;
}
