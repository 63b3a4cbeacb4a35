/* Up to 22.05, Slurm hides cloud nodes that are powered down, whether they are well or have failed. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Reports that the hidden nodes are down, where Slurm's reason shows it. */
void qbot_check_cloud_nodes(const QbotRuleContext *c);
