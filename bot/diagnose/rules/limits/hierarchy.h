/* Visits the limits that apply to a job in Slurm's order: the partition's QOS and the job's QOS, and then
 * the associations from the user's own up to the root account. */
#pragma once

#include "bot/diagnose/rules/context.h"

void qbot_check_limits(QbotRuleContext *c);
