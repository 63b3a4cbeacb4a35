/* A job's own --dependency. What lies further up a chain of jobs is left to queue/chains.h. */
#pragma once

#include "bot/diagnose/rules/context.h"

void qbot_check_dependency(QbotRuleContext *c);
