/* Keeps the share of starts inside the interval at 80%, whatever the predictors get wrong. Each miss widens
 * the intervals a little, and each hit narrows them by a quarter of that. */
#pragma once

#include "bot/forecast/example.h"

#define QBOT_CONFIDENCE 0.8

typedef struct {
    GArray *open;
    gint64 checked_at;
    /* The first of each is for jobs that have just become eligible, and the second for all others. */
    float margins[2];
    guint64 judged[2];
} QbotCalibration;

void qbot_calibration_init(QbotCalibration *calibration);
void qbot_calibration_clear(QbotCalibration *calibration);

/* Turns a prediction into the quantiles to give. They are in order, and the outer two are at least 0. */
QbotQuantiles qbot_calibration_apply(const QbotCalibration *calibration, const QbotFeatureVector *features,
                                     QbotQuantiles predicted);

/* Remembers what was given for the example, until it is known whether that held. */
void qbot_calibration_watch(QbotCalibration *calibration, const QbotExample *example, QbotQuantiles given);

/* Learns from the jobs that have started, and from those that have outwaited their interval. */
void qbot_calibration_update(QbotCalibration *calibration, gint64 now);

typedef enum {
    QBOT_INTERVAL_HELD,
    QBOT_INTERVAL_MISSED,
    QBOT_INTERVAL_TRIVIAL, /* the job was to start at once, and did, which says nothing of the intervals */
} QbotIntervalResult;

/* The arguments are from qbot_log_wait(). */
QbotIntervalResult qbot_interval_judge(float earliest, float latest, float wait);
