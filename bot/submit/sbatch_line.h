/* The commands that submit a job with some of its options changed. */
#pragma once

#include "bot/submit/plan.h"

typedef struct {
    GPtrArray *commands; /* const char; empty where the change cannot be made by a command */
    GPtrArray *edits;    /* QbotRemark: how the script would have to change to keep the fix */
    gboolean edits_file; /* a command rewrites the script */
    guint edited_line;   /* the only line that it rewrites; else 0 */
} QbotSbatchLine;

/* changes holds QbotOptionChange, and folders the names of those to make first. */
QbotSbatchLine qbot_sbatch_line(const QbotAttempt *attempt, const GPtrArray *changes,
                                const GPtrArray *folders);

/* What follows is in edits.c. */

typedef enum {
    QBOT_NOT_MADE,
    QBOT_MADE_FOR_ONCE, /* on the command line or in the environment */
    QBOT_MADE_IN_SCRIPT,
} QbotChangeMade;

QbotChangeMade qbot_submission_change(QbotSubmission *copy, const QbotOptionChange *change);

/* Adds a QbotRemark for each line or variable that must change for the changes to last. */
void qbot_describe_edits(const QbotSubmission *submission, const GPtrArray *changes, GPtrArray *edits);
