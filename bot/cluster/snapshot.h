/* The cluster at one moment, in qbot's own types. Nothing changes it once it is sealed. */
#pragma once

#include "bot/cluster/job.h"
#include "bot/cluster/machines.h"

/* What PrivateData keeps from the caller. */
typedef enum {
    QBOT_HIDDEN_JOBS = 1 << 0,
    QBOT_HIDDEN_LIMITS = 1 << 1,
    QBOT_HIDDEN_RESERVATIONS = 1 << 2,
    QBOT_HIDDEN_NODES = 1 << 3,
    QBOT_HIDDEN_PARTITIONS = 1 << 4,
} QbotHidden;

typedef struct {
    gint64 now;
    const char *cluster_name;
    const char *slurm_version; /* the controller's */
    QbotHidden hidden;
    GPtrArray *jobs;         /* QbotJob, in every state, by id */
    GPtrArray *partitions;   /* QbotPartition */
    GPtrArray *reservations; /* QbotReservation */
} QbotSnapshot;

void qbot_snapshot_free(QbotSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotSnapshot, qbot_snapshot_free)

/* The uid in digits where it has no name. Knows the owner of every job. */
const char *qbot_snapshot_user_name(const QbotSnapshot *snapshot, guint32 uid);

/* "jobs, reservations": the values of PrivateData behind these flags. */
char *qbot_hidden_describe(QbotHidden hidden);
