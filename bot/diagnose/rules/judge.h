/* Runs every rule on one job, whatever Slurm's reason says. How other jobs hold it up is left to queue/. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Afterwards the context holds at least one finding, and describes the best of the job's partitions. That
 * partition is NULL if the snapshot has none of them. */
void qbot_judge(QbotRuleContext *c);
