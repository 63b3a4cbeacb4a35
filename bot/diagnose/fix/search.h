/* Looks for the changes that would let a stuck job start, and keeps the least harmful of each kind. */
#pragma once

#include "bot/diagnose/fix/change.h"
#include "bot/diagnose/fix/context.h"

/* After each of these the job has no finding as bad as blocker, which is blocked or never. At most one of
 * them is a cut. */
QbotChanges qbot_find_changes(const QbotFixContext *context, const QbotJob *job, QbotAction action,
                              QbotVerdict blocker, QbotArena *arena);
