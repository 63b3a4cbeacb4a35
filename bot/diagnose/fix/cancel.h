/* The last resort: cancelling the stuck jobs, and those that could only fail without them. */
#pragma once

#include "bot/diagnose/fix/planner.h"

void qbot_offer_cancelling(const QbotPlanner *planner);
