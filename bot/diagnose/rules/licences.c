#include "bot/diagnose/rules/licences.h"

#include "bot/cluster/tres.h"
#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/rules/reservations.h"

#include <string.h>

/* A hierarchical resource has several layers of one name. The job is judged by the layer that suits it best,
 * which is one that is large enough and has the most free. */
static gint64
merit_of(const QbotLicence *licence, gint64 count)
{
    return licence->total >= count ? G_MAXUINT32 + licence->total - licence->used : licence->total;
}

static const QbotLicence *
find_licence(const QbotSnapshot *snapshot, const QbotLicenceRequest *request)
{
    const QbotLicence *best = NULL;

    QBOT_EACH (const QbotLicence, licence, snapshot->licences) {
        if (g_strcmp0(licence->name, request->name) != 0)
            continue;
        if (!licence->for_some_nodes)
            return licence;
        if (best == NULL || merit_of(licence, request->count) > merit_of(best, request->count))
            best = licence;
    }
    return best;
}

gboolean
qbot_asks_for_layered_licence(const QbotSnapshot *snapshot, const QbotJob *job)
{
    for (guint i = 0; i < job->extras->licence_count; i++) {
        const QbotLicence *licence = find_licence(snapshot, &job->extras->licences[i]);

        if (licence != NULL && licence->for_some_nodes)
            return TRUE;
    }
    return FALSE;
}

/* How many of the licence are reserved for others at some time while the job would run. */
static gint64
count_reserved(const QbotRuleContext *c, const char *name, const QbotReservation **by)
{
    gint64 count = 0;
    QbotTresItem item;

    QBOT_EACH (const QbotReservation, reservation, c->snapshot->reservations) {
        if (reservation->licences == NULL || qbot_list_has(c->job->extras->reservation, reservation->name) ||
            !qbot_reservation_overlaps(reservation, c->earliest, qbot_least_time(c)))
            continue;
        for (const char *list = reservation->licences; qbot_tres_next(&list, &item);) {
            if (strcmp(item.name, name) == 0) {
                count += item.count;
                *by = reservation;
            }
        }
    }
    return count;
}

static void
check_licence(const QbotRuleContext *c, const QbotLicenceRequest *asked)
{
    const QbotLicence *licence = find_licence(c->snapshot, asked);
    const QbotReservation *reservation = NULL;
    QbotFinding *finding = NULL;

    /* Slurm also accepts a remote licence by a shorter name than it lists, so an unknown name
     * proves nothing. */
    if (licence == NULL)
        return;

    gint64 reserved = count_reserved(c, asked->name, &reservation);

    if (asked->count > licence->total) {
        finding = qbot_report(c, QBOT_CAUSE_TOO_FEW_LICENCES, QBOT_VERDICT_NEVER, licence->name);
    } else if (reservation != NULL && asked->count > licence->total - reserved) {
        finding = qbot_report(c, QBOT_CAUSE_LICENCES_RESERVED, QBOT_VERDICT_BLOCKED, licence->name);
        finding->until = qbot_reservation_ends(c->snapshot, reservation);
        qbot_fact_count(finding, "reserved", reserved);
        qbot_fact_text(finding, "reservation", reservation->name);
        qbot_fact_time(finding, "ends", reservation->end);
    } else if (asked->count > licence->total - reserved - licence->used) {
        finding = qbot_report(c, QBOT_CAUSE_LICENCES_IN_USE, QBOT_VERDICT_WAITING, licence->name);
        qbot_fact_count(finding, "used", licence->used);
    } else {
        return;
    }
    finding->adjustments = QBOT_BY(LICENCES);
    qbot_fact_text(finding, "licence", licence->name);
    qbot_fact_count(finding, "asked", asked->count);
    qbot_fact_count(finding, "total", licence->total);
}

void
qbot_check_licences(QbotRuleContext *c)
{
    const QbotExtras *extras = c->job->extras;
    guint before = c->findings->count;

    for (guint i = 0; i < extras->licence_count; i++)
        check_licence(c, &extras->licences[i]);
    if (!extras->any_licence)
        return;

    /* With "a|b" one licence is enough. So there is a finding only if every licence has one, and it is the
     * mildest. */
    gboolean each = c->findings->count - before == extras->licence_count;

    while (c->findings->count > before + each) {
        const QbotFinding *items = c->findings->items;
        guint last = c->findings->count - 1;

        qbot_findings_remove(c->findings, items[last].verdict < items[before].verdict ? before : last);
    }
}
