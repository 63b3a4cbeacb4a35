/* A partition's state, and its own limits on time, nodes and memory. */
#pragma once

#include "bot/diagnose/rules/context.h"

void qbot_check_partition(QbotRuleContext *c);

/* Whether the job asks for more time than the partition allows, although Slurm's reason says that it passed.
 * That reason may also date from just before the job was moved or the limit lowered. */
gboolean qbot_seems_exempt_from_max_time(const QbotRuleContext *c);
