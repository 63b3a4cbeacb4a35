/* How broadcasts look in a terminal. Each takes what a broadcast route answers. */
#pragma once

#include "bot/base/base.h"

/* The message, whom it reaches, and how long that takes. */
void qbot_broadcast_show_plan(const json_t *plan);

void qbot_broadcast_show_table(const json_t *broadcasts);
void qbot_broadcast_show_one(const json_t *broadcast);

/* Redraws the one line of a broadcast that is under way. */
void qbot_broadcast_show_progress(const json_t *broadcast);

/* Its deliveries in this state, over all channels; NULL counts every state. */
gint64 qbot_broadcast_count(const json_t *broadcast, const char *state);

/* "120 of 300 sent, 2 failed". */
char *qbot_broadcast_describe_progress(const json_t *broadcast);
