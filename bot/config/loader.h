/* A configuration while it is being read. */
#pragma once

#include "bot/config/config.h"

typedef struct {
    QbotConfig *config;
    const char *file;
    GHashTable *lines; /* "[section] key", and "[section] " for a heading, to its line number */
} QbotLoader;

/* The line that gave this key a value, or 0. The key "" is the section's heading. */
int qbot_loader_line(const QbotLoader *loader, const char *section, const char *key);

/* Checks the keys against each other, and fills in the defaults that depend on other keys. */
gboolean qbot_loader_finish(const QbotLoader *loader, GError **error);
