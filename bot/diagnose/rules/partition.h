/* A partition's state, and its own limits on time, nodes and memory. */
#pragma once

#include "bot/diagnose/rules/context.h"

void qbot_check_partition(QbotRuleContext *c);
