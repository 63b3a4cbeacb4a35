/* Whether the nodes that could hold a job are out of service, or reserved for others. */
#pragma once

#include "bot/diagnose/rules/context.h"

void qbot_check_availability(QbotRuleContext *c);

/* Reports a reservation, and returns TRUE, if the job is over a limit on all but that reservation's nodes.
 * factor is the job's minutes for a limit on TRES-minutes, and otherwise 1. */
gboolean qbot_check_limit_needs_reserved_nodes(const QbotRuleContext *c, const QbotLimit *limit,
                                               gint64 factor);
