#include "bot/diagnose/placement/placement.h"

#include "bot/diagnose/placement/network.h"
#include "bot/diagnose/placement/tres_totals.h"
#include "bot/diagnose/quirks/node_selection.h"

#include <stdlib.h>

/* To find the range of an allocation, at most this many node groups each get a turn at being taken first. */
enum {
    MOST_FIRST_CHOICES = 12
};

/* The search through mixes of whole nodes stops after this many steps. */
enum {
    MOST_MIXING = 300
};

typedef struct {
    const QbotJobRequest *request;
    const QbotNodeFilter *filter;
    const GPtrArray *among; /* nullable: QbotNode, to be taken one by one in place of the node groups */
    const QbotGresRequest *job_gres; /* nullable: GRES that are counted for the whole job (--gpus) */
    QbotCandidate *candidates;       /* named nodes, and then the largest first */
    guint count;
    gboolean ruled_out; /* by a named node that is unfit, or by one on which Slurm may fail */
} Selection;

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
job_gres_on(const Selection *selection, const QbotNode *node)
{
    return selection->job_gres
               ? qbot_usable_gres_on(selection->request, node, selection->job_gres, selection->filter->in_use)
               : 0;
}

static gboolean
add_candidate(Selection *selection, const QbotNode *node, gint64 count, gboolean named, guint choice)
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
gather_one_by_one(Selection *selection, guint choice)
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
gather_groups(Selection *selection, guint choice)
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

/* Lists the candidates: each named node, and then the rest of each node group. */
static void
gather(Selection *selection, guint choice)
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

static Selection
new_selection(const QbotJobRequest *request, const QbotNodeFilter *filter, const GPtrArray *among)
{
    const QbotExtras *extras = request->extras;
    guint groups = (among != NULL         ? among
                    : filter->in_use != 0 ? request->partition->free_groups
                                          : request->partition->groups)
                       ->len;
    Selection selection = {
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

/* What the nodes taken so far leave the job short of. */
typedef struct {
    gint64 nodes, tasks, cpus, gres;
    gint64 allowed; /* nodes that may yet be taken */
} Shortfall;

/* How many more of these nodes would be of use. */
static gint64
count_wanted(const Selection *selection, const QbotCandidate *from, const Shortfall *shortfall)
{
    gint64 by_gres = qbot_divide_up(shortfall->gres, MAX(job_gres_on(selection, from->node), 1));
    gint64 by_cpus = MAX(qbot_divide_up(shortfall->tasks, from->capacity.tasks),
                         qbot_divide_up(shortfall->cpus, from->capacity.cpus));

    return MIN(MAX(MAX(shortfall->nodes, by_cpus), by_gres),
               MIN(from->count - from->taken, shortfall->allowed));
}

static void
take(const Selection *selection, QbotCandidate *from, gint64 count, Shortfall *shortfall)
{
    from->taken += count;
    shortfall->allowed -= count;
    shortfall->nodes -= count;
    shortfall->tasks -= count * from->capacity.tasks;
    shortfall->cpus -= count * from->capacity.cpus;
    shortfall->gres -= MIN(qbot_multiply(count, job_gres_on(selection, from->node)), MAX(shortfall->gres, 0));
}

/* Starts a new attempt, in which only the named nodes are taken. */
static Shortfall
begin(const Selection *selection, gint64 nodes)
{
    Shortfall shortfall = {.nodes = nodes,
                           .tasks = selection->request->tasks,
                           .cpus = selection->request->cpus,
                           .gres = selection->job_gres != NULL ? selection->job_gres->per_job : 0,
                           .allowed = selection->request->max_nodes};

    for (guint i = 0; i < selection->count; i++) {
        selection->candidates[i].taken = 0;
        take(selection, &selection->candidates[i], selection->candidates[i].named, &shortfall);
    }
    return shortfall;
}

static gboolean
is_satisfied(const Shortfall *shortfall)
{
    return shortfall->tasks <= 0 && shortfall->cpus <= 0 && shortfall->gres <= 0;
}

/* Whether enough candidates have each feature of a constraint such as "a*2", which asks for two nodes
 * with a. */
static gboolean
has_counted_features(const Selection *selection)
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
take_counted_features(Selection *selection, Shortfall *shortfall)
{
    const QbotFeatures *features = selection->request->extras->features;

    for (guint t = 0;
         selection->request->bound == QBOT_PESSIMISTIC && features != NULL && t < features->count; t++) {
        gint64 missing = features->terms[t].nodes;

        for (QbotCandidate *at = selection->candidates;
             missing > 0 && at < selection->candidates + selection->count; at++) {
            if (!qbot_feature_term_met(&features->terms[t], at->node->features))
                continue;
            take(selection, at, MAX(MIN(MIN(missing, at->count) - at->taken, shortfall->allowed), 0),
                 shortfall);
            missing -= at->taken;
        }
    }
}

/* Takes the named nodes, then the candidate at index first, and then the largest, until the job has all that
 * it needs. Returns whether it has. */
static gboolean
fill(Selection *selection, guint first, gint64 nodes)
{
    if (selection->ruled_out || selection->count == 0)
        return FALSE;

    Shortfall shortfall = begin(selection, nodes);

    take_counted_features(selection, &shortfall);
    take(selection, &selection->candidates[first],
         count_wanted(selection, &selection->candidates[first], &shortfall), &shortfall);
    for (QbotCandidate *at = selection->candidates; at < selection->candidates + selection->count; at++)
        take(selection, at, count_wanted(selection, at, &shortfall), &shortfall);
    return nodes - shortfall.nodes >= selection->request->min_nodes && is_satisfied(&shortfall) &&
           has_counted_features(selection);
}

static guint
count_choices(const QbotJobRequest *request)
{
    return request->extras->features != NULL ? MAX(request->extras->features->choices, 1) : 1;
}

gboolean
qbot_node_suits(const QbotJobRequest *request, const QbotNodeFilter *filter, const QbotNode *node)
{
    if (!qbot_filter_passes(filter, node) || qbot_node_set_has(request->extras->excluded, node) ||
        qbot_is_off_the_tree(request, node))
        return FALSE;
    for (guint choice = 0; choice < count_choices(request); choice++) {
        if (qbot_node_capacity(request, node, QBOT_NEED_ALL, filter->in_use, choice).tasks > 0)
            return TRUE;
    }
    return FALSE;
}

/* With --gpus-per-task, a CPU is of no use to the job without a GPU to go with it. */
static gint64
cpus_of_use(const Selection *selection, const QbotCandidate *candidate)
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
    Selection selection = new_selection(request, filter, nodes);
    QbotPlacement best = {0};

    for (guint choice = 0; choice < count_choices(request); choice++) {
        QbotPlacement placement = {0};
        gint64 taken = 0;

        gather(&selection, choice);
        /* The nodes with the most GRES need not be those with the most CPUs, so several are tried first. */
        for (guint first = 0;
             !placement.fits && first < MIN(selection.count, selection.job_gres ? MOST_FIRST_CHOICES : 1U);
             first++)
            placement.fits = fill(&selection, first, request->min_nodes);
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

/* Widens the bounds so that they include the nodes that are now taken. */
static void
widen(const QbotSnapshot *snapshot, const Selection *selection, gboolean upper, QbotAllocation *bounds)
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
leaves_doubt(const Selection *selection)
{
    return selection->count > 1 || selection->request->extras->gres_count > 0 ||
           selection->request->extras->threads_per_core > 0 || !selection->request->settings->counts_memory ||
           qbot_cpu_unit(selection->request, selection->candidates[0].node) > 1;
}

/* On a busy cluster, a job that leaves its number of nodes to Slurm may get a little of each of many nodes,
 * which lowers its least amount for each node. */
static void
widen_spread_thin(const QbotSnapshot *snapshot, Selection *selection, guint first, QbotAllocation *bounds)
{
    const QbotJobRequest *request = selection->request;
    gint64 nodes = MIN(request->max_nodes,
                       MAX(request->tasks, selection->job_gres != NULL ? selection->job_gres->per_job : 0));
    gint64 amounts[QBOT_TRES_MOST];

    if (nodes <= request->wanted_nodes || !fill(selection, first, nodes))
        return;
    qbot_tres_totals(snapshot, request, selection->candidates, selection->count, FALSE, amounts);
    for (guint i = 0; i < snapshot->tres->len; i++)
        bounds->least_per_node[i] = MIN(bounds->least_per_node[i], amounts[i] / amounts[QBOT_TRES_NODE]);
}

/* Slurm may take every small node before a large one, and the pessimistic bound must allow for that many
 * nodes. */
static void
widen_smallest_first(const QbotSnapshot *snapshot, Selection *selection, QbotAllocation *bounds)
{
    Shortfall shortfall = begin(selection, selection->request->min_nodes);

    for (guint i = selection->count; i-- > 0;)
        take(selection, &selection->candidates[i],
             count_wanted(selection, &selection->candidates[i], &shortfall), &shortfall);
    if (is_satisfied(&shortfall))
        widen(snapshot, selection, TRUE, bounds);
}

/* A job is charged for everything on a whole node, so the cheapest placement can be any mix of node groups.
 * This tries the mixes of the candidates from index kind on. */
static void
mix(const QbotSnapshot *snapshot, Selection *selection, guint kind, Shortfall shortfall,
    int *steps, // NOLINT(misc-no-recursion)
    QbotAllocation *bounds)
{
    if (shortfall.nodes <= 0 && is_satisfied(&shortfall)) {
        widen(snapshot, selection, FALSE, bounds);
        widen(snapshot, selection, TRUE, bounds);
        return;
    }
    if (kind == selection->count)
        return;

    QbotCandidate *from = &selection->candidates[kind];
    gint64 before = from->taken;

    for (gint64 count = count_wanted(selection, from, &shortfall); count >= 0 && (*steps)-- > 0; count--) {
        Shortfall left = shortfall;

        take(selection, from, count, &left);
        mix(snapshot, selection, kind + 1, left, steps, bounds);
        from->taken = before;
    }
}

static void
allocate(const QbotSnapshot *snapshot, const QbotJobRequest *request, const QbotNodeFilter *filter,
         gboolean per_node, QbotAllocation *allocation)
{
    Selection selection = new_selection(request, filter, NULL);
    gboolean fits = FALSE;

    for (guint i = 0; i < snapshot->tres->len; i++) {
        allocation->least[i] = allocation->least_per_node[i] = QBOT_UNLIMITED;
        allocation->most[i] = allocation->most_per_node[i] = 0;
    }
    for (guint choice = 0; choice < count_choices(request); choice++) {
        gather(&selection, choice);
        for (guint i = 0; i < MIN(selection.count, (guint)MOST_FIRST_CHOICES); i++) {
            /* The candidates are tried from both ends, so that the largest and the smallest are always among
             * them. */
            guint first = i % 2 == 0 ? i / 2 : selection.count - 1 - i / 2;

            if (!fill(&selection, first, request->min_nodes))
                continue;
            widen(snapshot, &selection, FALSE, allocation);
            if (request->wanted_nodes > request->min_nodes)
                fill(&selection, first, request->wanted_nodes);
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
            mix(snapshot, &selection, 0, begin(&selection, request->min_nodes), &(int){MOST_MIXING},
                allocation);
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
