/* Jobs that wait because their owner asked them to: a begin time, or an array's throttle. */
#pragma once

#include "bot/diagnose/rules/context.h"

void qbot_check_timing(QbotRuleContext *c);
