/* Updates that Slurm refuses or mishandles, although it would run the same job if it were submitted anew. */
#pragma once

#include "bot/cluster/snapshot.h"
#include "bot/diagnose/fix/change.h"

gboolean qbot_change_is_refused(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job,
                                const QbotJob *changed);
