/* Memory for many small things that all go at once. */
#pragma once

#include "bot/base/base.h"

typedef struct QbotArena QbotArena;

QbotArena *qbot_arena_create(void);
void qbot_arena_free(QbotArena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotArena, qbot_arena_free)

/* Zeroed. */
void *qbot_arena_alloc(QbotArena *arena, gsize size);
#define qbot_arena_new(arena, Type, count) ((Type *)qbot_arena_alloc((arena), sizeof(Type) * (count)))

void *qbot_arena_copy(QbotArena *arena, const void *bytes, gsize size);

/* Equal strings give the same pointer. NULL and "" give NULL. */
const char *qbot_arena_intern(QbotArena *arena, const char *text);

/* Frees text, and returns a copy that the arena owns. */
const char *qbot_arena_take(QbotArena *arena, char *text);

/* Containers that go with the arena. */
GPtrArray *qbot_arena_list(QbotArena *arena);
GHashTable *qbot_arena_table(QbotArena *arena, GHashFunc hash, GEqualFunc equal);
