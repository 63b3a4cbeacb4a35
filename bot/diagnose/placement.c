#include "bot/diagnose/placement.h"

#include "bot/diagnose/allocation.h"

#include <stdlib.h>

/* How many kinds of node are each tried first, for the bounds of an allocation. */
enum {
    MOST_LEADS = 12
};

/* How many steps the search through mixes of whole nodes may take. */
enum {
    MOST_MIXING = 300
};

typedef struct {
    const QbotShape *shape;
    const QbotView *view;
    const QbotGresRequest *spread; /* nullable: devices that are counted over the whole job */
    QbotOffer *offers;             /* named nodes, and then the largest first */
    guint count;
    gboolean spoilt; /* by a named node that will not do or, for a fix, by a snare */
} Market;

gboolean
qbot_view_has(const QbotView *view, const QbotNode *node)
{
    for (guint i = 0; i < view->barred_count; i++) {
        if (qbot_node_set_has(view->barred[i]->nodes, node))
            return FALSE;
    }
    return !(view->in_service && node->out_of_service) &&
           (view->like == NULL || view->like->group == node->group) &&
           (view->within == NULL || qbot_node_set_has(view->within->nodes, node));
}

static gint64
spread_on(const Market *market, const QbotNode *node)
{
    return market->spread ? qbot_usable_gres_on(market->shape, node, market->spread, market->view->taken) : 0;
}

static gboolean
offer(Market *market, const QbotNode *node, gint64 count, gboolean named, guint choice)
{
    if (count <= 0 || !qbot_view_has(market->view, node))
        return FALSE;
    market->spoilt |= market->shape->cautious && qbot_is_snare(market->shape, node, choice);

    QbotRoom room = qbot_room_on(market->shape, node, QBOT_NEED_ALL, market->view->taken, choice);

    if (room.tasks == 0)
        return FALSE;
    market->offers[market->count++] = (QbotOffer){
        .node = node,
        .count = count,
        .room = room,
        .named = named,
        .rank = named ? G_MAXINT64 : (MIN(spread_on(market, node), G_MAXINT32) << 31) + room.tasks,
    };
    return TRUE;
}

static int
compare_ranks(const void *a, const void *b)
{
    gint64 first = ((const QbotOffer *)a)->rank, second = ((const QbotOffer *)b)->rank;

    return (first < second) - (first > second);
}

static void
gather(Market *market, guint choice)
{
    const QbotPartition *partition = market->shape->partition;
    const QbotNodeSet *named = market->shape->extras->named, *excluded = market->shape->extras->excluded;
    const GPtrArray *groups = market->view->taken != 0 ? partition->free_groups : partition->groups;

    market->count = 0;
    market->spoilt = FALSE;
    for (guint i = 0; named != NULL && i < named->nodes->len; i++) {
        const QbotNode *node = named->nodes->pdata[i];

        if (!qbot_node_set_has(partition->nodes, node) || qbot_node_set_has(excluded, node) ||
            !offer(market, node, 1, TRUE, choice))
            market->spoilt = TRUE;
    }
    QBOT_EACH (const QbotNodeGroup, group, groups) {
        guint kind = group->sample->group;

        offer(market, group->sample,
              group->count - (named ? named->by_group[kind] : 0) - (excluded ? excluded->by_group[kind] : 0),
              FALSE, choice);
    }
    if (market->count > 1)
        qsort(market->offers, market->count, sizeof(QbotOffer), compare_ranks);
}

static Market
open_market(const QbotShape *shape, const QbotView *view)
{
    const QbotExtras *extras = shape->extras;
    guint groups = view->taken != 0 ? shape->partition->free_groups->len : shape->partition->groups->len;
    Market market = {
        .shape = shape,
        .view = view,
        .offers = g_new(QbotOffer, groups + (extras->named != NULL ? extras->named->nodes->len : 0) + 1),
    };

    for (guint i = 0; i < extras->gres_count; i++) {
        if (extras->gres[i].per_job > 0)
            market.spread = &extras->gres[i];
    }
    return market;
}

/* What is still to be found. */
typedef struct {
    gint64 nodes, tasks, cpus, gres;
    gint64 allowed; /* nodes that may yet be taken */
} Want;

/* How many more of these nodes would be of use. */
static gint64
count_wanted(const Market *market, const QbotOffer *from, const Want *want)
{
    gint64 by_gres = qbot_divide_up(want->gres, MAX(spread_on(market, from->node), 1));
    gint64 by_cpus =
        MAX(qbot_divide_up(want->tasks, from->room.tasks), qbot_divide_up(want->cpus, from->room.cpus));

    return MIN(MAX(MAX(want->nodes, by_cpus), by_gres), MIN(from->count - from->taken, want->allowed));
}

static void
take(const Market *market, QbotOffer *from, gint64 count, Want *want)
{
    from->taken += count;
    want->allowed -= count;
    want->nodes -= count;
    want->tasks -= count * from->room.tasks;
    want->cpus -= count * from->room.cpus;
    want->gres -= MIN(qbot_multiply(count, spread_on(market, from->node)), MAX(want->gres, 0));
}

/* Takes the named nodes and no others. */
static Want
begin(const Market *market, gint64 nodes)
{
    Want want = {.nodes = nodes,
                 .tasks = market->shape->tasks,
                 .cpus = market->shape->cpus,
                 .gres = market->spread != NULL ? market->spread->per_job : 0,
                 .allowed = market->shape->max_nodes};

    for (guint i = 0; i < market->count; i++) {
        market->offers[i].taken = 0;
        take(market, &market->offers[i], market->offers[i].named, &want);
    }
    return want;
}

static gboolean
is_housed(const Want *want)
{
    return want->tasks <= 0 && want->cpus <= 0 && want->gres <= 0;
}

/* As in "a*2": so many of the nodes must have the feature. */
static gboolean
has_counted_features(const Market *market)
{
    const QbotFeatures *features = market->shape->extras->features;

    for (guint t = 0; features != NULL && t < features->count; t++) {
        gint64 missing = features->terms[t].nodes;

        for (guint i = 0; missing > 0 && i < market->count; i++) {
            if (qbot_feature_term_met(&features->terms[t], market->offers[i].node->features))
                missing -= market->offers[i].count;
        }
        if (missing > 0 || market->shape->featured_nodes > market->shape->max_nodes)
            return FALSE;
    }
    return TRUE;
}

/* The largest nodes that have each counted feature. Another choice may be better, so only a fix goes by it.
 */
static void
take_counted_features(Market *market, Want *want)
{
    const QbotFeatures *features = market->shape->extras->features;

    for (guint t = 0; market->shape->cautious && features != NULL && t < features->count; t++) {
        gint64 missing = features->terms[t].nodes;

        for (QbotOffer *at = market->offers; missing > 0 && at < market->offers + market->count; at++) {
            if (!qbot_feature_term_met(&features->terms[t], at->node->features))
                continue;
            take(market, at, MAX(MIN(MIN(missing, at->count) - at->taken, want->allowed), 0), want);
            missing -= at->taken;
        }
    }
}

/* Takes the named nodes, then those of the lead offer, then the largest, until the job is housed. */
static gboolean
fill(Market *market, guint lead, gint64 nodes)
{
    if (market->spoilt || market->count == 0)
        return FALSE;

    Want want = begin(market, nodes);

    take_counted_features(market, &want);
    take(market, &market->offers[lead], count_wanted(market, &market->offers[lead], &want), &want);
    for (QbotOffer *at = market->offers; at < market->offers + market->count; at++)
        take(market, at, count_wanted(market, at, &want), &want);
    return nodes - want.nodes >= market->shape->min_nodes && is_housed(&want) && has_counted_features(market);
}

static guint
count_choices(const QbotShape *shape)
{
    return shape->extras->features != NULL ? MAX(shape->extras->features->choices, 1) : 1;
}

QbotPlacement
qbot_place(const QbotShape *shape, const QbotView *view)
{
    Market market = open_market(shape, view);
    QbotPlacement best = {0};

    for (guint choice = 0; choice < count_choices(shape); choice++) {
        QbotPlacement placement = {0};

        gather(&market, choice);
        /* The nodes with most devices need not be those with most CPUs. */
        for (guint lead = 0; !placement.fits && lead < MIN(market.count, market.spread ? MOST_LEADS : 1U);
             lead++)
            placement.fits = fill(&market, lead, shape->min_nodes);
        for (const QbotOffer *at = market.offers; at < market.offers + market.count; at++) {
            placement.nodes += at->count;
            placement.tasks += at->count * at->room.tasks;
            placement.cpus += at->count * at->room.cpus;
            if (at->named || !market.offers[0].named || shape->max_nodes > shape->extras->named->nodes->len)
                placement.groups |= G_GUINT64_CONSTANT(1) << (at->node->group % 64);
        }
        if (placement.fits && best.fits)
            best.groups |= placement.groups;
        else if (placement.fits || (!best.fits && placement.nodes > best.nodes))
            best = placement;
    }
    g_free(market.offers);
    return best;
}

static void
widen(const QbotSnapshot *snapshot, const Market *market, gboolean generous, QbotAllocation *bounds)
{
    gint64 amounts[QBOT_TRES_MOST];

    qbot_allocation_add_up(snapshot, market->shape, market->offers, market->count, generous, amounts);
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

/* Whether the generous sum can differ from the other. */
static gboolean
leaves_doubt(const Market *market)
{
    return market->count > 1 || market->shape->extras->gres_count > 0 ||
           market->shape->extras->threads_per_core > 0 || !market->shape->settings->counts_memory ||
           qbot_cpu_unit(market->shape, market->offers[0].node) > 1;
}

/* On a busy cluster, a job that leaves its count of nodes to Slurm can get a little of each of many. */
static void
widen_spread_thin(const QbotSnapshot *snapshot, Market *market, guint lead, QbotAllocation *bounds)
{
    const QbotShape *shape = market->shape;
    gint64 nodes =
        MIN(shape->max_nodes, MAX(shape->tasks, market->spread != NULL ? market->spread->per_job : 0));
    gint64 amounts[QBOT_TRES_MOST];

    if (nodes <= shape->wanted_nodes || !fill(market, lead, nodes))
        return;
    qbot_allocation_add_up(snapshot, shape, market->offers, market->count, FALSE, amounts);
    for (guint i = 0; i < snapshot->tres->len; i++)
        bounds->least_per_node[i] = MIN(bounds->least_per_node[i], amounts[i] / amounts[QBOT_TRES_NODE]);
}

/* Slurm may take every small node before a large one, and a fix must allow for so many. */
static void
widen_smallest_first(const QbotSnapshot *snapshot, Market *market, QbotAllocation *bounds)
{
    Want want = begin(market, market->shape->min_nodes);

    for (guint i = market->count; i-- > 0;)
        take(market, &market->offers[i], count_wanted(market, &market->offers[i], &want), &want);
    if (is_housed(&want))
        widen(snapshot, market, TRUE, bounds);
}

/* Whole nodes cost all that they hold, so the cheapest placement can be any mix of kinds. */
static void
mix(const QbotSnapshot *snapshot, Market *market, guint kind, Want want,
    int *steps, // NOLINT(misc-no-recursion)
    QbotAllocation *bounds)
{
    if (want.nodes <= 0 && is_housed(&want)) {
        widen(snapshot, market, FALSE, bounds);
        widen(snapshot, market, TRUE, bounds);
        return;
    }
    if (kind == market->count)
        return;

    QbotOffer *from = &market->offers[kind];
    gint64 before = from->taken;

    for (gint64 count = count_wanted(market, from, &want); count >= 0 && (*steps)-- > 0; count--) {
        Want left = want;

        take(market, from, count, &left);
        mix(snapshot, market, kind + 1, left, steps, bounds);
        from->taken = before;
    }
}

void
qbot_allocate(const QbotSnapshot *snapshot, const QbotShape *shape, const QbotView *view, gboolean per_node,
              QbotAllocation *allocation)
{
    Market market = open_market(shape, view);
    gboolean fits = FALSE;

    for (guint i = 0; i < snapshot->tres->len; i++) {
        allocation->least[i] = allocation->least_per_node[i] = QBOT_UNLIMITED;
        allocation->most[i] = allocation->most_per_node[i] = 0;
    }
    for (guint choice = 0; choice < count_choices(shape); choice++) {
        gather(&market, choice);
        for (guint i = 0; i < MIN(market.count, (guint)MOST_LEADS); i++) {
            /* From both ends, so that the largest and the smallest are among those tried. */
            guint lead = i % 2 == 0 ? i / 2 : market.count - 1 - i / 2;

            if (!fill(&market, lead, shape->min_nodes))
                continue;
            widen(snapshot, &market, FALSE, allocation);
            if (shape->wanted_nodes > shape->min_nodes)
                fill(&market, lead, shape->wanted_nodes);
            if (shape->wanted_nodes > shape->min_nodes || leaves_doubt(&market))
                widen(snapshot, &market, TRUE, allocation);
            if (per_node)
                widen_spread_thin(snapshot, &market, lead, allocation);
            fits = TRUE;
        }
        if (!fits || market.count < 2 || market.spoilt)
            continue;
        if (shape->cautious)
            widen_smallest_first(snapshot, &market, allocation);
        if (shape->whole_nodes || shape->all_memory)
            mix(snapshot, &market, 0, begin(&market, shape->min_nodes), &(int){MOST_MIXING}, allocation);
    }
    if (!fits) {
        market.count = 0;
        widen(snapshot, &market, FALSE, allocation);
        widen(snapshot, &market, TRUE, allocation);
    }
    g_free(market.offers);
}
