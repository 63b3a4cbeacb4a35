/* Held jobs. Priority 0 means that a job is held, and its reason says who can release it. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* This runs after the other rules, because their findings can explain a hold. */
void qbot_check_holds(QbotRuleContext *c);
