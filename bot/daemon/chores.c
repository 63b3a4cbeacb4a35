#include "bot/daemon/chores.h"

#include "bot/base/duration.h"
#include "bot/daemon/broadcast.h"
#include "bot/daemon/state.h"
#include "bot/store/outbox_delivery.h"
#include "bot/store/outbox_upkeep.h"

#define SMALLEST_JUMP ((gint64)30)

void
qbot_chores_clear(QbotChores *chores)
{
    g_clear_pointer(&chores->logged_trouble, g_free);
}

static void
watch_clock(QbotChores *chores, gint64 now, gint64 uptime)
{
    gint64 jump = chores->last_wall == 0 ? 0 : (now - chores->last_wall) - (uptime - chores->last_uptime);

    chores->last_wall = now;
    chores->last_uptime = uptime;
    if (ABS(jump) < SMALLEST_JUMP)
        return;

    g_autofree char *size = qbot_duration_format(ABS(jump));

    g_warning("the clock jumped %s by %s; what waits in the outbox keeps its time",
              jump > 0 ? "forward" : "back", size);
    chores->unapplied_jump += jump;
    /* Time for a wrong clock to be put right, before anything is forgotten by it. */
    chores->prune_at = uptime + QBOT_DAY;
}

gboolean
qbot_chores_do(QbotChores *chores, QbotService *service, gint64 now, gint64 uptime)
{
    watch_clock(chores, now, uptime);

    g_autoptr(QbotSetup) setup = qbot_service_setup(service);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(service->store);
    g_autoptr(GError) error = NULL;
    gboolean prune = uptime >= chores->prune_at;
    gint64 interrupted = chores->recovered ? 0 : qbot_outbox_recover(transaction, now);

    if (chores->unapplied_jump != 0)
        qbot_outbox_shift(transaction, chores->unapplied_jump, now);
    if (prune)
        qbot_outbox_prune(transaction, now);

    gboolean released = qbot_broadcast_release(transaction, setup, now);
    gint64 expired = qbot_outbox_expire(transaction, now);

    if (!qbot_transaction_commit(transaction, &error)) {
        if (qbot_trouble_is_news(&chores->logged_trouble, error->message))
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
    if (released || interrupted > 0 || chores->unapplied_jump != 0)
        qbot_service_wake(service);
    if (prune)
        chores->prune_at = uptime + QBOT_HOUR;
    chores->unapplied_jump = 0;
    chores->recovered = TRUE;
    g_clear_pointer(&chores->logged_trouble, g_free);
    return TRUE;
}
