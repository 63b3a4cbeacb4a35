/* An allocator for many small objects that are all freed together. */
#pragma once

#include "bot/base/base.h"

typedef struct QbotArena QbotArena;

QbotArena *qbot_arena_create(void);
void qbot_arena_free(QbotArena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotArena, qbot_arena_free)

/* The memory is zeroed. */
void *qbot_arena_alloc(QbotArena *arena, gsize size);
void *qbot_arena_array(QbotArena *arena, gsize record_size, gsize count);
#define qbot_arena_new(arena, Type, count) ((Type *)qbot_arena_array((arena), sizeof(Type), (count)))

/* Whether it has an array of several megabytes. Those can be packed, as large_array.h describes. */
gboolean qbot_arena_is_large(const QbotArena *arena);
void qbot_arena_pack(QbotArena *arena);
void qbot_arena_unpack(QbotArena *arena);

void *qbot_arena_copy(QbotArena *arena, const void *bytes, gsize size);

/* Returns the same pointer for equal strings, so that they can be compared with ==. NULL and "" give NULL. */
const char *qbot_arena_intern(QbotArena *arena, const char *text);

/* Frees text, and returns a copy that the arena owns. */
const char *qbot_arena_take(QbotArena *arena, char *text);

/* These containers are freed with the arena. */
GPtrArray *qbot_arena_list(QbotArena *arena);
GHashTable *qbot_arena_table(QbotArena *arena, GHashFunc hash, GEqualFunc equal);
