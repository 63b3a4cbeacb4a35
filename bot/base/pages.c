#include "bot/base/pages.h"

#include <linux/mman.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    STEP = 16 << 20,
    PIECE = 1 << 20, /* small, as the heap cannot grow while one is faulted in */
    PAUSE_MICROSECONDS = 500
};

static char *faulted;

void
qbot_pages_grow_in_steps(void)
{
    faulted = sbrk(0);
    faulted -= (guintptr)faulted % (guintptr)getpagesize();
    mallopt(M_TOP_PAD, STEP);
    mallopt(M_MMAP_MAX, 0);
}

void
qbot_pages_fault_ahead(const gint *done)
{
    while (faulted != NULL && !g_atomic_int_get(done)) {
        if ((char *)sbrk(0) - faulted < PIECE) {
            g_usleep(PAUSE_MICROSECONDS);
        } else {
            (void)madvise(faulted, PIECE, MADV_POPULATE_WRITE);
            faulted += PIECE;
        }
    }
}
