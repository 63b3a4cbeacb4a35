/* What a job would be given, over the sets of nodes that Slurm might pick. */
#include "bot/diagnose/placement/selection.h"
#include "bot/diagnose/quirks/node_selection.h"

/* The search through mixes of whole nodes stops after this many steps. */
enum {
    MOST_MIXING = 300
};

/* Widens the bounds so that they include the nodes that are now taken. */
static void
widen(const QbotSnapshot *snapshot, const QbotSelection *selection, gboolean upper, QbotAllocation *bounds)
{
    gint64 amounts[QBOT_TRES_MOST];

    qbot_tres_totals(snapshot, selection->request, selection->candidates, selection->count, upper, amounts);
    for (guint i = 0; i < snapshot->tres->len; i++) {
        gint64 per_node = amounts[i] == 0 || amounts[QBOT_TRES_NODE] == 1
                              ? amounts[i]
                              : amounts[i] / amounts[QBOT_TRES_NODE];

        bounds->least[i] = MIN(bounds->least[i], amounts[i]);
        bounds->most[i] = MAX(bounds->most[i], amounts[i]);
        bounds->least_per_node[i] = MIN(bounds->least_per_node[i], per_node);
        bounds->most_per_node[i] = MAX(bounds->most_per_node[i], per_node);
    }
}

/* Whether the upper totals can differ from the lower ones. If not, working them out is wasted. */
static gboolean
leaves_doubt(const QbotSelection *selection)
{
    return selection->count > 1 || selection->request->extras->gres_count > 0 ||
           selection->request->extras->threads_per_core > 0 || !selection->request->settings->counts_memory ||
           qbot_cpu_unit(selection->request, selection->candidates[0].node) > 1;
}

/* On a busy cluster, a job that leaves its number of nodes to Slurm may get a little of each of many nodes,
 * which lowers its least amount for each node. */
static void
widen_spread_thin(const QbotSnapshot *snapshot, QbotSelection *selection, guint first, QbotAllocation *bounds)
{
    const QbotJobRequest *request = selection->request;
    gint64 nodes = MIN(request->max_nodes,
                       MAX(request->tasks, selection->job_gres != NULL ? selection->job_gres->per_job : 0));
    gint64 amounts[QBOT_TRES_MOST];

    if (nodes <= request->wanted_nodes || !qbot_selection_fill(selection, first, nodes))
        return;
    qbot_tres_totals(snapshot, request, selection->candidates, selection->count, FALSE, amounts);
    for (guint i = 0; i < snapshot->tres->len; i++)
        bounds->least_per_node[i] = MIN(bounds->least_per_node[i], amounts[i] / amounts[QBOT_TRES_NODE]);
}

/* Slurm may take every small node before a large one, and the pessimistic bound must allow for that many
 * nodes. */
static void
widen_smallest_first(const QbotSnapshot *snapshot, QbotSelection *selection, QbotAllocation *bounds)
{
    QbotShortfall shortfall = qbot_selection_begin(selection, selection->request->min_nodes);

    for (guint i = selection->count; i-- > 0;)
        qbot_selection_take(selection, &selection->candidates[i],
                            qbot_selection_count_wanted(selection, &selection->candidates[i], &shortfall),
                            &shortfall);
    if (qbot_shortfall_is_met(&shortfall))
        widen(snapshot, selection, TRUE, bounds);
}

/* A job is charged for everything on a whole node, so the cheapest placement can be any mix of node groups.
 * This tries the mixes of the candidates from index kind on. */
static void
mix(const QbotSnapshot *snapshot, QbotSelection *selection, guint kind, QbotShortfall shortfall,
    int *steps, // NOLINT(misc-no-recursion)
    QbotAllocation *bounds)
{
    if (shortfall.nodes <= 0 && qbot_shortfall_is_met(&shortfall)) {
        widen(snapshot, selection, FALSE, bounds);
        widen(snapshot, selection, TRUE, bounds);
        return;
    }
    if (kind == selection->count)
        return;

    QbotCandidate *from = &selection->candidates[kind];
    gint64 before = from->taken;

    for (gint64 count = qbot_selection_count_wanted(selection, from, &shortfall);
         count >= 0 && (*steps)-- > 0; count--) {
        QbotShortfall left = shortfall;

        qbot_selection_take(selection, from, count, &left);
        mix(snapshot, selection, kind + 1, left, steps, bounds);
        from->taken = before;
    }
}

static void
allocate(const QbotSnapshot *snapshot, const QbotJobRequest *request, const QbotNodeFilter *filter,
         gboolean per_node, QbotAllocation *allocation)
{
    QbotSelection selection = qbot_selection_new(request, filter, NULL);
    gboolean fits = FALSE;

    for (guint i = 0; i < snapshot->tres->len; i++) {
        allocation->least[i] = allocation->least_per_node[i] = QBOT_UNLIMITED;
        allocation->most[i] = allocation->most_per_node[i] = 0;
    }
    for (guint choice = 0; choice < qbot_count_feature_choices(request); choice++) {
        qbot_selection_gather(&selection, choice);
        for (guint i = 0; i < MIN(selection.count, (guint)QBOT_MOST_FIRST_CHOICES); i++) {
            /* The candidates are tried from both ends, so that the largest and the smallest are always among
             * them. */
            guint first = i % 2 == 0 ? i / 2 : selection.count - 1 - i / 2;

            if (!qbot_selection_fill(&selection, first, request->min_nodes))
                continue;
            widen(snapshot, &selection, FALSE, allocation);
            if (request->wanted_nodes > request->min_nodes)
                qbot_selection_fill(&selection, first, request->wanted_nodes);
            if (request->wanted_nodes > request->min_nodes || leaves_doubt(&selection))
                widen(snapshot, &selection, TRUE, allocation);
            if (per_node)
                widen_spread_thin(snapshot, &selection, first, allocation);
            fits = TRUE;
        }
        if (!fits || selection.count < 2 || selection.ruled_out)
            continue;
        if (request->bound == QBOT_PESSIMISTIC)
            widen_smallest_first(snapshot, &selection, allocation);
        if (request->whole_nodes || request->all_memory)
            mix(snapshot, &selection, 0, qbot_selection_begin(&selection, request->min_nodes),
                &(int){MOST_MIXING}, allocation);
    }
    if (!fits) {
        selection.count = 0;
        widen(snapshot, &selection, FALSE, allocation);
        widen(snapshot, &selection, TRUE, allocation);
    }
    g_free(selection.candidates);
}

static gboolean
may_spread_to_bind(const QbotJobRequest *request)
{
    gboolean bound = FALSE;

    if (request->bound != QBOT_PESSIMISTIC || request->extras->gres_count == 0 || request->max_nodes == 1 ||
        !qbot_has_quirk(request->settings, QBOT_QUIRK_BINDING_IS_TRIED_FIRST))
        return FALSE;
    QBOT_EACH (const QbotNodeGroup, group, request->partition->groups) {
        for (guint i = 0; i < group->sample->gres_count; i++)
            bound |= group->sample->gres[i].sockets != 0;
    }
    return bound;
}

void
qbot_allocate(const QbotSnapshot *snapshot, const QbotJobRequest *request, const QbotNodeFilter *filter,
              gboolean per_node, QbotAllocation *allocation)
{
    allocate(snapshot, request, filter, per_node, allocation);
    if (!may_spread_to_bind(request))
        return;

    QbotExtras extras = *request->extras;
    QbotJobRequest bound = *request;
    QbotAllocation spread;

    extras.beside_gres = TRUE;
    bound.extras = &extras;
    allocate(snapshot, &bound, filter, FALSE, &spread);
    for (guint i = 0; i < snapshot->tres->len; i++)
        allocation->most[i] = MAX(allocation->most[i], spread.most[i]);
}
