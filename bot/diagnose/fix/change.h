/* A change that an owner could make to a job. The same change can be tried on many jobs. */
#pragma once

#include "bot/cluster/job.h"
#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/fix/harm.h"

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
    QbotHarm harm;                    /* to the job for which the search found it */
} QbotChange;

enum {
    QBOT_CHANGES_MOST = 3
};

typedef struct {
    QbotChange items[QBOT_CHANGES_MOST]; /* the least harmful first */
    guint count;
} QbotChanges;

/* Puts the change after those that do no more harm. If the list is full, its last falls off. */
void qbot_changes_insert(QbotChanges *changes, const QbotChange *change);

/* Returns: (nullable): the one GRES request that adjustments change, which is that for GPUs if there
 * is one. */
const QbotGresRequest *qbot_main_gres(const QbotExtras *extras);

/* Whether the job would still get all the resources that it asked for. */
gboolean qbot_change_keeps_request(const QbotChange *change);
