/* Visits the limits that apply to a job in Slurm's order: the partition's QOS and the job's QOS, and then
 * the associations from the user's own up to the root account. */
#pragma once

#include "bot/diagnose/rules/limits/limit.h"

void qbot_check_limits(QbotRuleContext *c);

typedef void QbotLimitVisitor(const QbotLimitCheck *l, gpointer data);

/* Calls visit for each limit that applies to the job, and reports nothing. */
void qbot_visit_limits(const QbotRuleContext *c, QbotLimitVisitor *visit, gpointer data);
