/* A token bucket for each of many callers: a burst is allowed, and after that one action in each interval. */
#pragma once

#include "bot/base/base.h"

#include <pthread.h>

typedef struct {
    int burst;
    GTimeSpan interval;
    pthread_mutex_t lock;
    GHashTable *refilled_at; /* key → when its whole burst is back */
    guint sweep_at;
} QbotRateLimit;

#define QBOT_RATE_LIMIT_INIT(burst, interval)                                                                \
    {                                                                                                        \
        (burst), (interval), PTHREAD_MUTEX_INITIALIZER, NULL, 0                                              \
    }

/* Returns 0 and counts the action, or else how long key must still wait. now is monotonic time. Any thread
 * may call it. */
GTimeSpan qbot_rate_limit_take(QbotRateLimit *rate, const char *key, gint64 now);

void qbot_rate_limit_clear(QbotRateLimit *rate);
