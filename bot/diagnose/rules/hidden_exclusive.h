/* In a partition with OverSubscribe=FORCE, a job with --exclusive is charged for whole nodes, but
 * before 26.05 Slurm shows it like any other. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Whether Slurm names a limit that the queued job is over only if it takes whole nodes. */
gboolean qbot_seems_exclusive(const QbotRuleContext *c);
