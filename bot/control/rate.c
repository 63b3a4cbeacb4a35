#include "bot/control/rate.h"

static gboolean
has_rested(G_GNUC_UNUSED gpointer key, gpointer rested_at, gpointer now)
{
    return *(gint64 *)rested_at <= *(gint64 *)now;
}

static gint64 *
find_or_add(QbotRate *rate, const char *key, gint64 now)
{
    if (rate->rested_at == NULL)
        rate->rested_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    gint64 *rested_at = g_hash_table_lookup(rate->rested_at, key);

    if (rested_at != NULL)
        return rested_at;
    if (g_hash_table_size(rate->rested_at) >= rate->sweep_at) {
        g_hash_table_foreach_remove(rate->rested_at, has_rested, &now);
        rate->sweep_at = 2 * g_hash_table_size(rate->rested_at) + 64;
    }
    rested_at = g_memdup2(&now, sizeof now);
    g_hash_table_insert(rate->rested_at, g_strdup(key), rested_at);
    return rested_at;
}

GTimeSpan
qbot_rate_take(QbotRate *rate, const char *key, gint64 now)
{
    pthread_mutex_lock(&rate->lock);

    gint64 *rested_at = find_or_add(rate, key, now);
    gint64 later = MAX(*rested_at, now) + rate->interval;
    GTimeSpan wait = MAX(later - now - rate->burst * rate->interval, 0);

    if (wait == 0)
        *rested_at = later;
    pthread_mutex_unlock(&rate->lock);
    return wait;
}

void
qbot_rate_clear(QbotRate *rate)
{
    g_clear_pointer(&rate->rested_at, g_hash_table_unref);
}
