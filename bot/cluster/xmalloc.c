/* libslurm allocates through two functions that a program can put its own in front of. These do so for the
 * two large blocks of a queue, its raw bytes and its records, to give them the pages of the last. Every block
 * is still allocated and freed by libslurm, so nothing breaks where it was linked to bypass them. */
#include "bot/cluster/xmalloc.h"

#include "bot/base/page_pool.h"

#include <dlfcn.h>

extern size_t slurm_xsize(void *item);

static __typeof__(slurm_xcalloc) *next_xcalloc;
static __typeof__(slurm_xfree) *next_xfree;

__attribute__((constructor)) static void
find_next(void)
{
    next_xcalloc = (__typeof__(next_xcalloc))dlsym(RTLD_NEXT, "slurm_xcalloc");
    next_xfree = (__typeof__(next_xfree))dlsym(RTLD_NEXT, "slurm_xfree");
}

void *
slurm_xcalloc(size_t count, size_t size, bool clear, bool may_fail, const char *file, int line,
              const char *function)
{
    void *block = next_xcalloc(count, size, clear, may_fail, file, line, function);

    if (block != NULL && count * size >= QBOT_LARGE_BLOCK) {
        qbot_page_pool_enable();
        qbot_page_pool_fill(block, count * size, clear);
    }
    return block;
}

void
slurm_xfree(void **item)
{
    if (*item == NULL)
        return;

    size_t size = slurm_xsize(*item);

    if (size >= QBOT_LARGE_BLOCK)
        qbot_page_pool_take(*item, size);
    next_xfree(item);
}
