/* The components of a heterogeneous job (a hetjob) start together, and the backfill scheduler plans each on
 * nodes of its own. So they can lack nodes together although each fits alone. */
#pragma once

#include "bot/diagnose/rules/context.h"

void qbot_check_hetjob(QbotRuleContext *c);

/* Whether the filter leaves nodes for this component once the earlier components have theirs. */
gboolean qbot_hetjob_leaves_nodes(const QbotRuleContext *c, const QbotNodeFilter *filter);
