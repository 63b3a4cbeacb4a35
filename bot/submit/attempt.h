/* Puts a submission to sbatch as a test. If sbatch cannot even read it, a corrected copy is put to it
 * instead. */
#pragma once

#include "bot/submit/remark.h"
#include "bot/submit/test_only.h"

typedef struct {
    const QbotSubmission *typed;
    const QbotSubmission *tested; /* the same, or the corrected copy */
    const QbotTestOnly *test;     /* of that */
    const char *complaint;        /* nullable: why sbatch could not read what was typed */
    GPtrArray *mistakes;          /* QbotRemark */
} QbotAttempt;

/* sbatch goes to the controller only with options that it can read, so that happens once at most. */
gboolean qbot_attempt_run(QbotAttempt *attempt, const QbotSubmission *submission, GError **error);

/* Whether sbatch has listed the options of every component. */
gboolean qbot_attempt_has_options(const QbotAttempt *attempt);
