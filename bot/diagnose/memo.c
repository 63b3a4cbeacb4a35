#include "bot/diagnose/memo.h"

#include <string.h>

enum {
    MOST_KEPT = 16384,
    MOST_BARRED = 4
};

/* Whole numbers only, so that it has no padding. */
typedef struct {
    gint64 numbers[MOST_BARRED + 18];
} Key;

typedef enum {
    ASKED_PLACEMENT,
    ASKED_ALLOCATION,
    ASKED_ALLOCATION_PER_NODE
} Question;

typedef struct {
    Key key;
    QbotPlacement placement;
    gint64 bounds[]; /* those of an allocation, each cut to the cluster's TRES */
} Answer;

static guint
hash_key(gconstpointer data)
{
    const Key *key = data;
    guint64 hash = 0;

    for (guint i = 0; i < G_N_ELEMENTS(key->numbers); i++)
        hash = hash * 1021 + (guint64)key->numbers[i];
    return (guint)(hash * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32);
}

static gboolean
same_key(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(Key)) == 0;
}

GHashTable *
qbot_memo_borrow(GAsyncQueue *memos)
{
    GHashTable *memo = g_async_queue_try_pop(memos);

    return memo != NULL ? memo : g_hash_table_new_full(hash_key, same_key, g_free, NULL);
}

void
qbot_memo_return(GAsyncQueue *memos, GHashTable *memo)
{
    g_async_queue_push_front(memos, memo);
}

/* NULL where the case keeps no answers. Unless *known, the caller must fill the answer in. */
static Answer *
recall(const QbotCase *c, const QbotView *view, Question question, gsize bounds_size, gboolean *known)
{
    /* The key holds pointers, and what a fix has changed does not last as long as the memo. */
    if (c->memo == NULL || view->barred_count > MOST_BARRED ||
        (c->original != NULL && c->original->extras != c->shape.extras))
        return NULL;

    const QbotShape *shape = &c->shape;
    Key key = {{[MOST_BARRED] = (gintptr)view->within,
                (gintptr)view->like,
                view->in_service,
                view->taken,
                question,
                (gintptr)shape->partition,
                (gintptr)shape->extras,
                shape->min_nodes,
                shape->max_nodes,
                shape->wanted_nodes,
                shape->tasks,
                shape->cpus_per_task,
                shape->cpus,
                shape->cpus_per_node,
                shape->tasks_per_node,
                shape->memory.size,
                shape->memory.per_cpu,
                shape->spare_cpus * 16 + shape->cautious * 8 + shape->node_raised * 4 +
                    shape->whole_nodes * 2 + shape->all_memory}};

    for (guint i = 0; i < view->barred_count; i++)
        key.numbers[i] = (gintptr)view->barred[i];

    Answer *answer = g_hash_table_lookup(c->memo, &key);

    *known = answer != NULL;
    if (*known)
        return answer;
    if (g_hash_table_size(c->memo) == MOST_KEPT)
        g_hash_table_remove_all(c->memo);
    answer = g_malloc(sizeof *answer + bounds_size);
    answer->key = key;
    g_hash_table_add(c->memo, answer);
    return answer;
}

QbotPlacement
qbot_case_place(const QbotCase *c, const QbotView *view)
{
    gboolean known = FALSE;
    Answer *answer = recall(c, view, ASKED_PLACEMENT, 0, &known);

    if (answer == NULL)
        return qbot_place(&c->shape, view);
    if (!known)
        answer->placement = qbot_place(&c->shape, view);
    return answer->placement;
}

void
qbot_case_allocate(const QbotCase *c, const QbotView *view, gboolean per_node, QbotAllocation *allocation)
{
    gint64 *bounds[] = {allocation->least, allocation->most, allocation->least_per_node,
                        allocation->most_per_node};
    gsize count = c->snapshot->tres->len, size = count * sizeof(gint64);
    gboolean known = FALSE;
    Answer *answer = recall(c, view, per_node ? ASKED_ALLOCATION_PER_NODE : ASKED_ALLOCATION,
                            G_N_ELEMENTS(bounds) * size, &known);

    if (!known)
        qbot_allocate(c->snapshot, &c->shape, view, per_node, allocation);
    for (gsize i = 0; answer != NULL && i < G_N_ELEMENTS(bounds); i++) {
        if (known)
            memcpy(bounds[i], &answer->bounds[i * count], size);
        else
            memcpy(&answer->bounds[i * count], bounds[i], size);
    }
}
