/* What a rule has found out about a job. */
#pragma once

#include "bot/cluster/job.h"
#include "bot/diagnose/finding/cause.h"
#include "bot/diagnose/finding/facts.h"

/* What makes two findings the same root cause. */
typedef struct {
    QbotCause cause;
    const char *subject; /* nullable: the partition, QOS, account or reservation; interned */
    guint32 detail;      /* which of its limits, or which dead job */
} QbotFindingKey;

typedef struct {
    QbotFindingKey key;
    QbotVerdict verdict;
    const QbotJob *job;  /* whom it is about */
    guint adjustments;   /* those that may cure it */
    gint64 fitting_time; /* for QBOT_ADJUST_TIME */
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

gboolean qbot_key_equal(const QbotFindingKey *a, const QbotFindingKey *b);
