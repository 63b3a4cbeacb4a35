#include "bot/diagnose/placement/selection.h"

#include "bot/diagnose/placement/network.h"
#include "bot/diagnose/quirks/node_selection.h"

#include <stdlib.h>

gboolean
qbot_filter_passes(const QbotNodeFilter *filter, const QbotNode *node)
{
    for (guint i = 0; i < filter->barred_count; i++) {
        if (qbot_node_set_has(filter->barred[i]->nodes, node))
            return FALSE;
    }
    return !(filter->in_service && node->out_of_service) &&
           (filter->island == 0 || filter->island == node->island) &&
           (filter->like == NULL || filter->like->group == node->group) &&
           (filter->within == NULL || qbot_node_set_has(filter->within->nodes, node));
}

static gint64
job_gres_on(const QbotSelection *selection, const QbotNode *node)
{
    return selection->job_gres
               ? qbot_usable_gres_on(selection->request, node, selection->job_gres, selection->filter->in_use)
               : 0;
}

static gboolean
add_candidate(QbotSelection *selection, const QbotNode *node, gint64 count, gboolean named, guint choice)
{
    if (count <= 0 || !qbot_filter_passes(selection->filter, node) ||
        qbot_is_off_the_tree(selection->request, node))
        return FALSE;
    selection->ruled_out |= selection->request->bound == QBOT_PESSIMISTIC &&
                            qbot_may_fail_once_selected(selection->request, node, choice);

    QbotNodeCapacity capacity =
        qbot_node_capacity(selection->request, node, QBOT_NEED_ALL, selection->filter->in_use, choice);

    if (capacity.tasks == 0)
        return FALSE;
    selection->candidates[selection->count++] = (QbotCandidate){
        .node = node,
        .count = count,
        .capacity = capacity,
        .named = named,
        .rank = named ? G_MAXINT64 : (MIN(job_gres_on(selection, node), G_MAXINT32) << 31) + capacity.tasks,
    };
    return TRUE;
}

static int
compare_ranks(const void *a, const void *b)
{
    gint64 first = ((const QbotCandidate *)a)->rank, second = ((const QbotCandidate *)b)->rank;

    return (first < second) - (first > second);
}

static void
gather_one_by_one(QbotSelection *selection, guint choice)
{
    const QbotExtras *extras = selection->request->extras;
    guint named = 0;

    QBOT_EACH (const QbotNode, node, selection->among) {
        if (qbot_node_set_has(extras->named, node))
            named++;
        else if (!qbot_node_set_has(extras->excluded, node))
            add_candidate(selection, node, 1, FALSE, choice);
    }
    selection->ruled_out |= extras->named != NULL && named < extras->named->nodes->len;
}

static void
gather_groups(QbotSelection *selection, guint choice)
{
    const QbotPartition *partition = selection->request->partition;
    const QbotNodeSet *named = selection->request->extras->named,
                      *excluded = selection->request->extras->excluded;
    const GPtrArray *groups = selection->filter->in_use != 0 ? partition->free_groups : partition->groups;

    QBOT_EACH (const QbotNodeGroup, group, groups) {
        guint kind = group->sample->group;

        add_candidate(selection, group->sample,
                      group->count - (named ? named->by_group[kind] : 0) -
                          (excluded ? excluded->by_group[kind] : 0),
                      FALSE, choice);
    }
}

void
qbot_selection_gather(QbotSelection *selection, guint choice)
{
    const QbotPartition *partition = selection->request->partition;
    const QbotNodeSet *named = selection->request->extras->named,
                      *excluded = selection->request->extras->excluded;

    selection->count = 0;
    selection->ruled_out = FALSE;
    for (guint i = 0; named != NULL && i < named->nodes->len; i++) {
        const QbotNode *node = named->nodes->pdata[i];

        if (!qbot_node_set_has(partition->nodes, node) || qbot_node_set_has(excluded, node) ||
            !add_candidate(selection, node, 1, TRUE, choice))
            selection->ruled_out = TRUE;
    }
    if (selection->among != NULL)
        gather_one_by_one(selection, choice);
    else
        gather_groups(selection, choice);
    if (selection->count > 1)
        qsort(selection->candidates, selection->count, sizeof(QbotCandidate), compare_ranks);
}

QbotSelection
qbot_selection_new(const QbotJobRequest *request, const QbotNodeFilter *filter, const GPtrArray *among)
{
    const QbotExtras *extras = request->extras;
    guint groups = (among != NULL         ? among
                    : filter->in_use != 0 ? request->partition->free_groups
                                          : request->partition->groups)
                       ->len;
    QbotSelection selection = {
        .request = request,
        .filter = filter,
        .among = among,
        .candidates =
            g_new(QbotCandidate, groups + (extras->named != NULL ? extras->named->nodes->len : 0) + 1),
    };

    for (guint i = 0; i < extras->gres_count; i++) {
        if (extras->gres[i].per_job > 0)
            selection.job_gres = &extras->gres[i];
    }
    return selection;
}

gint64
qbot_selection_count_wanted(const QbotSelection *selection, const QbotCandidate *from,
                            const QbotShortfall *shortfall)
{
    gint64 by_gres = qbot_divide_up(shortfall->gres, MAX(job_gres_on(selection, from->node), 1));
    gint64 by_cpus = MAX(qbot_divide_up(shortfall->tasks, from->capacity.tasks),
                         qbot_divide_up(shortfall->cpus, from->capacity.cpus));

    return MIN(MAX(MAX(shortfall->nodes, by_cpus), by_gres),
               MIN(from->count - from->taken, shortfall->allowed));
}

void
qbot_selection_take(const QbotSelection *selection, QbotCandidate *from, gint64 count,
                    QbotShortfall *shortfall)
{
    from->taken += count;
    shortfall->allowed -= count;
    shortfall->nodes -= count;
    shortfall->tasks -= count * from->capacity.tasks;
    shortfall->cpus -= count * from->capacity.cpus;
    shortfall->gres -= MIN(qbot_multiply(count, job_gres_on(selection, from->node)), MAX(shortfall->gres, 0));
}

QbotShortfall
qbot_selection_begin(const QbotSelection *selection, gint64 nodes)
{
    QbotShortfall shortfall = {.nodes = nodes,
                               .tasks = selection->request->tasks,
                               .cpus = selection->request->cpus,
                               .gres = selection->job_gres != NULL ? selection->job_gres->per_job : 0,
                               .allowed = selection->request->max_nodes};

    for (guint i = 0; i < selection->count; i++) {
        selection->candidates[i].taken = 0;
        qbot_selection_take(selection, &selection->candidates[i], selection->candidates[i].named, &shortfall);
    }
    return shortfall;
}

gboolean
qbot_shortfall_is_met(const QbotShortfall *shortfall)
{
    return shortfall->tasks <= 0 && shortfall->cpus <= 0 && shortfall->gres <= 0;
}

/* Whether enough candidates have each feature of a constraint such as "a*2", which asks for two nodes
 * with a. */
static gboolean
has_counted_features(const QbotSelection *selection)
{
    const QbotFeatures *features = selection->request->extras->features;

    for (guint t = 0; features != NULL && t < features->count; t++) {
        gint64 missing = features->terms[t].nodes;

        for (guint i = 0; missing > 0 && i < selection->count; i++) {
            if (qbot_feature_term_met(&features->terms[t], selection->candidates[i].node->features))
                missing -= selection->candidates[i].count;
        }
        if (missing > 0 || selection->request->featured_nodes > selection->request->max_nodes)
            return FALSE;
    }
    return TRUE;
}

/* Takes the largest nodes that have each counted feature. Slurm might choose better, so only the pessimistic
 * bound assumes this choice. */
static void
take_counted_features(QbotSelection *selection, QbotShortfall *shortfall)
{
    const QbotFeatures *features = selection->request->extras->features;

    for (guint t = 0;
         selection->request->bound == QBOT_PESSIMISTIC && features != NULL && t < features->count; t++) {
        gint64 missing = features->terms[t].nodes;

        for (QbotCandidate *at = selection->candidates;
             missing > 0 && at < selection->candidates + selection->count; at++) {
            if (!qbot_feature_term_met(&features->terms[t], at->node->features))
                continue;
            qbot_selection_take(selection, at,
                                MAX(MIN(MIN(missing, at->count) - at->taken, shortfall->allowed), 0),
                                shortfall);
            missing -= at->taken;
        }
    }
}

gboolean
qbot_selection_fill(QbotSelection *selection, guint first, gint64 nodes)
{
    if (selection->ruled_out || selection->count == 0)
        return FALSE;

    QbotShortfall shortfall = qbot_selection_begin(selection, nodes);

    take_counted_features(selection, &shortfall);
    qbot_selection_take(selection, &selection->candidates[first],
                        qbot_selection_count_wanted(selection, &selection->candidates[first], &shortfall),
                        &shortfall);
    for (QbotCandidate *at = selection->candidates; at < selection->candidates + selection->count; at++)
        qbot_selection_take(selection, at, qbot_selection_count_wanted(selection, at, &shortfall),
                            &shortfall);
    return nodes - shortfall.nodes >= selection->request->min_nodes && qbot_shortfall_is_met(&shortfall) &&
           has_counted_features(selection);
}

guint
qbot_count_feature_choices(const QbotJobRequest *request)
{
    return request->extras->features != NULL ? MAX(request->extras->features->choices, 1) : 1;
}
