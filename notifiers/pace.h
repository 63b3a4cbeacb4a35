/* Spaces the calls of a method that has a rate limit of its own, across the threads that send. */
#pragma once

#include "bot/base/base.h"

#include <pthread.h>

typedef struct {
    int burst;
    GTimeSpan interval;
    pthread_mutex_t lock;
    gint64 refilled_at; /* when the whole burst is back, on the monotonic clock */
} QbotPace;

/* No minute ever holds more than per_minute calls, of which burst may come at once. */
void qbot_pace_init(QbotPace *pace, int per_minute, int burst);

/* Books the next turn, and returns the time at which it comes. */
gint64 qbot_pace_book(QbotPace *pace, gint64 now);

/* Books it, and sleeps until then. */
void qbot_pace_wait(QbotPace *pace);

/* Whether a call could be made now. */
gboolean qbot_pace_is_free(QbotPace *pace, gint64 now);
