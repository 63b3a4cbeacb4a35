#include "bot/diagnose/placement/cache.h"

#include <string.h>

enum {
    MOST_KEPT = 16384,
    MOST_BARRED = 4
};

typedef enum {
    ASKED_PLACEMENT,
    ASKED_ALLOCATION,
    ASKED_ALLOCATION_PER_NODE
} Question;

/* All the arguments of qbot_place() and qbot_allocate(), by value. */
typedef struct QBOT_PACKED {
    QbotJobRequest request;
    QbotNodeFilter filter;
    const QbotReservation *barred[MOST_BARRED]; /* in place of the filter's pointer to them */
    Question question;
} Key;

typedef struct {
    Key key;
    QbotPlacement placement;
    gint64 bounds[]; /* the four arrays of an allocation, each cut to the number of TRES */
} Answer;

static guint
hash_key(gconstpointer key)
{
    return qbot_hash_struct(key, sizeof(Key));
}

static gboolean
same_key(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(Key)) == 0;
}

QbotPlacementCache *
qbot_cache_borrow(GAsyncQueue *pool)
{
    if (pool == NULL)
        return NULL;

    GHashTable *cache = g_async_queue_try_pop(pool);

    return cache != NULL ? cache : g_hash_table_new_full(hash_key, same_key, g_free, NULL);
}

void
qbot_cache_return(GAsyncQueue *pool, QbotPlacementCache *cache)
{
    if (cache != NULL)
        g_async_queue_push_front(pool, cache);
}

/* Returns NULL if the answer cannot be cached. Unless *known is set, the caller must fill the answer in. */
static Answer *
find_or_add(QbotPlacementCache *cache, const QbotJobRequest *request, const QbotNodeFilter *filter,
            Question question, gsize bounds_size, gboolean *known)
{
    if (cache == NULL || filter->barred_count > MOST_BARRED)
        return NULL;

    /* An initialiser would first clear the whole key, which takes as long as the look-up. */
    Key key;

    key.request = *request;
    key.filter = *filter;
    key.filter.barred = NULL;
    key.question = question;
    for (guint i = 0; i < MOST_BARRED; i++)
        key.barred[i] = i < filter->barred_count ? filter->barred[i] : NULL;

    Answer *answer = g_hash_table_lookup(cache, &key);

    *known = answer != NULL;
    if (*known)
        return answer;
    if (g_hash_table_size(cache) == MOST_KEPT)
        g_hash_table_remove_all(cache);
    answer = g_malloc(sizeof *answer + bounds_size);
    answer->key = key;
    g_hash_table_add(cache, answer);
    return answer;
}

QbotPlacement
qbot_cache_place(QbotPlacementCache *cache, const QbotJobRequest *request, const QbotNodeFilter *filter)
{
    gboolean known = FALSE;
    Answer *answer = find_or_add(cache, request, filter, ASKED_PLACEMENT, 0, &known);

    if (answer == NULL)
        return qbot_place(request, filter);
    if (!known)
        answer->placement = qbot_place(request, filter);
    return answer->placement;
}

void
qbot_cache_allocate(QbotPlacementCache *cache, const QbotSnapshot *snapshot, const QbotJobRequest *request,
                    const QbotNodeFilter *filter, gboolean per_node, QbotAllocation *allocation)
{
    gint64 *bounds[] = {allocation->least, allocation->most, allocation->least_per_node,
                        allocation->most_per_node};
    gsize count = snapshot->tres->len, size = count * sizeof(gint64);
    gboolean known = FALSE;
    Answer *answer =
        find_or_add(cache, request, filter, per_node ? ASKED_ALLOCATION_PER_NODE : ASKED_ALLOCATION,
                    G_N_ELEMENTS(bounds) * size, &known);

    if (!known)
        qbot_allocate(snapshot, request, filter, per_node, allocation);
    for (gsize i = 0; answer != NULL && i < G_N_ELEMENTS(bounds); i++) {
        if (known)
            memcpy(bounds[i], &answer->bounds[i * count], size);
        else
            memcpy(&answer->bounds[i * count], bounds[i], size);
    }
}
