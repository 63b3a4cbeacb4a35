/* A forest of randomised trees, which finds the past jobs that were most like a given one and takes the
 * quantiles of their waits. It needs few examples, and follows sharp edges such as a limit. */
#pragma once

#include "bot/forecast/example.h"

typedef struct QbotForest QbotForest;

QbotForest *qbot_forest_new(void);
void qbot_forest_free(QbotForest *forest);

/* Call this after each new example. Every so often it replaces the oldest tree. */
void qbot_forest_learn(QbotForest *forest, const QbotExamples *examples, gint64 now, GRand *random);

QbotQuantiles qbot_forest_predict(const QbotForest *forest, const QbotFeatureVector *features);
