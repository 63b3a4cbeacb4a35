/* Whether the licences that a job asks for exist, and are free. */
#pragma once

#include "bot/diagnose/rules/context.h"

void qbot_check_licences(QbotRuleContext *c);

/* Whether the job asks for a hierarchical resource, which Slurm counts for each set of nodes. */
gboolean qbot_asks_for_layered_licence(const QbotSnapshot *snapshot, const QbotJob *job);
