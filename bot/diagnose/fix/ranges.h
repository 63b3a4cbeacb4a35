/* How far an update can move each of a job's numbers. */
#pragma once

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/rules/context.h"

/* For an adjustment that is a number, gives the job's present value and the furthest to which it can be
 * moved, up or down. Returns FALSE if it cannot be moved for this job. */
gboolean qbot_adjustment_range(const QbotRuleContext *c, QbotAdjustment adjustment, gint64 *now, gint64 *end);
