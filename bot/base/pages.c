#include "bot/base/pages.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    USUAL_PAD = 128 << 10,
    STEP = 64 << 10
};

void
qbot_pages_prefer_huge(void *block, gsize size)
{
    gsize skipped = HUGE_PAGE - (guintptr)block % HUGE_PAGE;

    if (size >= skipped + HUGE_PAGE)
        (void)madvise((char *)block + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void
qbot_pages_prefer_huge_heap(int size)
{
    g_autoptr(GPtrArray) fillers = g_ptr_array_new_full(64, free);
    char *start = sbrk(0);

    /* Use up what the heap has, so that it grows once, by the whole size. */
    mallopt(M_TOP_PAD, size);
    while (sbrk(0) == start && fillers->len < 64)
        g_ptr_array_add(fillers, malloc(STEP));
    if (sbrk(0) == start)
        mallopt(M_TOP_PAD, USUAL_PAD);
    else
        qbot_pages_prefer_huge(start, (gsize)((char *)sbrk(0) - start));
}
