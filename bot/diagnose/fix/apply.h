/* Works out what a job would be after a change. */
#pragma once

#include "bot/diagnose/fix/change.h"
#include "bot/diagnose/fix/context.h"

/* Makes *changed a copy of the job with the change. Returns FALSE if Slurm would not let the owner make it by
 * that action, which is an update or a submission. */
gboolean qbot_change_apply(const QbotFixContext *context, const QbotChange *change, const QbotJob *job,
                           QbotAction action, QbotArena *arena, QbotJob *changed);
