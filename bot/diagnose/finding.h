/* What a rule has found out about a job. */
#pragma once

#include "bot/cluster/job.h"
#include "bot/diagnose/cause.h"
#include "bot/diagnose/facts.h"

/* What an owner can change about a queued job, in the order in which a fix tries them. */
typedef enum {
    QBOT_LEVER_RELEASE,
    QBOT_LEVER_FAILED_DEPENDENCIES,
    QBOT_LEVER_NAMED_NODES,
    QBOT_LEVER_EXCLUDED_NODES,
    QBOT_LEVER_RESERVATION,
    QBOT_LEVER_TIME,
    QBOT_LEVER_MORE_NODES,
    QBOT_LEVER_MORE_CPUS,
    QBOT_LEVER_MORE_GRES,
    QBOT_LEVER_MORE_MEMORY,
    QBOT_LEVER_LICENCES,
    QBOT_LEVER_GRES,
    QBOT_LEVER_MEMORY,
    QBOT_LEVER_DISK,
    QBOT_LEVER_NODES,
    QBOT_LEVER_TASKS,
    QBOT_LEVER_NODES_AND_TASKS,
    QBOT_LEVER_CPUS_PER_TASK,
    QBOT_LEVER_FEATURES,
    QBOT_LEVER_COUNT,
} QbotLever;

#define QBOT_BY(lever) (1U << QBOT_LEVER_##lever)
#define QBOT_BY_WIDTH (QBOT_BY(NODES) | QBOT_BY(NODES_AND_TASKS))
#define QBOT_BY_CPUS (QBOT_BY_WIDTH | QBOT_BY(TASKS) | QBOT_BY(CPUS_PER_TASK))

/* What makes two findings the same root cause. */
typedef struct {
    QbotCause cause;
    const char *subject; /* nullable: the partition, QOS, account or reservation; interned */
    guint32 detail;      /* which of its limits, or which dead job */
} QbotKey;

typedef struct {
    QbotKey key;
    QbotVerdict verdict;
    const QbotJob *job;  /* whom it is about */
    guint levers;        /* those that may cure it */
    gint64 fitting_time; /* for QBOT_LEVER_TIME */
    gboolean under_way;  /* maintenance that has begun */
    QbotFacts facts;
} QbotFinding;

enum {
    QBOT_FINDINGS_MOST = 12
};

/* Set count to 0 before use; the rest needs no clearing. */
typedef struct {
    guint count;
    QbotFinding items[QBOT_FINDINGS_MOST];
} QbotFindings;

/* Where the list is full, the new finding takes the place of the mildest. */
QbotFinding *qbot_findings_add(QbotFindings *findings, const QbotJob *job, QbotCause cause,
                               QbotVerdict verdict, const char *subject);

/* Copies a finding in. */
QbotFinding *qbot_findings_copy_in(QbotFindings *findings, const QbotFinding *finding);

void qbot_findings_remove(QbotFindings *findings, guint index);

/* Worst first, and then in the order of the causes. */
void qbot_findings_sort(QbotFindings *findings);

/* Both are nullable. */
const QbotFinding *qbot_findings_worst(const QbotFindings *findings);
const QbotFinding *qbot_findings_find(const QbotFindings *findings, QbotCause cause);

gboolean qbot_key_equal(const QbotKey *a, const QbotKey *b);
