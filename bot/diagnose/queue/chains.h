/* A job that depends on a stuck job (one whose verdict is blocked or never) is stuck too. Slurm says so only
 * once the other job has ended, so qbot follows the dependencies itself. */
#pragma once

#include "bot/diagnose/queue/queue.h"

/* Passes verdicts from the stuck jobs down dependencies and across hetjobs, visiting each link once. */
void qbot_chains_resolve(QbotQueue *queue);

/* Returns: (nullable): a pending job that the term waits for, and whose verdict is level or worse. */
const QbotJob *qbot_term_stuck_on(const QbotQueue *queue, const QbotJob *job, const QbotTerm *term,
                                  QbotVerdict level);

/* Does the same for the job's whole dependency. Unless term is NULL, it receives the first such term. */
const QbotJob *qbot_job_stuck_on(const QbotQueue *queue, const QbotJob *job, QbotVerdict level,
                                 const QbotTerm **term);
