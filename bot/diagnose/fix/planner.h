/* What the files that build fixes share. */
#pragma once

#include "bot/diagnose/fix/commands.h"
#include "bot/diagnose/fix/offers.h"

typedef struct {
    const QbotFixContext *context;
    const QbotFixTarget *target;
    GPtrArray *fixes;
    gboolean for_shell;
    gboolean also_blocked; /* even when put right, the job would wait on a blocked job */
    GPtrArray *needed;     /* jobs that must all be put right before the one explained can start */
} QbotPlanner;

QbotFix *qbot_fix_new(const QbotFixTarget *target, QbotEffect effect, const QbotJob *job);

QbotScript qbot_fix_script(const QbotPlanner *planner, QbotFix *fix);

/* Ranks the fix by the worst that it does to any job, and puts it after those that do no more harm. */
void qbot_fix_offer(const QbotPlanner *planner, QbotFix *fix);
