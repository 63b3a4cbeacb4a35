/* What an owner could change about a queued job. One change can be tried on many jobs. */
#pragma once

#include "bot/diagnose/diagnoser.h"

typedef struct {
    /* Each is NULL where it stays. */
    const QbotPartition *partition;
    const QbotQos *qos;
    const char *account;
    const QbotReservation *reservation;

    gboolean keeps_partition;   /* the new one is added to the old */
    gboolean drops_stuck_terms; /* with QBOT_LEVER_FAILED_DEPENDENCIES: those that wait on a stuck job too */
    guint levers;
    gint64 values[QBOT_LEVER_COUNT]; /* the most, or for a "more" lever the least, that the job is to ask */
} QbotChange;

/* Makes *changed a copy of job with the change. FALSE where Slurm would not let the owner do that. */
gboolean qbot_change_apply(const QbotDiagnoser *diagnoser, const QbotChange *change, const QbotJob *job,
                           QbotArena *arena, QbotJob *changed);

gboolean qbot_change_is_refused(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job,
                                const QbotJob *changed);

/* For a lever that is a number: where the case's job stands, and how far the lever goes, up or down.
 * FALSE where the job has no such lever. */
gboolean qbot_lever_range(const QbotCase *c, QbotLever lever, gint64 *now, gint64 *end);

/* Returns: (nullable): the one request for devices that the levers move. */
const QbotGresRequest *qbot_main_gres(const QbotExtras *extras);
