/* Runs another program with no shell and under a time limit. All of this is safe on any thread. */
#pragma once

#include "bot/base/base.h"

typedef struct {
    char **argv;
    char **environment; /* NULL passes on this process's own */
    const char *input;  /* nullable: what it reads on standard input */
    gsize input_length;
    gint64 seconds;   /* after these it is killed, with all that it has started */
    gsize most_bytes; /* of either output; 0 allows 64 KiB */
} QbotCommandLine;

typedef struct {
    int wait_status; /* as from waitpid() */
    GString *output, *errors;
} QbotCommandResult;

void qbot_command_result_clear(QbotCommandResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotCommandResult, qbot_command_result_clear)

/* TRUE if the program ran to its end, whatever its status. A timeout is QBOT_ERROR_UNAVAILABLE. */
gboolean qbot_command_run(const QbotCommandLine *command, QbotCommandResult *result, GError **error);

/* Fails, in words that name the program, unless it exited with 0. */
gboolean qbot_command_check_status(const char *program, int wait_status, GError **error);

/* Splits a line from the configuration as a shell would, and appends argument unless that is NULL. */
GStrv qbot_command_split(const char *command_line, const char *argument, GError **error);

/* Runs such a line, which must succeed, and returns its output without surrounding blanks. */
char *qbot_command_output(const char *command_line, const char *argument, gint64 deadline_seconds,
                          GError **error);
