/* The nodes exist. Are they in service, and not set aside for others? */
#include "bot/diagnose/memo.h"
#include "bot/diagnose/reservations.h"

enum {
    MOST_LISTED = 4
};

static gboolean
takes_nodes_from(const QbotCase *c, const QbotReservation *reservation)
{
    const char *own_name = c->job->extras->reservation;
    const QbotReservation *own = own_name != NULL ? qbot_snapshot_reservation(c->snapshot, own_name) : NULL;

    if (reservation->nodes == NULL || qbot_list_has(own_name, reservation->name) ||
        (reservation->some_cores && !c->shape.whole_nodes))
        return FALSE;
    if (own != NULL)
        return !own->maintenance && (!own->overlaps || reservation->maintenance);
    return !reservation->magnetic ||
           !qbot_reservation_admits(c->snapshot, reservation, c->job, c->original == NULL);
}

/* The reservations whose nodes the job would lose, were it to start at once. */
static GPtrArray *
reservations_in_the_way(const QbotCase *c)
{
    GPtrArray *found = g_ptr_array_new();

    QBOT_EACH (QbotReservation, reservation, c->snapshot->reservations) {
        if (qbot_reservation_overlaps(reservation, c->earliest, qbot_least_time(c)) &&
            takes_nodes_from(c, reservation))
            g_ptr_array_add(found, reservation);
    }
    return found;
}

static QbotView
open_nodes(const QbotCase *c, const GPtrArray *in_the_way, QbotNeeds taken)
{
    return (QbotView){.in_service = TRUE,
                      .taken = taken,
                      .within = c->view.within,
                      .barred = (const QbotReservation *const *)in_the_way->pdata,
                      .barred_count = in_the_way->len};
}

QbotPlacement
qbot_place_on_open_nodes(const QbotCase *c, QbotNeeds taken)
{
    g_autoptr(GPtrArray) in_the_way = reservations_in_the_way(c);
    QbotView view = open_nodes(c, in_the_way, taken);

    return qbot_case_place(c, &view);
}

gint64
qbot_most_open_nodes(const QbotCase *c, const QbotShape *shape)
{
    g_autoptr(GPtrArray) in_the_way = reservations_in_the_way(c);
    QbotView view = open_nodes(c, in_the_way, 0);
    QbotAllocation allocation;

    qbot_allocate(c->snapshot, shape, &view, FALSE, &allocation);
    return allocation.most[QBOT_TRES_NODE];
}

gboolean
qbot_fits_now(const QbotCase *c, QbotNeeds taken)
{
    return c->partition->free_groups->len > 0 && qbot_place_on_open_nodes(c, taken).fits;
}

/* Parts that would lack nodes anyway are not for want of these. */
static QbotPlacement
place_beside_parts(const QbotCase *c, const QbotView *view)
{
    QbotPlacement placement = qbot_case_place(c, view);

    placement.fits =
        placement.fits && (qbot_parts_leave_nodes(c, view) || !qbot_parts_leave_nodes(c, &c->view));
    return placement;
}

static gboolean
fits_without(const QbotCase *c, const GPtrArray *barred, guint count, gboolean in_service)
{
    QbotView view = c->view;

    view.barred = (const QbotReservation *const *)barred->pdata;
    view.barred_count = count;
    view.in_service = in_service;
    return place_beside_parts(c, &view).fits;
}

/* The one with which it first stops fitting, from the earliest on. */
static const QbotReservation *
find_culprit(const QbotCase *c, const GPtrArray *barred, gboolean in_service)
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
report_reservation(const QbotCase *c, QbotCause cause, QbotVerdict verdict,
                   const QbotReservation *reservation)
{
    QbotFinding *finding = qbot_report(c, cause, verdict, reservation->name);
    gboolean begun = reservation->start <= c->snapshot->now;

    finding->under_way = begun && reservation->maintenance;
    finding->fitting_time = qbot_time_within(reservation->start - c->earliest);
    finding->levers = QBOT_BY(TIME) | QBOT_BY(NAMED_NODES) | QBOT_BY(EXCLUDED_NODES);
    qbot_fact_text(finding, "reservation", reservation->name);
    qbot_fact_text(finding, "nodes", reservation->all_nodes ? NULL : reservation->node_list);
    qbot_fact_time(finding, "begins", reservation->start);
    qbot_fact_time(finding, "ends", reservation->end);
    qbot_fact_flag(finding, "begun", begun);
    qbot_fact_duration(finding, "asked", qbot_least_time(c));
    if (finding->fitting_time > 0)
        qbot_fact_duration(finding, "fitting", finding->fitting_time);
    return finding;
}

static void
report_blocked_by(const QbotCase *c, const QbotReservation *reservation)
{
    report_reservation(c, reservation->maintenance ? QBOT_CAUSE_MAINTENANCE : QBOT_CAUSE_NODES_RESERVED,
                       QBOT_VERDICT_BLOCKED, reservation);
}

/* A job longer than the gap between occurrences never gets those nodes. */
static gboolean
check_gaps(const QbotCase *c, const GPtrArray *in_the_way)
{
    g_autoptr(GPtrArray) for_good = g_ptr_array_new();

    QBOT_EACH (QbotReservation, reservation, in_the_way) {
        if (qbot_least_time(c) > reservation->longest_gap && c->view.within == NULL)
            g_ptr_array_add(for_good, reservation);
    }

    const QbotReservation *culprit = find_culprit(c, for_good, FALSE);

    if (culprit == NULL)
        return TRUE;

    QbotFinding *finding = report_reservation(c, QBOT_CAUSE_RESERVATION_GAP, QBOT_VERDICT_NEVER, culprit);

    finding->fitting_time = qbot_time_within(culprit->longest_gap);
    qbot_fact_duration(finding, "gap", culprit->longest_gap);
    qbot_fact_flag(finding, "floating", culprit->floating);
    qbot_fact_flag(finding, "maintenance", culprit->maintenance);
    return FALSE;
}

static void
describe_outage(const QbotCase *c, QbotFinding *finding, const QbotNodeSet *among)
{
    GString *names = g_string_new(NULL);
    const QbotNode *first = NULL;
    gint64 count = 0;

    QBOT_EACH (const QbotNode, node, among->nodes) {
        if (!node->out_of_service || !qbot_view_has(&c->view, node) ||
            qbot_node_set_has(c->shape.extras->excluded, node) ||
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
}

static void
report_outage(const QbotCase *c, const QbotPlacement *left)
{
    const QbotNodeSet *named = c->shape.extras->named;
    const QbotNode *needed = NULL;

    for (guint i = 0; named != NULL && needed == NULL && i < named->nodes->len; i++) {
        if (((const QbotNode *)named->nodes->pdata[i])->out_of_service)
            needed = named->nodes->pdata[i];
    }

    QbotFinding *finding = qbot_report(c, QBOT_CAUSE_NODES_OUT_OF_SERVICE, QBOT_VERDICT_BLOCKED,
                                       needed != NULL ? needed->name : c->partition->name);

    finding->levers = QBOT_BY(NAMED_NODES) | QBOT_BY(EXCLUDED_NODES) | QBOT_BY_WIDTH | QBOT_BY(FEATURES);
    qbot_fact_text(finding, "partition", c->partition->name);
    qbot_fact_flag(finding, "named", needed != NULL);
    qbot_fact_count(finding, "left", left->nodes);
    qbot_fact_amount(finding, "asked_nodes", c->shape.min_nodes, "node");
    if (c->details != NULL)
        describe_outage(c, finding, needed != NULL ? named : c->partition->nodes);
}

gboolean
qbot_check_limit_needs_reserved_nodes(const QbotCase *c, const QbotLimit *limit, gint64 factor)
{
    g_autoptr(GPtrArray) in_the_way = reservations_in_the_way(c);
    gboolean per_node = limit->kind == QBOT_LIMIT_PER_NODE;
    QbotView view = c->view;
    QbotAllocation allocation;

    g_ptr_array_sort(in_the_way, compare_starts);
    view.barred = (const QbotReservation *const *)in_the_way->pdata;
    for (view.barred_count = 1; view.barred_count <= in_the_way->len && qbot_case_place(c, &view).fits;
         view.barred_count++) {
        const QbotReservation *last = view.barred[view.barred_count - 1];

        qbot_case_allocate(c, &view, per_node, &allocation);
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
qbot_check_availability(QbotCase *c)
{
    if (c->snapshot->reservations->len == 0 && !has_outage(c->partition))
        return;

    g_autoptr(GPtrArray) in_the_way = reservations_in_the_way(c);

    g_ptr_array_sort(in_the_way, compare_starts);
    if (!check_gaps(c, in_the_way))
        return;

    QbotPlacement left = place_beside_parts(c, &(QbotView){.in_service = TRUE, .within = c->view.within});
    const QbotReservation *culprit = find_culprit(c, in_the_way, left.fits);

    /* Nodes that Slurm does not show may serve, unless the job names its own or all are taken. */
    if (c->partition->nodes->unseen > 0 && c->original == NULL && c->shape.extras->named == NULL &&
        (culprit == NULL || !culprit->all_nodes))
        return;
    if (culprit != NULL)
        report_blocked_by(c, culprit);
    /* Nodes are down during maintenance as a matter of course. */
    if (!left.fits && (culprit == NULL || !culprit->maintenance || culprit->start > c->snapshot->now))
        report_outage(c, &left);
    c->view.in_service = left.fits;
}
