#include "bot/diagnose/placement/cache.h"

#include <string.h>

enum {
    /* With more, a queue in which all jobs differ would mostly be waiting for memory. */
    SLOTS = 4096,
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
    gsize bounds_size;
    gint64 bounds[]; /* the four arrays of an allocation, each cut to the number of TRES */
} Answer;

/* Each key can be in one of two slots. If both are in use, it takes the first over. */
struct QbotPlacementCache {
    Answer *slots[SLOTS];
};

static void
free_cache(gpointer cache)
{
    for (guint i = 0; i < SLOTS; i++)
        g_free(((QbotPlacementCache *)cache)->slots[i]);
    g_free(cache);
}

GAsyncQueue *
qbot_cache_pool_new(void)
{
    return g_async_queue_new_full(free_cache);
}

QbotPlacementCache *
qbot_cache_borrow(GAsyncQueue *pool)
{
    if (pool == NULL)
        return NULL;

    QbotPlacementCache *cache = g_async_queue_try_pop(pool);

    return cache != NULL ? cache : g_new0(QbotPlacementCache, 1);
}

void
qbot_cache_return(GAsyncQueue *pool, QbotPlacementCache *cache)
{
    if (cache != NULL)
        g_async_queue_push_front(pool, cache);
}

static gboolean
holds(const Answer *answer, const Key *key)
{
    return answer != NULL && memcmp(&answer->key, key, sizeof *key) == 0;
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

    guint index = qbot_hash_struct(&key, sizeof key) / (G_MAXUINT32 / SLOTS + 1);
    Answer **first = &cache->slots[index], **second = &cache->slots[index ^ 1];

    *known = TRUE;
    if (holds(*first, &key))
        return *first;
    if (holds(*second, &key))
        return *second;
    *known = FALSE;

    Answer **slot = *first != NULL && *second == NULL ? second : first;

    if (*slot == NULL || (*slot)->bounds_size < bounds_size) {
        *slot = g_realloc(*slot, sizeof(Answer) + bounds_size);
        (*slot)->bounds_size = bounds_size;
    }
    (*slot)->key = key;
    return *slot;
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
