#include "bot/base/arena.h"

#include "bot/base/large_array.h"
#include "bot/base/page_pool.h"

#include <string.h>

enum {
    FIRST_BLOCK = 512,
    LARGEST_BLOCK = 1 << 16,
    ALIGNMENT = 8
};

struct QbotArena {
    GSList *blocks, *large_arrays, *lists, *tables;
    GHashTable *interned;
    char *next;
    gsize left, block_size;
};

QbotArena *
qbot_arena_create(void)
{
    QbotArena *arena = g_new0(QbotArena, 1);

    arena->block_size = FIRST_BLOCK;
    return arena;
}

void
qbot_arena_free(QbotArena *arena)
{
    if (arena == NULL)
        return;
    g_slist_free_full(arena->tables, (GDestroyNotify)g_hash_table_unref);
    g_slist_free_full(arena->lists, (GDestroyNotify)g_ptr_array_unref);
    g_slist_free_full(arena->blocks, g_free);
    g_slist_free_full(arena->large_arrays, (GDestroyNotify)qbot_large_array_free);
    g_free(arena);
}

void *
qbot_arena_alloc(QbotArena *arena, gsize size)
{
    size = (MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->left) {
        arena->left = MAX(size, arena->block_size);
        arena->next = g_malloc0(arena->left);
        arena->blocks = g_slist_prepend(arena->blocks, arena->next);
        arena->block_size = MIN(2 * arena->block_size, (gsize)LARGEST_BLOCK);
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

void *
qbot_arena_array(QbotArena *arena, gsize record_size, gsize count)
{
    if (record_size * count < QBOT_LARGE_BLOCK || record_size % ALIGNMENT != 0)
        return qbot_arena_alloc(arena, record_size * count);
    arena->large_arrays = g_slist_prepend(arena->large_arrays, qbot_large_array_new(record_size, count));
    return qbot_large_array_records(arena->large_arrays->data);
}

gboolean
qbot_arena_is_large(const QbotArena *arena)
{
    return arena->large_arrays != NULL;
}

void
qbot_arena_pack(QbotArena *arena)
{
    for (const GSList *link = arena->large_arrays; link != NULL; link = link->next)
        qbot_large_array_pack(link->data);
}

void
qbot_arena_unpack(QbotArena *arena)
{
    for (const GSList *link = arena->large_arrays; link != NULL; link = link->next)
        qbot_large_array_unpack(link->data);
}

void *
qbot_arena_copy(QbotArena *arena, const void *bytes, gsize size)
{
    return size == 0 ? NULL : memcpy(qbot_arena_alloc(arena, size), bytes, size);
}

const char *
qbot_arena_intern(QbotArena *arena, const char *text)
{
    if (text == NULL || *text == '\0')
        return NULL;
    if (arena->interned == NULL)
        arena->interned = qbot_arena_table(arena, g_str_hash, g_str_equal);

    char *known = g_hash_table_lookup(arena->interned, text);

    if (known == NULL) {
        known = qbot_arena_copy(arena, text, strlen(text) + 1);
        g_hash_table_add(arena->interned, known);
    }
    return known;
}

const char *
qbot_arena_take(QbotArena *arena, char *text)
{
    const char *copy = qbot_arena_copy(arena, text, strlen(text) + 1);

    g_free(text);
    return copy;
}

GPtrArray *
qbot_arena_list(QbotArena *arena)
{
    arena->lists = g_slist_prepend(arena->lists, g_ptr_array_new());
    return arena->lists->data;
}

GHashTable *
qbot_arena_table(QbotArena *arena, GHashFunc hash, GEqualFunc equal)
{
    arena->tables = g_slist_prepend(arena->tables, g_hash_table_new(hash, equal));
    return arena->tables->data;
}
