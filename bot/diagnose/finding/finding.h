/* What a rule has found out about a job. */
#pragma once

#include "bot/cluster/job.h"
#include "bot/diagnose/finding/cause.h"
#include "bot/diagnose/finding/facts.h"

/* Two findings with equal keys have the same root cause. The store holds keys, so a cause must keep the
 * meaning of its subject and its detail. */
typedef struct {
    QbotCause cause;
    const char *subject; /* nullable: the partition, QOS, account or reservation; interned */
    guint32 detail;      /* such as which limit, or which failed job */
} QbotFindingKey;

typedef struct {
    QbotFindingKey key;
    QbotVerdict verdict;
    const QbotJob *job;  /* the job that it is about */
    guint adjustments;   /* a mask of those that may remove it */
    gint64 fitting_time; /* for QBOT_ADJUST_TIME: a time limit that would do */
    gint64 until;        /* for what blocks a job: when that passes by itself, or 0 */
    gboolean under_way;  /* for maintenance: it has begun */
    QbotFacts facts;
} QbotFinding;

enum {
    QBOT_FINDINGS_MOST = 12
};

/* Set count to 0 before use. The struct is large, so the rest is deliberately left uncleared. */
typedef struct {
    guint count;
    QbotFinding items[QBOT_FINDINGS_MOST];
} QbotFindings;

/* Where the list is full, the new finding takes the place of the mildest. */
QbotFinding *qbot_findings_add(QbotFindings *findings, const QbotJob *job, QbotCause cause,
                               QbotVerdict verdict, const char *subject);

/* Adds a copy of the finding, and returns the copy. */
QbotFinding *qbot_findings_copy_in(QbotFindings *findings, const QbotFinding *finding);

void qbot_findings_remove(QbotFindings *findings, guint index);

/* Puts the worst verdict first, and equal verdicts in the order of QBOT_CAUSES. */
void qbot_findings_sort(QbotFindings *findings);

/* Both return NULL where there is no such finding. */
const QbotFinding *qbot_findings_worst(const QbotFindings *findings);
const QbotFinding *qbot_findings_find(const QbotFindings *findings, QbotCause cause);

gboolean qbot_key_equal(const QbotFindingKey *a, const QbotFindingKey *b);

/* When all that blocks the job will have passed by itself. 0 if something will not, or if nothing blocks it.
 */
gint64 qbot_blocked_until(const QbotFindings *findings);
