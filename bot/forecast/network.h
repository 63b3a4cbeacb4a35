/* Quantile regression by a neural network with one small hidden layer, trained a few steps at a time. It
 * follows smooth trends beyond what it has seen, as in a burst of jobs that is larger than any before. */
#pragma once

#include "bot/forecast/example.h"

typedef struct QbotNetwork QbotNetwork;

/* Free it with g_free(). */
QbotNetwork *qbot_network_new(GRand *random);

/* Call this after each new example. */
void qbot_network_learn(QbotNetwork *network, const QbotExamples *examples, gint64 now, GRand *random);

QbotQuantiles qbot_network_predict(const QbotNetwork *network, const QbotFeatureVector *features);
