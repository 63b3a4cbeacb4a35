/* Spaces the polls so that the controller spends at most one part in fifty of its time on them. */
#pragma once

#include "bot/config/config.h"

typedef struct {
    GTimeSpan costs[3]; /* of the latest good polls */
    guint next;
} QbotPollBackoff;

/* wait is how long a poll waited for the controller, and records is how many jobs and nodes it got. */
void qbot_poll_backoff_note(QbotPollBackoff *backoff, GTimeSpan wait, guint records);

/* What a poll costs the controller, as far as that counts. */
GTimeSpan qbot_poll_backoff_cost(const QbotPollBackoff *backoff);

/* The least time from the end of one poll to the start of the next. */
GTimeSpan qbot_poll_backoff_gap(const QbotPollBackoff *backoff);
