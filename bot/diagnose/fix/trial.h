/* Tries a change on a copy of a job, by running every rule on the copy. */
#pragma once

#include "bot/diagnose/fix/change.h"
#include "bot/diagnose/fix/context.h"

/* This bounds what one search costs, however many partitions, QOS and accounts there are. */
enum {
    QBOT_MOST_TRIALS = 2000
};

/* What the trials for one job share. */
typedef struct {
    const QbotFixContext *context;
    const QbotJob *job;
    QbotAction action; /* by which a change would be made */
    QbotArena *arena;
    int left; /* once this is used up, every trial fails */
} QbotTrials;

typedef struct {
    QbotJob job;
    QbotFindings findings;
    QbotRuleContext c;
} QbotTrial;

/* Judges a copy of the job with the change. Returns FALSE if the change cannot be made. */
gboolean qbot_try_change(QbotTrials *trials, const QbotChange *change, QbotTrial *trial);

/* Judges the job as it is, so that the harm of a change can be measured against it. */
void qbot_judge_unchanged(const QbotTrials *trials, QbotTrial *trial);

/* Whether the change leaves the job no finding as bad as blocker; *changed is then the job as it would be.
 * cost is nullable, and gets the multiple of this job's cost, as in QbotHarm. */
gboolean qbot_change_works(const QbotFixContext *context, const QbotChange *change, const QbotJob *job,
                           QbotVerdict blocker, QbotArena *arena, QbotJob *changed, double *cost);

/* A job is never moved to a partition that it names already, nor to GPU nodes if it needs no GPU. */
gboolean qbot_may_move_to(const QbotJob *job, const QbotPartition *partition);
