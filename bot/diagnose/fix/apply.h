/* Makes of a job what `scontrol update` would make of it. */
#pragma once

#include "bot/diagnose/fix/change.h"
#include "bot/diagnose/fix/context.h"

/* Makes *changed a copy of job with the change. FALSE where Slurm would not let the owner do that. */
gboolean qbot_change_apply(const QbotFixContext *context, const QbotChange *change, const QbotJob *job,
                           QbotAction action, QbotArena *arena, QbotJob *changed);
