#include "bot/alert/sending_time.h"

#include "bot/store/broadcast.h"
#include "notifiers/notifier.h"

struct QbotSendingTime {
    const QbotConfig *config;
    GHashTable *next_ms; /* a limit's name → the gint64 milliseconds after which it allows another send */
    gint64 longest;      /* of the deliveries that were read from the store */
};

/* rate_key is NULL for the limit of the whole channel. Returns the milliseconds until this send. */
static gint64
count_send(QbotSendingTime *time, const QbotNotifier *notifier, const char *rate_key, gint64 gap_ms)
{
    char *limit = g_strjoin(" ", notifier->channel.name, rate_key, NULL);
    const gint64 *allowed = g_hash_table_lookup(time->next_ms, limit);
    gint64 start = allowed != NULL ? *allowed : 0;
    gint64 next = start + gap_ms;

    g_hash_table_replace(time->next_ms, limit, g_memdup2(&next, sizeof next));
    return start;
}

gint64
qbot_sending_time_add(QbotSendingTime *time, const char *channel, const char *user, const char *address)
{
    const QbotConfig *config = time->config;
    const char *trial = config->trial.to;
    const QbotNotifier *notifier = trial != NULL ? qbot_mail_notifier : qbot_notifier_find(channel, NULL);
    g_autofree char *rate_key = NULL;

    if (notifier == NULL)
        return 0;

    gint64 gap =
        qbot_notifier_address_gap_ms(notifier, config, user, trial != NULL ? trial : address, &rate_key);
    gint64 by_channel = count_send(time, notifier, NULL, notifier->channel_gap_ms(config));
    gint64 by_address = rate_key != NULL ? count_send(time, notifier, rate_key, gap) : 0;

    return (MAX(by_channel, by_address) + 999) / 1000;
}

static void
add_unsent(const char *channel, const char *user, const char *address, gpointer data)
{
    QbotSendingTime *time = data;
    gint64 leaves_in = qbot_sending_time_add(time, channel, user, address);

    time->longest = MAX(time->longest, leaves_in);
}

QbotSendingTime *
qbot_sending_time_new(QbotTransaction *transaction, const QbotConfig *config, gint64 broadcast)
{
    QbotSendingTime *time = g_new0(QbotSendingTime, 1);

    time->config = config;
    time->next_ms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    qbot_broadcast_each_unsent(transaction, 1, broadcast - 1, add_unsent, time);
    return time;
}

void
qbot_sending_time_free(QbotSendingTime *time)
{
    g_hash_table_unref(time->next_ms);
    g_free(time);
}

gint64
qbot_broadcast_seconds_left(QbotTransaction *transaction, const QbotConfig *config, gint64 broadcast)
{
    g_autoptr(QbotSendingTime) time = qbot_sending_time_new(transaction, config, broadcast);

    time->longest = 0;
    qbot_broadcast_each_unsent(transaction, broadcast, broadcast, add_unsent, time);
    return time->longest;
}
