#include "bot/base/parallel.h"

#include <pthread.h>

/* qbot takes no more, because the daemon may share its host with slurmctld. */
enum {
    MOST_THREADS = 4
};

typedef struct {
    guint count, batch;
    void (*work)(guint index, gpointer data);
    gpointer data;
    gint next; /* atomic */
} Share;

static void
do_batch(const Share *share, guint first)
{
    for (guint i = first; i < MIN(first + share->batch, share->count); i++)
        share->work(i, share->data);
}

static void *
take_batches(void *data)
{
    Share *share = data;

    for (guint first; (first = (guint)g_atomic_int_add(&share->next, (gint)share->batch)) < share->count;)
        do_batch(share, first);
    return NULL;
}

void
qbot_parallel_for(guint count, guint batch, void (*work)(guint index, gpointer data), gpointer data)
{
    Share share = {.count = count, .batch = batch, .work = work, .data = data, .next = (gint)batch};
    guint wanted = MIN(MIN(g_get_num_processors(), (guint)MOST_THREADS), count / batch), started = 0;
    pthread_t threads[MOST_THREADS];

    while (started + 1 < wanted && pthread_create(&threads[started], NULL, take_batches, &share) == 0)
        started++;
    do_batch(&share, 0);
    take_batches(&share);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
