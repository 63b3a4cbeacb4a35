#include "bot/diagnose/rules/availability.h"

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/placement/network.h"
#include "bot/diagnose/rules/hetjob.h"
#include "bot/diagnose/rules/open_nodes.h"
#include "bot/diagnose/rules/reservations.h"

enum {
    MOST_LISTED = 4
};

/* Places the job, and counts a hetjob's component as not fitting if the earlier components would take the
 * nodes that the filter leaves. If they would do so without the filter too, the filter is not to blame. */
static QbotPlacement
place_beside_components(const QbotRuleContext *c, const QbotNodeFilter *filter)
{
    QbotPlacement placement = qbot_rule_place(c, filter);

    placement.fits =
        placement.fits && (qbot_hetjob_leaves_nodes(c, filter) || !qbot_hetjob_leaves_nodes(c, &c->filter));
    return placement;
}

static gboolean
fits_without(const QbotRuleContext *c, const GPtrArray *barred, guint count, gboolean in_service)
{
    QbotNodeFilter filter = c->filter;

    filter.barred = (const QbotReservation *const *)barred->pdata;
    filter.barred_count = count;
    filter.in_service = in_service;
    return place_beside_components(c, &filter).fits;
}

/* Returns: (nullable): the reservation that tips the job from fitting to not fitting, as the nodes of each
 * are taken away in turn. */
static const QbotReservation *
find_blocking(const QbotRuleContext *c, const GPtrArray *barred, gboolean in_service)
{
    if (barred->len == 0 || fits_without(c, barred, barred->len, in_service))
        return NULL;
    for (guint count = 1; count < barred->len; count++) {
        if (!fits_without(c, barred, count, in_service))
            return barred->pdata[count - 1];
    }
    return barred->pdata[barred->len - 1];
}

static int
compare_starts(gconstpointer a, gconstpointer b)
{
    const QbotReservation *first = *(const QbotReservation *const *)a,
                          *second = *(const QbotReservation *const *)b;

    return (first->start > second->start) - (first->start < second->start);
}

static QbotFinding *
report_reservation(const QbotRuleContext *c, QbotCause cause, QbotVerdict verdict,
                   const QbotReservation *reservation)
{
    QbotFinding *finding = qbot_report(c, cause, verdict, reservation->name);
    gboolean begun = reservation->start <= c->snapshot->now;

    finding->until = qbot_reservation_ends(c->snapshot, reservation);
    finding->under_way = begun && reservation->maintenance;
    finding->fitting_time = qbot_time_within(reservation->start - c->earliest);
    finding->adjustments = QBOT_BY(TIME) | QBOT_BY(NETWORK) | QBOT_BY(NAMED_NODES) | QBOT_BY(EXCLUDED_NODES);
    qbot_fact_text(finding, "reservation", reservation->name);
    qbot_fact_text(finding, "nodes", reservation->all_nodes ? NULL : reservation->node_list);
    qbot_fact_time(finding, "begins", reservation->start);
    qbot_fact_time(finding, "ends", reservation->end);
    qbot_fact_flag(finding, "begun", begun);
    qbot_fact_duration(finding, "asked",
                       qbot_deadline_keeps_it_long(c) ? c->job->time_limit : qbot_least_time(c));
    if (finding->fitting_time > 0)
        qbot_fact_duration(finding, "fitting", finding->fitting_time);
    return finding;
}

static void
report_blocked_by(const QbotRuleContext *c, const QbotReservation *reservation)
{
    report_reservation(c, reservation->maintenance ? QBOT_CAUSE_MAINTENANCE : QBOT_CAUSE_NODES_RESERVED,
                       QBOT_VERDICT_BLOCKED, reservation);
}

/* A job that is longer than the gap between the occurrences of a repeating reservation never gets those
 * nodes. Returns FALSE if it has reported that. */
static gboolean
check_gaps(const QbotRuleContext *c, const GPtrArray *in_the_way)
{
    g_autoptr(GPtrArray) for_good = g_ptr_array_new();

    QBOT_EACH (QbotReservation, reservation, in_the_way) {
        if (qbot_gap_needed(c) > reservation->longest_gap && c->filter.within == NULL)
            g_ptr_array_add(for_good, reservation);
    }

    const QbotReservation *blocking = find_blocking(c, for_good, FALSE);

    if (blocking == NULL)
        return TRUE;

    QbotFinding *finding = report_reservation(c, QBOT_CAUSE_RESERVATION_GAP, QBOT_VERDICT_NEVER, blocking);

    finding->fitting_time = qbot_time_within(blocking->longest_gap);
    qbot_fact_duration(finding, "gap", blocking->longest_gap);
    qbot_fact_flag(finding, "floating", blocking->floating);
    qbot_fact_flag(finding, "maintenance", blocking->maintenance);
    return FALSE;
}

static void
describe_outage(const QbotRuleContext *c, QbotFinding *finding, const QbotNodeSet *among)
{
    GString *names = g_string_new(NULL);
    const QbotNode *first = NULL;
    gint64 count = 0;

    QBOT_EACH (const QbotNode, node, among->nodes) {
        if (!node->out_of_service || !qbot_filter_passes(&c->filter, node) ||
            qbot_node_set_has(c->request.extras->excluded, node) ||
            !(c->groups & (G_GUINT64_CONSTANT(1) << (node->group % 64))))
            continue;
        first = first != NULL ? first : node;
        if (count++ < MOST_LISTED)
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", node->name);
    }
    qbot_fact_text(finding, "nodes", qbot_arena_take(c->details, g_string_free(names, FALSE)));
    qbot_fact_count(finding, "count", count);
    qbot_fact_count(finding, "more", MAX(count - MOST_LISTED, 0));
    qbot_fact_text(finding, "state", first != NULL ? first->state : NULL);
    qbot_fact_text(finding, "note", first != NULL ? first->reason : NULL);
    qbot_fact_flag(finding, "failed_to_boot", first != NULL && first->failed_to_boot);
}

static void
report_outage(const QbotRuleContext *c, const QbotPlacement *left)
{
    const QbotNodeSet *named = c->request.extras->named;
    const QbotNode *needed = NULL;

    for (guint i = 0; named != NULL && needed == NULL && i < named->nodes->len; i++) {
        if (((const QbotNode *)named->nodes->pdata[i])->out_of_service)
            needed = named->nodes->pdata[i];
    }

    QbotFinding *finding = qbot_report(c, QBOT_CAUSE_NODES_OUT_OF_SERVICE, QBOT_VERDICT_BLOCKED,
                                       needed != NULL ? needed->name : c->partition->name);

    finding->adjustments = QBOT_BY(NETWORK) | QBOT_BY(NAMED_NODES) | QBOT_BY(EXCLUDED_NODES) |
                           QBOT_BY_FEWER_NODES | QBOT_BY(FEATURES);
    qbot_fact_text(finding, "partition", c->partition->name);
    qbot_fact_flag(finding, "named", needed != NULL);
    qbot_fact_count(finding, "left", left->nodes);
    if (left->several && left->nodes >= c->request.min_nodes) {
        qbot_fact_flag(finding, "contiguous", qbot_needs_neighbours(&c->request));
        qbot_fact_flag(finding, "islands",
                       qbot_follows_switches(&c->request) && c->partition->islands->len > 1);
    }
    qbot_fact_amount(finding, "asked_nodes", c->request.min_nodes, "node");
    if (c->details != NULL)
        describe_outage(c, finding, needed != NULL ? named : c->partition->nodes);
}

gboolean
qbot_check_limit_needs_reserved_nodes(const QbotRuleContext *c, const QbotLimit *limit, gint64 factor)
{
    g_autoptr(GPtrArray) in_the_way = qbot_reservations_in_the_way(c);
    gboolean per_node = limit->kind == QBOT_LIMIT_PER_NODE;
    QbotNodeFilter filter = c->filter;
    QbotAllocation allocation;

    g_ptr_array_sort(in_the_way, compare_starts);
    filter.barred = (const QbotReservation *const *)in_the_way->pdata;
    for (filter.barred_count = 1; filter.barred_count <= in_the_way->len && qbot_rule_place(c, &filter).fits;
         filter.barred_count++) {
        const QbotReservation *last = filter.barred[filter.barred_count - 1];

        qbot_rule_allocate(c, &filter, per_node, &allocation);
        if (qbot_multiply((per_node ? allocation.least_per_node : allocation.least)[limit->tres], factor) >
            limit->value) {
            report_blocked_by(c, last);
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean
has_outage(const QbotPartition *partition)
{
    QBOT_EACH (const QbotNodeGroup, group, partition->groups) {
        if (group->sample->out_of_service)
            return TRUE;
    }
    return FALSE;
}

void
qbot_check_availability(QbotRuleContext *c)
{
    if (c->snapshot->reservations->len == 0 && !has_outage(c->partition))
        return;

    g_autoptr(GPtrArray) in_the_way = qbot_reservations_in_the_way(c);

    g_ptr_array_sort(in_the_way, compare_starts);
    if (!check_gaps(c, in_the_way))
        return;

    QbotPlacement left =
        place_beside_components(c, &(QbotNodeFilter){.in_service = TRUE, .within = c->filter.within});
    const QbotReservation *blocking = find_blocking(c, in_the_way, left.fits);

    /* Nodes that Slurm does not show, such as cloud nodes that are off, may be able to take the job. That is
     * no hope if the job names its nodes, or if a reservation takes them all. */
    if (c->partition->nodes->unseen > 0 && c->bound == QBOT_OPTIMISTIC && c->request.extras->named == NULL &&
        (blocking == NULL || !blocking->all_nodes))
        return;
    if (blocking != NULL)
        report_blocked_by(c, blocking);
    /* Nodes are expected to be down during maintenance, so that is no finding of its own. */
    if (!left.fits && (blocking == NULL || !blocking->maintenance || blocking->start > c->snapshot->now))
        report_outage(c, &left);
    c->filter.in_service = left.fits;
}
