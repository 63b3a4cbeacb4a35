#include "bot/diagnose/placement/network.h"

#include "bot/diagnose/quirks/node_selection.h"

/* Slurm has ways of its own to pick nodes for these, which heed neither switches nor --contiguous. */
static gboolean
is_placed_by_load(const QbotJobRequest *request)
{
    return request->extras->spread || request->partition->least_loaded;
}

gboolean
qbot_needs_neighbours(const QbotJobRequest *request)
{
    return request->extras->contiguous && !is_placed_by_load(request);
}

gboolean
qbot_follows_switches(const QbotJobRequest *request)
{
    return request->settings->topology == QBOT_TOPOLOGY_TREE && !request->partition->own_topology &&
           !request->extras->contiguous && !is_placed_by_load(request) &&
           (!request->settings->topology_optional || request->extras->switches > 0);
}

gboolean
qbot_is_off_the_tree(const QbotJobRequest *request, const QbotNode *node)
{
    return request->bound == QBOT_PESSIMISTIC && node->leaf == 0 && qbot_follows_switches(request) &&
           qbot_heeds(request, QBOT_OBSTACLE_APART);
}

/* Returns: (transfer full): the nodes that suit the job, in an array for each set that lies together. */
static GPtrArray *
sets_of_nodes(const QbotJobRequest *request, const QbotNodeFilter *filter, gboolean by_leaf)
{
    GPtrArray *sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
    guint suited = 0;

    QBOT_EACH (QbotNode, node, request->partition->nodes->nodes) {
        if (!qbot_node_suits(request, filter, node))
            continue;

        /* Along a row of neighbours, the slot and the count of suitable nodes rise in step. */
        guint number = qbot_needs_neighbours(request) ? node->slot - suited++
                       : by_leaf                      ? node->leaf
                                                      : node->island;
        GPtrArray *set = g_hash_table_lookup(by_number, GUINT_TO_POINTER(number));

        if (set == NULL) {
            set = g_ptr_array_new();
            g_ptr_array_add(sets, set);
            g_hash_table_insert(by_number, GUINT_TO_POINTER(number), set);
        }
        g_ptr_array_add(set, node);
    }
    return sets;
}

gint64
qbot_most_nodes_together(const QbotJobRequest *request, const QbotNodeFilter *filter, gboolean on_one_switch)
{
    g_autoptr(GPtrArray) sets = sets_of_nodes(request, filter, on_one_switch);
    gint64 most = 0;

    QBOT_EACH (const GPtrArray, set, sets)
        most = MAX(most, set->len);
    return most;
}

static gboolean
fits_in_one_set(const QbotJobRequest *request, const QbotNodeFilter *filter, gboolean by_leaf)
{
    g_autoptr(GPtrArray) sets = sets_of_nodes(request, filter, by_leaf);

    QBOT_EACH (const GPtrArray, set, sets) {
        if (set->len >= request->min_nodes && qbot_place_among(request, filter, set).fits)
            return TRUE;
    }
    return FALSE;
}

static gboolean
counts_gres_for_the_job(const QbotExtras *extras)
{
    for (guint i = 0; i < extras->gres_count; i++) {
        if (extras->gres[i].per_job > 0 || extras->gres[i].per_task > 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean
fits_in_one_row(const QbotJobRequest *request, const QbotNodeFilter *filter)
{
    QbotJobRequest row = *request;

    if (request->bound == QBOT_OPTIMISTIC && counts_gres_for_the_job(request->extras) &&
        qbot_has_quirk(request->settings, QBOT_QUIRK_RANGE_SHORTENS_THE_ROW))
        row.min_nodes = MAX(request->min_nodes - (request->wanted_nodes - request->min_nodes), 1);
    return fits_in_one_set(&row, filter, FALSE);
}

/* A switch with a node that the job names must be taken, so it outweighs any other. */
static guint
weight_of(const GPtrArray *set, const QbotNodeSet *named)
{
    QBOT_EACH (const QbotNode, node, set) {
        if (qbot_node_set_has(named, node))
            return G_MAXUINT;
    }
    return set->len;
}

static int
compare_weights(gconstpointer a, gconstpointer b, gpointer named)
{
    guint first = weight_of(*(const GPtrArray *const *)a, named),
          second = weight_of(*(const GPtrArray *const *)b, named);

    return (first < second) - (first > second);
}

static gboolean
fits_on_fullest_switches(const QbotJobRequest *request, const QbotNodeFilter *filter)
{
    g_autoptr(GPtrArray) sets = sets_of_nodes(request, filter, TRUE);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();

    g_ptr_array_sort_with_data(sets, compare_weights, (gpointer)request->extras->named);
    for (guint i = 0; i < MIN(sets->len, request->extras->switches); i++)
        g_ptr_array_extend(nodes, sets->pdata[i], NULL, NULL);
    return qbot_place_among(request, filter, nodes).fits;
}

static gboolean
fits_on_its_switches(const QbotJobRequest *request, const QbotNodeFilter *filter)
{
    QbotJobRequest widest = *request;

    if (request->wanted_nodes > request->min_nodes && !counts_gres_for_the_job(request->extras) &&
        qbot_has_quirk(request->settings, QBOT_QUIRK_SWITCHES_COUNTED_FOR_MOST_NODES))
        widest.min_nodes = MIN(request->wanted_nodes,
                               qbot_place_among(request, filter, request->partition->nodes->nodes).nodes);
    return request->extras->switches == 1 ? fits_in_one_set(&widest, filter, TRUE)
                                          : fits_on_fullest_switches(&widest, filter);
}

/* Node groups never span islands, so this need not look at single nodes. */
static gboolean
fits_on_one_island(const QbotJobRequest *request, const QbotNodeFilter *filter)
{
    const GPtrArray *islands = request->partition->islands;
    QbotNodeFilter narrower = *filter;

    for (guint i = 0; i < islands->len; i++) {
        narrower.island = GPOINTER_TO_UINT(islands->pdata[i]);
        if (qbot_place_among(request, &narrower, NULL).fits)
            return TRUE;
    }
    return FALSE;
}

gboolean
qbot_network_allows(const QbotJobRequest *request, const QbotNodeFilter *filter)
{
    gint64 switches = request->extras->switches;
    gboolean together = qbot_heeds(request, QBOT_OBSTACLE_APART);

    if (qbot_needs_neighbours(request))
        return !together || fits_in_one_row(request, filter);
    if (!qbot_follows_switches(request))
        return TRUE;
    if (together && request->partition->islands->len > 1 &&
        !(filter->in_use != 0 ? fits_in_one_set(request, filter, FALSE)
                              : fits_on_one_island(request, filter)))
        return FALSE;
    if (switches == 0 || filter->in_use != QBOT_NEED_ALL || !qbot_heeds(request, QBOT_OBSTACLE_SWITCHES))
        return TRUE;
    return fits_on_its_switches(request, filter);
}
