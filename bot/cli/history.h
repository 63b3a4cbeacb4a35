/* What the subcommands of `qbot history` share. */
#pragma once

#include "bot/cli/cli.h"
#include "bot/forecast/job_log.h"

/* Returns: (transfer full) (nullable): the jobs of an export of sacct, sorted. "-" is standard input. */
QbotJobLog *qbot_history_read_export(const char *path, GError **error);

/* Prints the forecast that each job of the export would have had once it had waited so long. */
gboolean qbot_history_replay(const char *path, gint64 after, gboolean as_json, GError **error);

/* path is an export, or NULL for slurmdbd. period is how far back to go; 0 is as far as the history keeps. */
gboolean qbot_history_import(const QbotInvocation *invocation, const char *path, gint64 period,
                             gboolean as_json, GError **error);

/* period is how far back the jobs that are judged go; 0 is all of them. */
gboolean qbot_history_score(const QbotInvocation *invocation, gint64 period, gboolean as_json,
                            GError **error);

/* Prints one result of qbot_score_to_json() in words. */
void qbot_history_show_score(const json_t *score);
