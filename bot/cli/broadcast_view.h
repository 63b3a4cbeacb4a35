/* Prints broadcasts in a terminal. Each function takes the daemon's answer to a broadcast request. */
#pragma once

#include "bot/base/base.h"

/* Shows the message, whom it will reach, and how long sending will take. */
void qbot_broadcast_show_plan(const json_t *plan);

void qbot_broadcast_show_table(const json_t *broadcasts);
void qbot_broadcast_show_one(const json_t *broadcast);

/* Redraws the one line of a broadcast that is under way. */
void qbot_broadcast_show_progress(const json_t *broadcast);

/* Counts its deliveries in this state over all channels. A NULL state counts them all. */
gint64 qbot_broadcast_count(const json_t *broadcast, const char *state);

/* "120 of 300 sent, 2 failed". */
char *qbot_broadcast_describe_progress(const json_t *broadcast);
