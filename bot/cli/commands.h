/* The table of commands, and their help. */
#pragma once

#include "bot/cli/cli.h"

typedef struct {
    const char *name;
    QbotCommand *run;
    gboolean for_staff;
    const char *summary;
    const char *details; /* nullable; laid out for 80 columns */
} QbotCommandInfo;

/* The error suggests what was meant. */
const QbotCommandInfo *qbot_commands_find(const char *name, GError **error);

void qbot_commands_print_overview(FILE *stream);
void qbot_commands_print_help(const QbotCommandInfo *command, const char *usage, const GOptionEntry *options);
