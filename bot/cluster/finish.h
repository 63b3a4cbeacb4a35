/* The last step in building a snapshot. */
#pragma once

#include "bot/cluster/snapshot.h"

/* Sorts and links the jobs, groups the nodes and sums up each partition. Nothing may change afterwards. */
void qbot_snapshot_finish(QbotSnapshot *snapshot);
