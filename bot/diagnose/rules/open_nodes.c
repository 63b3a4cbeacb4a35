#include "bot/diagnose/rules/open_nodes.h"

#include "bot/diagnose/quirks/node_selection.h"
#include "bot/diagnose/rules/licences.h"
#include "bot/diagnose/rules/reservations.h"

/* Whether the reservation keeps the job off its nodes. A job in a reservation of its own loses nodes only to
 * one that outranks it, and a MAGNETIC reservation takes in any job that it admits. */
static gboolean
takes_nodes_from(const QbotRuleContext *c, const QbotReservation *reservation)
{
    const char *own_name = c->job->extras->reservation;
    const QbotReservation *own = own_name != NULL ? qbot_snapshot_reservation(c->snapshot, own_name) : NULL;

    if (reservation->nodes == NULL || qbot_list_has(own_name, reservation->name) ||
        (reservation->some_cores && !c->request.whole_nodes))
        return FALSE;
    if (own != NULL)
        return !own->maintenance && (!own->overlaps || reservation->maintenance);
    return !reservation->magnetic ||
           !qbot_reservation_admits(c->snapshot, reservation, c->job, c->bound == QBOT_OPTIMISTIC);
}

gboolean
qbot_deadline_keeps_it_long(const QbotRuleContext *c)
{
    return c->job->deadline != 0 &&
           qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_DEADLINE_REPLACES_TIME_MIN);
}

static gboolean
overruns_reservations(const QbotRuleContext *c)
{
    const QbotSettings *settings = &c->snapshot->settings;

    return c->qos != NULL && c->qos->fills_any_gap && c->bound == QBOT_OPTIMISTIC && settings->backfills &&
           qbot_has_quirk(settings, QBOT_QUIRK_NO_RESERVE_OVERRUNS_RESERVATIONS);
}

gint64
qbot_gap_needed(const QbotRuleContext *c)
{
    return overruns_reservations(c) ? QBOT_MINUTE : qbot_least_time(c);
}

/* The gap that the job needs at its earliest start. With a deadline that shrinks as the deadline nears. */
static gint64
first_gap_needed(const QbotRuleContext *c)
{
    if (!qbot_deadline_keeps_it_long(c) || overruns_reservations(c))
        return qbot_gap_needed(c);
    return MAX(qbot_least_time(c),
               MIN(MIN(c->job->time_limit, c->partition->max_time), c->job->deadline - c->earliest));
}

GPtrArray *
qbot_reservations_in_the_way(const QbotRuleContext *c)
{
    GPtrArray *found = g_ptr_array_new();

    QBOT_EACH (QbotReservation, reservation, c->snapshot->reservations) {
        if (qbot_reservation_overlaps(reservation, c->earliest, first_gap_needed(c)) &&
            takes_nodes_from(c, reservation))
            g_ptr_array_add(found, reservation);
    }
    return found;
}

static QbotNodeFilter
open_nodes(const QbotRuleContext *c, const GPtrArray *in_the_way, QbotNeeds in_use)
{
    return (QbotNodeFilter){.in_service = TRUE,
                            .in_use = in_use,
                            .within = c->filter.within,
                            .barred = (const QbotReservation *const *)in_the_way->pdata,
                            .barred_count = in_the_way->len};
}

QbotPlacement
qbot_place_on_open_nodes(const QbotRuleContext *c, QbotNeeds in_use)
{
    g_autoptr(GPtrArray) in_the_way = qbot_reservations_in_the_way(c);
    QbotNodeFilter filter = open_nodes(c, in_the_way, in_use);

    return qbot_rule_place(c, &filter);
}

gint64
qbot_most_open_nodes(const QbotRuleContext *c, const QbotJobRequest *request)
{
    g_autoptr(GPtrArray) in_the_way = qbot_reservations_in_the_way(c);
    QbotNodeFilter filter = open_nodes(c, in_the_way, 0);
    QbotAllocation allocation;

    qbot_allocate(c->snapshot, request, &filter, FALSE, &allocation);
    return allocation.most[QBOT_TRES_NODE];
}

const char *
qbot_what_is_not_modelled(const QbotRuleContext *c)
{
    const QbotExtras *extras = c->request.extras;
    const QbotSettings *settings = c->request.settings;
    /* From 25.05, topology.yaml can give the cluster a tree that slurm.conf does not show. */
    gboolean unknown_network = settings->topology == QBOT_TOPOLOGY_UNKNOWN || c->partition->own_topology ||
                               (extras->switches > 0 && settings->topology == QBOT_TOPOLOGY_NONE &&
                                settings->release >= QBOT_RELEASE(25, 5));

    if (unknown_network && qbot_rule_place(c, &c->filter).several)
        return "network";
    if (qbot_asks_for_layered_licence(c->snapshot, c->job))
        return "layered_licence";
    return extras->burst_buffer ? "burst_buffer" : extras->by_socket ? "by_socket" : NULL;
}

gboolean
qbot_fits_now(const QbotRuleContext *c, QbotNeeds in_use)
{
    return c->partition->free_groups->len > 0 && qbot_place_on_open_nodes(c, in_use).fits &&
           (in_use != QBOT_NEED_ALL || !qbot_heeds(&c->request, QBOT_OBSTACLE_NOT_MODELLED) ||
            qbot_what_is_not_modelled(c) == NULL);
}
