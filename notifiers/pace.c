#include "notifiers/pace.h"

void
qbot_pace_init(QbotPace *pace, int per_minute, int burst)
{
    *pace = (QbotPace){.burst = burst,
                       .interval = G_TIME_SPAN_MINUTE / (per_minute - burst),
                       .lock = PTHREAD_MUTEX_INITIALIZER};
}

static gint64
next_turn(const QbotPace *pace, gint64 now)
{
    return MAX(now, pace->refilled_at - (pace->burst - 1) * pace->interval);
}

gint64
qbot_pace_book(QbotPace *pace, gint64 now)
{
    pthread_mutex_lock(&pace->lock);

    gint64 turn = next_turn(pace, now);

    pace->refilled_at = MAX(pace->refilled_at, turn) + pace->interval;
    pthread_mutex_unlock(&pace->lock);
    return turn;
}

void
qbot_pace_wait(QbotPace *pace)
{
    gint64 now = g_get_monotonic_time();

    g_usleep(qbot_pace_book(pace, now) - now);
}

gboolean
qbot_pace_is_free(QbotPace *pace, gint64 now)
{
    pthread_mutex_lock(&pace->lock);

    gboolean is_free = next_turn(pace, now) == now;

    pthread_mutex_unlock(&pace->lock);
    return is_free;
}
