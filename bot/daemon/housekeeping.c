#include "bot/daemon/housekeeping.h"

#include "bot/alert/broadcast.h"
#include "bot/alert/node_users.h"
#include "bot/base/duration.h"
#include "bot/store/outbox_delivery.h"
#include "bot/store/outbox_upkeep.h"
#include "bot/store/past_jobs.h"
#include "bot/store/stuck_jobs.h"

#define SMALLEST_JUMP ((gint64)30)

void
qbot_housekeeping_clear(QbotHousekeeping *housekeeping)
{
    g_clear_pointer(&housekeeping->logged_trouble, g_free);
}

static void
watch_clock(QbotHousekeeping *housekeeping, gint64 now, gint64 uptime)
{
    gint64 jump = housekeeping->last_wall == 0
                      ? 0
                      : (now - housekeeping->last_wall) - (uptime - housekeeping->last_uptime);

    housekeeping->last_wall = now;
    housekeeping->last_uptime = uptime;
    if (ABS(jump) < SMALLEST_JUMP)
        return;

    g_autofree char *size = qbot_duration_format(ABS(jump));

    g_warning("the clock jumped %s by %s; what waits in the outbox keeps its time",
              jump > 0 ? "forward" : "back", size);
    housekeeping->unapplied_jump += jump;
    /* Pruning goes by the clock, so it waits a day in case the new time is wrong. */
    housekeeping->prune_at = uptime + QBOT_DAY;
}

/* It is stored early when Slurm stops answering, and for a broadcast that has fallen due. */
static void
remember_node_users(QbotHousekeeping *housekeeping, QbotDaemon *daemon, QbotTransaction *transaction,
                    gint64 now)
{
    g_autoptr(QbotSurvey) survey = qbot_last_survey_get_if_ready(daemon->last_survey);

    if (survey == NULL || survey->snapshot->now == housekeeping->nodes_polled)
        return;

    g_autofree char *poll_error = qbot_daemon_poll_error(daemon);
    g_autoptr(json_t) due = qbot_broadcast_list_due(transaction, now);
    gint64 age = ABS(survey->snapshot->now - housekeeping->nodes_polled);

    if (age < qbot_node_users_interval(survey->snapshot) && poll_error == NULL && json_array_size(due) == 0)
        return;
    qbot_node_users_remember(transaction, survey->snapshot);
    housekeeping->nodes_polled = survey->snapshot->now;
}

gboolean
qbot_housekeeping_run(QbotHousekeeping *housekeeping, QbotDaemon *daemon, gint64 now, gint64 uptime)
{
    watch_clock(housekeeping, now, uptime);

    g_autoptr(QbotSetup) setup = qbot_daemon_setup(daemon);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(daemon->store);
    g_autoptr(GError) error = NULL;
    gboolean prune = uptime >= housekeeping->prune_at;
    gint64 interrupted = housekeeping->recovered ? 0 : qbot_outbox_recover(transaction, now);

    if (housekeeping->unapplied_jump != 0)
        qbot_outbox_shift(transaction, housekeeping->unapplied_jump, now);
    if (prune) {
        qbot_outbox_prune(transaction, now);
        qbot_past_jobs_prune(transaction, now);
        qbot_stuck_jobs_prune(transaction, now);
    }
    remember_node_users(housekeeping, daemon, transaction, now);

    gboolean released = qbot_broadcast_release(transaction, setup->config, setup->templates, now);
    gint64 expired = qbot_outbox_expire(transaction, now);

    if (!qbot_transaction_commit(transaction, &error)) {
        housekeeping->nodes_polled = 0;
        if (qbot_trouble_changed(&housekeeping->logged_trouble, error->message))
            g_critical("%s", error->message);
        return FALSE;
    }
    if (interrupted > 0)
        g_message(
            "messages that were being sent when qbot last ended, and may arrive twice: %" G_GINT64_FORMAT,
            interrupted);
    if (expired > 0)
        g_warning("messages that failed after four days unsent: %" G_GINT64_FORMAT "; see qbot outbox",
                  expired);
    if (released)
        g_message("a scheduled broadcast has fallen due; see qbot broadcast list");
    if (released || interrupted > 0 || housekeeping->unapplied_jump != 0)
        qbot_daemon_wake(daemon);
    if (prune)
        housekeeping->prune_at = uptime + QBOT_HOUR;
    housekeeping->unapplied_jump = 0;
    housekeeping->recovered = TRUE;
    g_clear_pointer(&housekeeping->logged_trouble, g_free);
    return TRUE;
}
