/* GrpTRESMins and GrpWall, which limit what an account or a QOS may use up over time. They refill only
 * when past usage decays or is reset. */
#pragma once

#include "bot/diagnose/rules/limits/limit.h"

void qbot_check_budget(const QbotLimitCheck *l);
