#include "bot/base/page_pool.h"
#include "bot/cluster/xmalloc.h"

#include <string.h>

#define SIZE (4 * QBOT_LARGE_BLOCK + 5)
#define MARK 0x5a

static gsize
count_bytes(const guint8 *block, gsize size, guint8 value)
{
    gsize count = 0;

    for (gsize i = 0; i < size; i++)
        count += block[i] == value;
    return count;
}

static void *
allocate(gsize size, bool clear)
{
    return slurm_xcalloc(1, size, clear, false, __FILE__, __LINE__, __func__);
}

static void
leave_marked_pages(void)
{
    void *block = memset(allocate(SIZE, false), MARK, SIZE);

    slurm_xfree(&block);
    g_assert_null(block);
}

/* malloc alone could not give these pages to a block that is larger than the last. */
static void
test_larger_block_gets_the_pages(void)
{
    leave_marked_pages();

    void *block = allocate(2 * SIZE, false);

    g_assert_cmpuint(count_bytes(block, 2 * SIZE, MARK), >, SIZE / 2);
    slurm_xfree(&block);
    qbot_page_pool_empty();
}

static void
test_cleared_block_is_zero(void)
{
    leave_marked_pages();

    void *block = allocate(SIZE, true);

    g_assert_cmpuint(count_bytes(block, SIZE, 0), ==, SIZE);
    slurm_xfree(&block);
    qbot_page_pool_empty();
}

static void
test_neighbours_are_left_alone(void)
{
    g_autofree guint8 *bytes = memset(g_malloc(3 * SIZE), 1, 3 * SIZE);

    qbot_page_pool_take(bytes + SIZE, SIZE);
    qbot_page_pool_empty();
    leave_marked_pages();
    leave_marked_pages();
    qbot_page_pool_fill(bytes + SIZE, SIZE, FALSE);
    g_assert_cmpuint(count_bytes(bytes, SIZE, 1), ==, SIZE);
    g_assert_cmpuint(count_bytes(bytes + SIZE, SIZE, MARK), >, 0);
    g_assert_cmpuint(count_bytes(bytes + 2 * SIZE, SIZE, 1), ==, SIZE);
    qbot_page_pool_empty();
}

static void
test_emptied_pool_has_no_pages(void)
{
    g_autofree guint8 *block = g_malloc0(SIZE);

    leave_marked_pages();
    qbot_page_pool_empty();
    qbot_page_pool_fill(block, SIZE, FALSE);
    g_assert_cmpuint(count_bytes(block, SIZE, 0), ==, SIZE);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/page-pool/larger-block", test_larger_block_gets_the_pages);
    g_test_add_func("/page-pool/cleared", test_cleared_block_is_zero);
    g_test_add_func("/page-pool/neighbours", test_neighbours_are_left_alone);
    g_test_add_func("/page-pool/emptied", test_emptied_pool_has_no_pages);
    return g_test_run();
}
