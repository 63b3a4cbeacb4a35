#include "bot/base/page_pool.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

/* Pages move in slices of this size, which begin at a multiple of it. */
#define SLICE ((gsize)1 << 20)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GQueue slices = G_QUEUE_INIT;
static gint is_enabled; /* atomic */

void
qbot_page_pool_enable(void)
{
    g_atomic_int_set(&is_enabled, TRUE);
}

static void
push_slice(void *slice)
{
    pthread_mutex_lock(&mutex);
    g_queue_push_head(&slices, slice);
    pthread_mutex_unlock(&mutex);
}

static void *
pop_slice(void)
{
    pthread_mutex_lock(&mutex);

    void *slice = g_queue_pop_head(&slices);

    pthread_mutex_unlock(&mutex);
    return slice;
}

static gsize
first_slice_at(const void *block)
{
    return -(guintptr)block % SLICE;
}

void
qbot_page_pool_fill(void *block, gsize size, gboolean clear)
{
    void *slice = NULL;

    for (gsize at = first_slice_at(block); at + SLICE <= size && (slice = pop_slice()) != NULL; at += SLICE) {
        if (mremap(slice, SLICE, SLICE, MREMAP_MAYMOVE | MREMAP_FIXED, (char *)block + at) == MAP_FAILED)
            g_error("out of memory: %s", g_strerror(errno));
        if (clear)
            memset((char *)block + at, 0, SLICE);
    }
}

void
qbot_page_pool_take(void *block, gsize size)
{
    for (gsize at = first_slice_at(block); at + SLICE <= size; at += SLICE) {
        /* Before Linux 5.7 this call fails. */
        void *slice = g_atomic_int_get(&is_enabled)
                          ? mremap((char *)block + at, SLICE, SLICE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL)
                          : MAP_FAILED;

        if (slice == MAP_FAILED)
            madvise((char *)block + at, SLICE, MADV_DONTNEED);
        else
            push_slice(slice);
    }
}

void
qbot_page_pool_empty(void)
{
    for (void *slice; (slice = pop_slice()) != NULL;)
        munmap(slice, SLICE);
}
