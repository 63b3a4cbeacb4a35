/* Who goes before a waiting job whatever its priority, and who can push whom. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Adds notes on that. others_ahead says whether any job is known to be ahead of this one. */
void qbot_explain_preemption(const QbotRuleContext *c, gboolean others_ahead);
