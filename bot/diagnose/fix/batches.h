/* Applies one change to many jobs, with as few commands as will do. */
#pragma once

#include "bot/diagnose/fix/planner.h"

/* Builds a fix from a change. It is dropped unless it helps all the jobs that are needed, and it covers as
 * many of the similar jobs as it can. A job must keep least_kept of its request to be covered. */
void qbot_offer_change(const QbotPlanner *planner, QbotEffect effect, const QbotChange *change,
                       double least_kept);
