/* Looks for changes that would let a job start. Each is tried on a copy of the job, by every rule. */
#pragma once

#include "bot/diagnose/change.h"

enum {
    QBOT_CURES_MOST = 3
};

typedef struct {
    QbotChange items[QBOT_CURES_MOST]; /* best first */
    guint count;
} QbotCures;

/* After each of these the job has no finding as bad as blocker, which is blocked or never. */
QbotCures qbot_find_cures(const QbotDiagnoser *diagnoser, const QbotJob *job, QbotVerdict blocker,
                          QbotArena *arena);

/* After each of these a waiting job could start at once. */
QbotCures qbot_find_shortcuts(const QbotDiagnoser *diagnoser, const QbotJob *job, QbotArena *arena);

/* Whether the change does that for this job too; *changed is then the job as it would be. */
gboolean qbot_change_cures(const QbotDiagnoser *diagnoser, const QbotChange *change, const QbotJob *job,
                           QbotVerdict blocker, QbotArena *arena, QbotJob *changed);

/* Whether the job would still get all that it asked for, where it asked for it. */
gboolean qbot_change_is_whole(const QbotChange *change);
