/* Changes that only a new submission can make: the GPU model, --exclusive, tasks per node and an array's
 * size. */
#pragma once

#include "bot/submit/plan.h"

/* Returns: (transfer none): for each change that may help with one of the findings, a list of
 * QbotOptionChange. The caller tries them. Of each kind, those that give up least come first. */
GPtrArray *qbot_list_alternatives(const QbotPlan *plan, guint component, const QbotFindings *findings);
