/* Looks for changes after which a job that is merely waiting could start at once. */
#pragma once

#include "bot/diagnose/fix/change.h"
#include "bot/diagnose/fix/context.h"

/* None of them takes scarce nodes that the job does not need, nor more than half of its time. */
QbotChanges qbot_find_sooner_changes(const QbotFixContext *context, const QbotJob *job, QbotArena *arena);
