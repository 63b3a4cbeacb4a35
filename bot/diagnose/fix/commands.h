/* Command lines that reach many jobs, and stay short. */
#pragma once

#include "bot/diagnose/fix/update.h"

typedef struct {
    const QbotSnapshot *snapshot;
    QbotArena *arena;
    gboolean for_shell; /* it may use $(seq) and loops; else each line is only words and quotes */
    GPtrArray *lines;   /* const char */
} QbotScript;

/* jobs holds QbotJob, and is sorted in passing. */
void qbot_script_update(QbotScript *script, GPtrArray *jobs, const QbotUpdate *update);
void qbot_script_release(QbotScript *script, GPtrArray *jobs);
void qbot_script_cancel(QbotScript *script, GPtrArray *jobs);

/* For people: "4701, 4702_[1-9], 4710 to 4909", with at most so many items and then an ellipsis. */
const char *qbot_list_jobs(const QbotSnapshot *snapshot, GPtrArray *jobs, guint most, QbotArena *arena);
