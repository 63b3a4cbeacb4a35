/* The commands, and what they share. */
#pragma once

#include "bot/config/config.h"

typedef struct {
    const char *config_path; /* nullable: what -c gave */
    GStrv words;             /* the command's name, then what followed it; valid UTF-8 but for `check` */
} QbotInvocation;

/* A command that returns FALSE has its error printed, and the code of the error gives the exit status.
 * Without an error the status is 1. */
typedef gboolean QbotCommand(const QbotInvocation *invocation, GError **error);

QbotCommand qbot_cli_check, qbot_cli_why, qbot_cli_fix, qbot_cli_watch, qbot_cli_unwatch;
QbotCommand qbot_cli_subscribe, qbot_cli_confirm, qbot_cli_unsubscribe, qbot_cli_set;
QbotCommand qbot_cli_mute, qbot_cli_unmute, qbot_cli_revoke, qbot_cli_status, qbot_cli_test;
QbotCommand qbot_cli_run, qbot_cli_broadcast, qbot_cli_pause, qbot_cli_resume, qbot_cli_report;
QbotCommand qbot_cli_history, qbot_cli_doctor, qbot_cli_outbox, qbot_cli_preview;

/* Ends a command that has printed its answer with this exit status: return qbot_cli_exit(3, error). */
gboolean qbot_cli_exit(int status, GError **error);

/* arguments is argv without the program's name. Returns the exit status. */
int qbot_cli_main(char **arguments);

/* Reads the command's options and answers --help, which shows usage ("JOB [--pick N]") and the command's
 * summary. Returns: (transfer full) (nullable): the other words, of which there are min to max. */
GStrv qbot_cli_parse(const QbotInvocation *invocation, const char *usage, const GOptionEntry *options,
                     guint min, guint max, GError **error);

/* Loads the configuration and calls the daemon. */
json_t *qbot_cli_call(const QbotInvocation *invocation, const char *route, const json_t *body,
                      GError **error);
