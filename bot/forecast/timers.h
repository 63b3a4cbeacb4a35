/* A priority queue of things that fall due. It is a binary heap, since a replay sets millions of timers. */
#pragma once

#include "bot/base/base.h"

typedef struct {
    gint64 time;
    guint64 order; /* of two timers with one time, the lower goes first */
    gpointer data;
} QbotTimer;

GArray *qbot_timers_new(void);
void qbot_timers_add(GArray *timers, QbotTimer timer);

/* Removes the first timer, if it is due at or before that time. */
gboolean qbot_timers_take(GArray *timers, gint64 until, QbotTimer *timer);
