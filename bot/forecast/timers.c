#include "bot/forecast/timers.h"

static gboolean
is_before(const QbotTimer *a, const QbotTimer *b)
{
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

GArray *
qbot_timers_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(QbotTimer));
}

void
qbot_timers_add(GArray *timers, QbotTimer timer)
{
    guint at = timers->len;
    QbotTimer *heap = (QbotTimer *)g_array_set_size(timers, at + 1)->data;

    for (; at > 0 && is_before(&timer, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = timer;
}

gboolean
qbot_timers_take(GArray *timers, gint64 until, QbotTimer *timer)
{
    QbotTimer *heap = (QbotTimer *)timers->data;

    if (timers->len == 0 || heap[0].time > until)
        return FALSE;

    guint last = timers->len - 1, at = 0;

    *timer = heap[0];
    for (guint child = 1; child < last; child = 2 * at + 1) {
        child += child + 1 < last && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &heap[last]))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = heap[last];
    g_array_set_size(timers, last);
    return TRUE;
}
