#include "notifiers/id_cache.h"

#include <pthread.h>
#include <string.h>

struct QbotIdCache {
    pthread_mutex_t lock;
    GHashTable *entries; /* key → Entry */
};

typedef struct {
    gint64 expires; /* on the monotonic clock */
    char id[];
} Entry;

QbotIdCache *
qbot_id_cache_new(void)
{
    QbotIdCache *cache = g_new(QbotIdCache, 1);

    *cache = (QbotIdCache){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return cache;
}

void
qbot_id_cache_free(QbotIdCache *cache)
{
    g_hash_table_unref(cache->entries);
    g_free(cache);
}

char *
qbot_id_cache_get(QbotIdCache *cache, const char *key)
{
    g_autofree char *lower = g_ascii_strdown(key, -1);

    pthread_mutex_lock(&cache->lock);

    const Entry *entry = g_hash_table_lookup(cache->entries, lower);
    char *id = entry != NULL && entry->expires > g_get_monotonic_time() ? g_strdup(entry->id) : NULL;

    pthread_mutex_unlock(&cache->lock);
    return id;
}

static Entry *
entry_new(const char *id)
{
    gsize size = strlen(id) + 1;
    Entry *entry = g_malloc(sizeof(Entry) + size);

    entry->expires = g_get_monotonic_time() + G_TIME_SPAN_DAY;
    g_strlcpy(entry->id, id, size);
    return entry;
}

void
qbot_id_cache_set(QbotIdCache *cache, const char *key, const char *id)
{
    g_autofree char *lower = g_ascii_strdown(key, -1);

    pthread_mutex_lock(&cache->lock);
    if (id != NULL)
        g_hash_table_replace(cache->entries, g_steal_pointer(&lower), entry_new(id));
    else
        g_hash_table_remove(cache->entries, lower);
    pthread_mutex_unlock(&cache->lock);
}
