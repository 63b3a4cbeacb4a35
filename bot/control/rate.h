/* How often each of many callers may do something: a burst, then one at each interval. */
#pragma once

#include "bot/base/base.h"

#include <pthread.h>

typedef struct {
    int burst;
    GTimeSpan interval;
    pthread_mutex_t lock;
    GHashTable *rested_at; /* key → when its whole burst is back */
    guint sweep_at;
} QbotRate;

#define QBOT_RATE_INIT(burst, interval)                                                                      \
    {                                                                                                        \
        (burst), (interval), PTHREAD_MUTEX_INITIALIZER, NULL, 0                                              \
    }

/* now is monotonic. Returns 0 and counts the deed, or how long key must still wait. Safe on any thread. */
GTimeSpan qbot_rate_take(QbotRate *rate, const char *key, gint64 now);

void qbot_rate_clear(QbotRate *rate);
