/* A change that an owner could make to a job. The same change can be tried on many jobs. */
#pragma once

#include "bot/cluster/job.h"
#include "bot/diagnose/finding/adjustment.h"

typedef struct {
    /* Each of these is NULL where the job keeps its own. */
    const QbotPartition *partition;
    const QbotQos *qos;
    const char *account;
    const QbotReservation *reservation;

    gboolean keeps_partition;         /* the new partition is added to the job's list */
    gboolean drops_stuck_terms;       /* also drop the dependencies on jobs that can never start */
    guint adjustments;                /* a mask */
    gint64 values[QBOT_ADJUST_COUNT]; /* the most that the job is to ask, or for MORE the least */
} QbotChange;

/* Returns: (nullable): the one GRES request that adjustments change, which is that for GPUs if there
 * is one. */
const QbotGresRequest *qbot_main_gres(const QbotExtras *extras);

/* Whether the job would still get all the resources that it asked for. */
gboolean qbot_change_keeps_request(const QbotChange *change);
