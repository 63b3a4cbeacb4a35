/* Whether the licences that a job asks for exist, and are free. */
#pragma once

#include "bot/diagnose/rules/context.h"

void qbot_check_licences(QbotRuleContext *c);
