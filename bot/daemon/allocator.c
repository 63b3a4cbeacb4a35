#include "bot/daemon/allocator.h"

#include <malloc.h>

void
qbot_allocator_tune(void)
{
    /* To get fresh pages from the kernel costs almost as much as to unpack a reply into them. So all memory
     * comes from one heap, where the next reply finds the pages of the last. Each poll gives back what it did
     * not need. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    /* Without fast bins a block is merged as it is freed, while it is still in the processor's cache. */
    mallopt(M_MXFAST, 0);
}
