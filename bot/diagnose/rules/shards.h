/* GPU shards, which are parts of a GPU that several jobs share. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Reports a job that asks for shards and is given whole nodes, which Slurm accepts and never starts. */
void qbot_check_shards(const QbotRuleContext *c);
