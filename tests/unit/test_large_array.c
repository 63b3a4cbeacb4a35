#include "bot/base/arena.h"
#include "bot/base/page_pool.h"

#include <string.h>

typedef struct {
    guint64 id, same, random[3];
} Record;

/* The count is odd, so that the last mask is only partly used. */
enum {
    COUNT = 200001
};

static void
test_packing_loses_nothing(void)
{
    g_autoptr(QbotArena) arena = qbot_arena_create();
    Record *few = qbot_arena_new(arena, Record, 10);

    g_assert_false(qbot_arena_is_large(arena));

    Record *records = qbot_arena_new(arena, Record, COUNT);

    g_assert_true(qbot_arena_is_large(arena));
    few->id = 7;
    for (guint i = 0; i < COUNT; i++) {
        records[i] = (Record){.id = i, .same = G_MAXUINT64};
        records[i].random[g_test_rand_int_range(0, 3)] = (guint64)g_test_rand_int() << (i % 33);
    }

    g_autofree Record *copy = g_memdup2(records, sizeof(Record) * COUNT);

    for (int round = 0; round < 2; round++) {
        if (round > 0)
            qbot_page_pool_enable();
        qbot_arena_pack(arena);
        g_assert_cmpuint(records[COUNT / 2].id, ==, 0);
        g_assert_cmpuint(few->id, ==, 7);
        qbot_arena_unpack(arena);
        g_assert_cmpmem(records, sizeof(Record) * COUNT, copy, sizeof(Record) * COUNT);
    }
}

static guint64
scattered(guint64 index)
{
    return (index + 1) * (index + 1) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
}

static void
test_records_with_nothing_in_common(void)
{
    g_autoptr(QbotArena) arena = qbot_arena_create();
    guint64 *words = qbot_arena_new(arena, guint64, 1 << 20);

    for (guint i = 0; i < 1 << 20; i++)
        words[i] = scattered(i);
    qbot_arena_pack(arena);
    qbot_arena_unpack(arena);
    for (guint i = 0; i < 1 << 20; i++)
        g_assert_cmpuint(words[i], ==, scattered(i));
    qbot_arena_pack(arena);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/large-array/packing", test_packing_loses_nothing);
    g_test_add_func("/large-array/nothing-in-common", test_records_with_nothing_in_common);
    return g_test_run();
}
