/* The simulation's cluster. */
#pragma once

#include "bot/diagnose/survey.h"

typedef struct Queue Queue;

Queue *queue_new(void);
void queue_free(Queue *queue);

/* Whether the words are about the cluster. origin is what the clock showed at the table's time 0. */
gboolean queue_act(Queue *queue, char **words, gint64 origin, gint64 now);

QbotSurvey *queue_survey(Queue *queue, gint64 now);
