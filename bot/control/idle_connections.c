#include "bot/control/idle_connections.h"

typedef struct {
    gpointer connection;
    guint64 serial;
} Entry;

struct QbotIdleConnections {
    GHashTable *peers; /* name → GArray of Entry, oldest first; never empty */
    guint count;
    guint64 next_serial;
};

QbotIdleConnections *
qbot_idle_connections_new(void)
{
    QbotIdleConnections *idle = g_new0(QbotIdleConnections, 1);

    idle->peers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return idle;
}

void
qbot_idle_connections_free(QbotIdleConnections *idle)
{
    g_hash_table_unref(idle->peers);
    g_free(idle);
}

static gboolean
goes_before(const GArray *a, const GArray *b)
{
    if (a->len != b->len)
        return a->len > b->len;
    return g_array_index(a, Entry, 0).serial < g_array_index(b, Entry, 0).serial;
}

static gpointer
evict_one(QbotIdleConnections *idle)
{
    GHashTableIter iterator;
    gpointer peer = NULL;
    gpointer entries = NULL;
    const char *chosen_peer = NULL;
    const GArray *chosen = NULL;

    g_hash_table_iter_init(&iterator, idle->peers);
    while (g_hash_table_iter_next(&iterator, &peer, &entries)) {
        if (chosen == NULL || goes_before(entries, chosen)) {
            chosen = entries;
            chosen_peer = peer;
        }
    }

    gpointer connection = chosen != NULL ? g_array_index(chosen, Entry, 0).connection : NULL;

    return connection != NULL && qbot_idle_connections_remove(idle, connection, chosen_peer) ? connection
                                                                                             : NULL;
}

gpointer
qbot_idle_connections_add(QbotIdleConnections *idle, gpointer connection, const char *peer)
{
    GArray *entries = g_hash_table_lookup(idle->peers, peer);
    Entry entry = {connection, idle->next_serial++};

    if (entries == NULL) {
        entries = g_array_new(FALSE, FALSE, sizeof(Entry));
        g_hash_table_insert(idle->peers, g_strdup(peer), entries);
    }
    g_array_append_val(entries, entry);
    return ++idle->count > QBOT_MAX_IDLE_CONNECTIONS ? evict_one(idle) : NULL;
}

gboolean
qbot_idle_connections_remove(QbotIdleConnections *idle, gpointer connection, const char *peer)
{
    GArray *entries = g_hash_table_lookup(idle->peers, peer);

    for (guint i = 0; entries != NULL && i < entries->len; i++) {
        if (g_array_index(entries, Entry, i).connection != connection)
            continue;
        g_array_remove_index(entries, i);
        if (entries->len == 0)
            g_hash_table_remove(idle->peers, peer);
        idle->count--;
        return TRUE;
    }
    return FALSE;
}
