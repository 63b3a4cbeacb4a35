/* How far an update can move each of a job's numbers. */
#pragma once

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/rules/context.h"

/* For a lever that is a number: where the case's job stands, and how far the lever goes, up or down.
 * FALSE where the job has no such lever. */
gboolean qbot_adjustment_range(const QbotRuleContext *c, QbotAdjustment adjustment, gint64 *now, gint64 *end);
