/* Looks for changes that would let a job start. Each is tried on a copy of the job, by every rule. */
#pragma once

#include "bot/diagnose/fix/change.h"
#include "bot/diagnose/fix/context.h"

enum {
    QBOT_CHANGES_MOST = 3
};

typedef struct {
    QbotChange items[QBOT_CHANGES_MOST]; /* best first */
    guint count;
} QbotChanges;

/* Finds changes after which the job's verdict is better than blocker, which is blocked or never. action says
 * how they would be made: by an update, or in a submission. */
QbotChanges qbot_find_changes(const QbotFixContext *context, const QbotJob *job, QbotAction action,
                              QbotVerdict blocker, QbotArena *arena);

/* Finds updates after which a queued job that only waits its turn could start at once. */
QbotChanges qbot_find_sooner_changes(const QbotFixContext *context, const QbotJob *job, QbotArena *arena);

/* Whether an update with this change would make the job's verdict better than blocker. If so, *changed is the
 * job as it would be. */
gboolean qbot_change_works(const QbotFixContext *context, const QbotChange *change, const QbotJob *job,
                           QbotVerdict blocker, QbotArena *arena, QbotJob *changed);
