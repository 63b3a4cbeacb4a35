/* Sorts the nodes into groups that no rule can tell apart, and sums up each partition's nodes. */
#pragma once

#include "bot/cluster/snapshot.h"

void qbot_node_groups_build(QbotSnapshot *snapshot);
