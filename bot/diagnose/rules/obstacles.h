/* Why a waiting job does not start where a plain count of free CPUs, memory and GPUs would mislead. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* For a job that does not fit now. If there is such a reason, this adds a note on it, names that note in the
 * facts of the queue finding, and returns TRUE. The context must have details. */
gboolean qbot_explain_obstacle(const QbotRuleContext *c, QbotFinding *queue);
