/* Slurm sets nodes aside for maintenance with a reservation that has the MAINT flag. This file finds those
 * reservations, and the jobs of one person that each of them delays. */
#include "bot/alert/recipient.h"

#include "bot/store/milestones.h"

static int
compare_by_start(gconstpointer a, gconstpointer b)
{
    gint64 left = (*(const QbotReservation *const *)a)->start;
    gint64 right = (*(const QbotReservation *const *)b)->start;

    return (left > right) - (left < right);
}

/* A floating reservation (TIME_FLOAT) always lies the same distance ahead, so it has no date to announce. */
GPtrArray *
qbot_maintenance_list(const QbotSnapshot *snapshot)
{
    GPtrArray *maintenance = g_ptr_array_new();

    QBOT_EACH (QbotReservation, reservation, snapshot->reservations) {
        if (reservation->maintenance && !reservation->floating)
            g_ptr_array_add(maintenance, reservation);
    }
    g_ptr_array_sort(maintenance, compare_by_start);
    return maintenance;
}

gboolean
qbot_maintenance_takes_all(const QbotSnapshot *snapshot, const QbotReservation *reservation)
{
    return reservation->all_nodes ||
           (reservation->node_count > 0 && reservation->node_count >= snapshot->nodes->len);
}

static gint64
next_closure(const QbotSnapshot *snapshot, const GPtrArray *maintenance, gint64 now)
{
    QBOT_EACH (const QbotReservation, reservation, maintenance) {
        if (qbot_maintenance_takes_all(snapshot, reservation) && reservation->end > now)
            return reservation->start;
    }
    return 0;
}

/* The controller is often down for the whole of a maintenance, so no poll sees it. The expected start is
 * therefore stored, and the first poll after it counts as the moment at which the cluster reopened. */
gint64
qbot_maintenance_reopened_at(QbotTransaction *transaction, const QbotPoll *poll, const GPtrArray *maintenance)
{
    gint64 now = poll->now;
    gint64 expected = qbot_milestone_get(transaction, "closes");
    gint64 reopened = qbot_milestone_get(transaction, "reopened");
    gint64 closes = next_closure(poll->survey->snapshot, maintenance, now);

    if (closes != expected)
        qbot_milestone_set(transaction, "closes", closes);
    if (reopened <= now && (closes == expected || expected == 0 || expected > now))
        return reopened;
    qbot_milestone_set(transaction, "reopened", now);
    return now;
}

guint64
qbot_recipient_count_held_up(const QbotRecipient *recipient)
{
    guint64 tasks = 0;

    for (guint i = 0; i < recipient->entries->len; i++) {
        const QbotTrackedJob *entry = &g_array_index(recipient->entries, QbotTrackedJob, i);

        if (entry->history.status == QBOT_STATUS_MAINTENANCE && entry->mute == NULL)
            tasks += entry->job->tasks;
    }
    return tasks;
}

static int
compare_by_job(gconstpointer a, gconstpointer b)
{
    const QbotJob *left = ((const QbotDelayedJob *)a)->job;
    const QbotJob *right = ((const QbotDelayedJob *)b)->job;

    return (left->family > right->family) - (left->family < right->family);
}

static void
find_delayed_jobs(const QbotRecipient *recipient, QbotWindow *window)
{
    for (guint i = 0; i < recipient->entries->len; i++) {
        const QbotTrackedJob *entry = &g_array_index(recipient->entries, QbotTrackedJob, i);
        QbotDelayedJob late = {.job = entry->job};

        /* A shorter time limit would not help a job that cannot start anyway. */
        if (entry->mute != NULL || (entry->history.status == QBOT_VERDICT_NEVER && !entry->problem->own_hold))
            continue;
        if (qbot_survey_misses(recipient->poll->survey, entry->job, window->reservation, &late.fitting_time))
            g_array_append_val(window->delayed, late);
    }
    g_array_sort(window->delayed, compare_by_job);
}

QbotWindow *
qbot_recipient_add_window(const QbotRecipient *recipient, const QbotReservation *reservation,
                          QbotContents *contents)
{
    QbotWindow *window =
        qbot_contents_add_window(contents, reservation->name, reservation->start, reservation->end);

    window->reservation = reservation;
    window->all_nodes = qbot_maintenance_takes_all(recipient->poll->survey->snapshot, reservation);
    window->under_way = reservation->start <= recipient->now;
    if (window->under_way)
        window->waiting_tasks = qbot_recipient_count_held_up(recipient);
    else
        find_delayed_jobs(recipient, window);
    return window;
}
