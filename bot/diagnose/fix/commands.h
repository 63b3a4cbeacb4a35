/* Writes the commands of a fix, so that they stay short however many jobs they name. */
#pragma once

#include "bot/diagnose/fix/update.h"

typedef struct {
    const QbotSnapshot *snapshot;
    QbotArena *arena;
    gboolean for_shell; /* a shell will run them, so they may use $(seq) and loops */
    GPtrArray *lines;   /* const char */
} QbotScript;

/* Each of these adds lines to the script. jobs holds QbotJob, and they sort it. */
void qbot_script_update(QbotScript *script, GPtrArray *jobs, const QbotUpdate *update);
void qbot_script_release(QbotScript *script, GPtrArray *jobs);
void qbot_script_cancel(QbotScript *script, GPtrArray *jobs);

/* Lists jobs for people, as in "4701, 4702_[1-9], 4710 to 4909". After most items comes an ellipsis. */
const char *qbot_list_jobs(const QbotSnapshot *snapshot, GPtrArray *jobs, guint most, QbotArena *arena);
