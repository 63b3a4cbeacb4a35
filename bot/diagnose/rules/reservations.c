#include "bot/diagnose/rules/reservations.h"

#include "bot/diagnose/finding/adjustment.h"

#include <string.h>

/* When it looks for overlaps, Slurm counts a job with unlimited time as lasting a year. */
#define YEAR (365 * QBOT_DAY)

gboolean
qbot_reservation_overlaps(const QbotReservation *reservation, gint64 start, gint64 duration)
{
    return reservation->start < start + MIN(duration, YEAR) && reservation->end > start;
}

gint64
qbot_time_within(gint64 gap)
{
    /* The gap shrinks while the message waits to be read. */
    gint64 time = gap - CLAMP(gap / 10, 2 * QBOT_MINUTE, 3 * QBOT_HOUR);
    gint64 step = time >= QBOT_DAY ? QBOT_HOUR : time >= QBOT_HOUR ? 15 * QBOT_MINUTE : QBOT_MINUTE;

    return time >= 5 * QBOT_MINUTE ? time - time % step : 0;
}

/* A list names either those who may use the reservation or, each with a leading "-", those who may not. */
static gboolean
list_admits(const char *list, const char *name)
{
    g_autofree char *denied = g_strconcat("-", name, NULL);

    return list[0] == '-' ? !qbot_list_has(list, denied) : qbot_list_has(list, name);
}

/* From 25.11 a reservation may also name the QOS and partitions that can use it. list is nullable, and names
 * is a comma list of which one must pass. */
static gboolean
admits_any(const char *list, const char *names)
{
    if (list == NULL || names == NULL)
        return TRUE;

    g_auto(GStrv) each = g_strsplit(names, ",", -1);
    gboolean admitted = *each == NULL;

    for (char **name = each; *name != NULL; name++)
        admitted |= list_admits(list, *name);
    return admitted;
}

gboolean
qbot_reservation_admits(const QbotSnapshot *snapshot, const QbotReservation *reservation, const QbotJob *job,
                        gboolean in_doubt)
{
    if (reservation->floating || !admits_any(reservation->qos, job->qos_name) ||
        !admits_any(reservation->partitions, job->partition) ||
        (reservation->users != NULL &&
         !list_admits(reservation->users, qbot_snapshot_user_name(snapshot, job->uid))))
        return FALSE;
    if (reservation->accounts == NULL)
        return reservation->users != NULL || reservation->groups == NULL || in_doubt;

    gboolean denies = reservation->accounts[0] == '-',
             admitted = list_admits(reservation->accounts, job->account);

    for (const QbotAssociation *level = job->association; level != NULL && admitted == denies;
         level = level->parent)
        admitted = list_admits(reservation->accounts, level->account);
    return admitted || (in_doubt && (snapshot->hidden & QBOT_HIDDEN_LIMITS) != 0);
}

static QbotFinding *
report_unusable(const QbotRuleContext *c, const char *why)
{
    const char *name = c->job->extras->reservation;
    QbotFinding *finding = qbot_report(c, QBOT_CAUSE_RESERVATION_UNUSABLE, QBOT_VERDICT_NEVER, name);

    finding->adjustments = QBOT_BY(RESERVATION);
    qbot_fact_text(finding, "reservation", name);
    qbot_fact_flag(finding, why, TRUE);
    return finding;
}

static void
check_window(QbotRuleContext *c, const QbotReservation *reservation)
{
    if (reservation->end <= c->earliest && reservation->period == 0) {
        qbot_fact_time(report_unusable(c, reservation->end <= c->snapshot->now ? "ended" : "ends_first"),
                       "ends", reservation->end);
    } else if (reservation->start > c->snapshot->now) {
        QbotFinding *finding =
            qbot_report(c, QBOT_CAUSE_RESERVATION_AHEAD, QBOT_VERDICT_SCHEDULED, reservation->name);

        c->earliest = MAX(c->earliest, reservation->start);
        qbot_fact_text(finding, "reservation", reservation->name);
        qbot_fact_time(finding, "begins", reservation->start);
    }
}

/* Returns FALSE if it has reported that the reservation is not for this QOS or partition. */
static gboolean
check_lists(const QbotRuleContext *c, const QbotReservation *reservation)
{
    const char *qos = c->qos != NULL ? c->qos->name : c->job->qos_name;
    gboolean by_qos = !admits_any(reservation->qos, qos);
    const char *list = by_qos ? reservation->qos : reservation->partitions;

    if (c->job->uid == 0 || (!by_qos && admits_any(reservation->partitions, c->partition->name)))
        return TRUE;

    QbotFinding *finding = report_unusable(c, by_qos ? "by_qos" : "by_partition");

    qbot_fact_text(finding, by_qos ? "qos" : "partition", by_qos ? qos : c->partition->name);
    qbot_fact_text(finding, "allowed", list[0] != '-' ? list : NULL);
    return FALSE;
}

/* Returns: (nullable): the name of a partition that has nodes of the reservation, and best the one that it
 * was made for. */
static const char *
home_of(const QbotSnapshot *snapshot, const QbotReservation *reservation)
{
    const char *home = NULL;

    QBOT_EACH (const QbotPartition, partition, snapshot->partitions) {
        QBOT_EACH (const QbotNodeGroup, group, partition->groups) {
            if (qbot_node_set_has(reservation->nodes, group->sample) &&
                ((home == NULL && !partition->hidden) || partition->name == reservation->partition))
                home = partition->name;
        }
    }
    return home;
}

static void
report_elsewhere(const QbotRuleContext *c, const QbotReservation *reservation)
{
    QbotFinding *finding = report_unusable(c, "elsewhere");

    qbot_fact_text(finding, "partition", c->partition->name);
    if (c->details != NULL)
        qbot_fact_text(finding, "home", home_of(c->snapshot, reservation));
}

void
qbot_check_own_reservation(QbotRuleContext *c)
{
    const QbotJob *job = c->job;
    const char *name = job->extras->reservation;

    if (name == NULL)
        return;

    const QbotReservation *reservation = qbot_snapshot_reservation(c->snapshot, name);

    /* A name that the snapshot lacks proves nothing if it is a list of several, or if PrivateData hides
     * reservations. */
    if (reservation == NULL) {
        if (strcmp(job->reason, "ReservationInvalid") == 0 ||
            (strchr(name, ',') == NULL && !(c->snapshot->hidden & QBOT_HIDDEN_RESERVATIONS)))
            report_unusable(c, "gone");
        return;
    }
    if (!check_lists(c, reservation))
        return;
    if (strcmp(job->reason, "ReservationInvalid") == 0 ||
        (!qbot_reservation_admits(c->snapshot, reservation, job, TRUE) &&
         (c->action != QBOT_ACTION_QUEUED ||
          qbot_reason_in(job->reason, "Reservation*,Dependency*,JobHeld*,BeginTime,None"))))
        report_unusable(c, "closed");
    else if (!reservation->flexible)
        check_window(c, reservation);
    if (reservation->flexible || reservation->any_nodes || reservation->nodes == NULL)
        return;
    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups) {
        if (qbot_node_set_has(reservation->nodes, group->sample))
            c->filter.within = reservation;
    }
    if (c->filter.within == NULL && c->partition->nodes->unseen == 0 &&
        !(c->snapshot->hidden & QBOT_HIDDEN_NODES))
        report_elsewhere(c, reservation);
}

gint64
qbot_reservation_ends(const QbotSnapshot *snapshot, const QbotReservation *reservation)
{
    return reservation->end - snapshot->now < 300 * QBOT_DAY ? reservation->end : 0;
}
