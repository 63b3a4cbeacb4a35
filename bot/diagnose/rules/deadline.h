/* A job's --deadline. Slurm cancels a job as soon as it can no longer end by then, and only staff can move
 * it. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* This runs last, because it needs the job's earliest start and its verdict. */
void qbot_check_deadline(QbotRuleContext *c);

/* The last moment at which a job that has a deadline can start. */
gint64 qbot_latest_start(const QbotJob *job);
