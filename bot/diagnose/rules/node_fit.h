/* Whether the partition has nodes that could hold the job, however busy or broken they are now. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Returns whether it has, and sets c->groups. */
gboolean qbot_check_fit(QbotRuleContext *c);
