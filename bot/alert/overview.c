#include "bot/alert/overview.h"

#include "bot/alert/recipient.h"

static void
clear_muting(gpointer data)
{
    QbotMuting *muting = data;

    g_array_unref(muting->to_mute);
    g_array_unref(muting->to_unmute);
}

static void
add_once(GArray *ids, GHashTable *seen, guint32 id)
{
    if (g_hash_table_add(seen, GUINT_TO_POINTER(id)))
        g_array_append_val(ids, id);
}

static QbotMuting
find_muting(const QbotTrackedJob *entries, guint count)
{
    QbotMuting muting = {g_array_new(FALSE, FALSE, sizeof(guint32)),
                         g_array_new(FALSE, FALSE, sizeof(guint32))};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (const QbotTrackedJob *entry = entries; entry < entries + count; entry++) {
        if (entry->mute == NULL && muting.to_mute->len == 0)
            g_array_append_val(muting.to_mute, entry->job->family);
        if (entry->mute != NULL && entry->mute->job != 0)
            add_once(muting.to_unmute, seen, entry->mute->job);
    }
    return muting;
}

static void
add_problems(QbotOverview *overview, const QbotRecipient *recipient, const GPtrArray *problems)
{
    guint first = 0;

    QBOT_EACH (const QbotProblem, problem, problems) {
        const QbotJob *job = problem->jobs->pdata[0];
        QbotItem item = {.problem = *problem, .waited = MAX(recipient->now - job->waiting_since, 0)};
        QbotMuting muting =
            find_muting(&g_array_index(recipient->entries, QbotTrackedJob, first), problem->jobs->len);

        item.problem.jobs = g_ptr_array_ref(problem->jobs);
        g_array_append_val(overview->contents.items, item);
        g_array_append_val(overview->muting, muting);
        first += problem->jobs->len;
    }
}

static void
add_maintenance(QbotOverview *overview, const QbotRecipient *recipient)
{
    g_autoptr(GPtrArray) maintenance = qbot_maintenance_list(recipient->poll->survey->snapshot);

    /* A notice leaves muted jobs out, but someone who asks must see every job that is delayed. */
    for (guint i = 0; i < recipient->entries->len; i++)
        g_array_index(recipient->entries, QbotTrackedJob, i).mute = NULL;
    QBOT_EACH (const QbotReservation, reservation, maintenance) {
        if (reservation->end > recipient->now && overview->contents.windows->len < QBOT_OVERVIEW_MAX_WINDOWS)
            qbot_recipient_add_window(recipient, reservation, &overview->contents);
    }
}

QbotOverview
qbot_overview_build(const QbotPoll *poll, const QbotPerson *person, QbotAlertState *alert_state)
{
    QbotOverview overview = {qbot_contents_new(), g_array_new(FALSE, FALSE, sizeof(QbotMuting))};
    g_autoptr(GPtrArray) problems = g_ptr_array_new();
    g_autoptr(GPtrArray) no_pauses = g_ptr_array_new();
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(QbotTrackedJob));
    g_autoptr(GArray) tracked = g_array_new(FALSE, FALSE, sizeof(QbotTrackedProblem));
    QbotRecipient recipient = {.poll = poll,
                               .now = poll->now,
                               .pauses = no_pauses,
                               .person = person,
                               .alert_state = alert_state,
                               .entries = entries,
                               .problems = tracked};

    g_array_set_clear_func(overview.muting, clear_muting);
    QBOT_EACH (QbotProblem, problem, poll->survey->problems) {
        if (g_str_equal(problem->user, person->user))
            g_ptr_array_add(problems, problem);
    }
    qbot_recipient_observe(&recipient, (QbotProblem *const *)problems->pdata, problems->len);
    add_problems(&overview, &recipient, problems);
    add_maintenance(&overview, &recipient);
    return overview;
}

void
qbot_overview_clear(QbotOverview *overview)
{
    qbot_contents_clear(&overview->contents);
    g_clear_pointer(&overview->muting, g_array_unref);
}
