/* How a job that has left the queue ended, and what to ask for next time: facts, and no words. */
#pragma once

#include "bot/cluster/job_records.h"
#include "bot/diagnose/finding/facts.h"

/* Its template is results/CAUSE, and its advice is results/advice/CAUSE where there is such a template. */
typedef struct {
    const char *cause;
    QbotFacts facts;
} QbotResultFinding;

enum {
    QBOT_RESULT_FINDINGS_MOST = 3
};

typedef struct {
    const QbotJobRecord *record; /* the one that is explained: of an array, the first task that failed */
    guint64 tasks;
    gint64 end_time; /* of the last task */
    gboolean failed; /* in any task */
    guint count;
    QbotResultFinding findings[QBOT_RESULT_FINDINGS_MOST];
} QbotResult;

/* records holds the QbotJobRecord of one job, by task, and at least one of them has ended. The snapshot says
 * what a partition would allow next time. The result borrows from records and from the arena. */
void qbot_result_find(const QbotSnapshot *snapshot, const GPtrArray *records, QbotArena *arena,
                      QbotResult *result);

/* The name of the way in which this record ended, such as "out-of-time". */
const char *qbot_result_cause(const QbotJobRecord *record);
