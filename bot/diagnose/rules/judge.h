/* Runs every rule on one job, whatever Slurm's reason says. Other jobs' troubles are not its business. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Give the case its snapshot, job and findings, and original or details where they apply. Afterwards it holds
 * the best of the job's partitions, which may be NULL, and at least one finding. */
void qbot_judge(QbotRuleContext *c);
