#include "bot/daemon/allocator.h"

#include "bot/base/page_pool.h"

#include <malloc.h>

void
qbot_allocator_tune(void)
{
    /* Small blocks come from one heap that keeps its pages. Large ones stay out of it, and have the pool. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_TRIM_THRESHOLD, -1);
    mallopt(M_MMAP_THRESHOLD, QBOT_LARGE_BLOCK);
    /* Without fast bins a block is merged as it is freed, while it is still in the processor's cache. */
    mallopt(M_MXFAST, 0);
}

void
qbot_allocator_release(void)
{
    qbot_page_pool_empty();
    malloc_trim(0);
}
