/* Asks slurmdbd about jobs. slurmctld takes no part in it. */
#pragma once

#include "bot/cluster/job_records.h"

/* Either some jobs by id, or else all that failed since a time. */
typedef struct {
    const guint32 *ids; /* an array's id stands for all of its tasks */
    guint id_count;
    gint64 failed_since;
} QbotAccountingQuery;

/* Adds what accounting has to records. It gives up after some seconds, with QBOT_ERROR_UNAVAILABLE, and is
 * QBOT_ERROR_NOT_FOUND where the cluster keeps no accounting. */
gboolean qbot_slurmdbd_read_jobs(const QbotSnapshot *snapshot, const QbotAccountingQuery *query,
                                 QbotJobRecords *records, GError **error);
