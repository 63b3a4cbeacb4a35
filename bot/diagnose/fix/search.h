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

/* After each of these the job has no finding as bad as blocker, which is blocked or never. */
QbotChanges qbot_find_changes(const QbotFixContext *context, const QbotJob *job, QbotAction action,
                              QbotVerdict blocker, QbotArena *arena);

/* After each of these a waiting job could start at once. */
QbotChanges qbot_find_sooner_changes(const QbotFixContext *context, const QbotJob *job, QbotArena *arena);

/* Whether the change does that for this job too; *changed is then the job as it would be. */
gboolean qbot_change_works(const QbotFixContext *context, const QbotChange *change, const QbotJob *job,
                           QbotVerdict blocker, QbotArena *arena, QbotJob *changed);
