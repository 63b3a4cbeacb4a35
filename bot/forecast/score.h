/* How well forecasts held, judged on the jobs that have since started. */
#pragma once

#include "bot/forecast/replay.h"

typedef struct {
    gint64 after;
    gint64 since;    /* earlier jobs are only history to learn from */
    guint64 silent;  /* jobs that got no forecast */
    guint64 open;    /* jobs that still wait, or that left without starting */
    guint64 at_once; /* jobs that started within minutes, as forecast; the next three leave these out */
    guint64 earlier, inside, later;
    guint64
        within_twice; /* of those three, the jobs whose wait was within a factor of two of the likely one */
} QbotScore;

/* A QbotReplayFunc, whose data is a QbotScore. */
void qbot_score_add(const QbotLoggedJob *job, const QbotWaitForecast *forecast, gpointer data);

json_t *qbot_score_to_json(const QbotScore *score);
