/* What ranking.c and ranking_summary.c share. */
#pragma once

#include "bot/diagnose/queue/queue.h"

/* One job's position in a QbotRankedList. */
typedef struct {
    guint64 rank;  /* lower is further ahead */
    guint64 tasks; /* once sorted, the sum up to and including this entry */
} QbotRankedEntry;

/* The nodes that a job waits for. */
typedef struct {
    const QbotPartition *partition;
    guint64 groups;
    const char *reservation;     /* nullable, and interned */
    const QbotNodeSet *only;     /* nullable: it names every node that it takes */
    const QbotNodeSet *excluded; /* nullable */
} QbotWantedNodes;

/* The jobs that wait for the same nodes, in the order in which Slurm takes them. */
typedef struct {
    QbotWantedNodes wanted;
    QbotRankedEntry *entries;
    guint count;
} QbotRankedList;

static inline guint64
qbot_rank(guint32 priority, guint32 id)
{
    return (guint64)(G_MAXUINT32 - priority) << 32 | id;
}

QbotWantedNodes qbot_nodes_wanted_by(const QbotJob *job, const QbotPartition *partition, guint64 groups);

/* How many of the list's jobs and array tasks have a lower rank. */
guint64 qbot_count_before(const QbotRankedList *list, guint64 rank);
