/* What an owner could change about a queued job. One change can be tried on many jobs. */
#pragma once

#include "bot/cluster/job.h"
#include "bot/diagnose/finding/adjustment.h"

typedef struct {
    /* Each is NULL where it stays. */
    const QbotPartition *partition;
    const QbotQos *qos;
    const char *account;
    const QbotReservation *reservation;

    gboolean keeps_partition;   /* the new one is added to the old */
    gboolean drops_stuck_terms; /* with QBOT_ADJUST_FAILED_DEPENDENCIES: those that wait on a stuck job too */
    guint adjustments;
    gint64 values[QBOT_ADJUST_COUNT]; /* the most, or for a "more" lever the least, that the job is to ask */
} QbotChange;

/* Returns: (nullable): the one request for devices that the levers move. */
const QbotGresRequest *qbot_main_gres(const QbotExtras *extras);

/* Whether the job would still get all that it asked for, where it asked for it. */
gboolean qbot_change_keeps_request(const QbotChange *change);
