#include "bot/control/rate_limit.h"

static gboolean
is_refilled(G_GNUC_UNUSED gpointer key, gpointer refilled_at, gpointer now)
{
    return *(gint64 *)refilled_at <= *(gint64 *)now;
}

static gint64 *
find_or_add(QbotRateLimit *rate, const char *key, gint64 now)
{
    if (rate->refilled_at == NULL)
        rate->refilled_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    gint64 *refilled_at = g_hash_table_lookup(rate->refilled_at, key);

    if (refilled_at != NULL)
        return refilled_at;
    if (g_hash_table_size(rate->refilled_at) >= rate->sweep_at) {
        g_hash_table_foreach_remove(rate->refilled_at, is_refilled, &now);
        rate->sweep_at = 2 * g_hash_table_size(rate->refilled_at) + 64;
    }
    refilled_at = g_memdup2(&now, sizeof now);
    g_hash_table_insert(rate->refilled_at, g_strdup(key), refilled_at);
    return refilled_at;
}

GTimeSpan
qbot_rate_limit_take(QbotRateLimit *rate, const char *key, gint64 now)
{
    pthread_mutex_lock(&rate->lock);

    gint64 *refilled_at = find_or_add(rate, key, now);
    gint64 later = MAX(*refilled_at, now) + rate->interval;
    GTimeSpan wait = MAX(later - now - rate->burst * rate->interval, 0);

    if (wait == 0)
        *refilled_at = later;
    pthread_mutex_unlock(&rate->lock);
    return wait;
}

void
qbot_rate_limit_clear(QbotRateLimit *rate)
{
    g_clear_pointer(&rate->refilled_at, g_hash_table_unref);
}
