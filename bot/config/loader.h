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

/* Something that must not be so, and the key to blame if it is. */
typedef struct {
    gboolean broken;
    const char *section, *key, *complaint;
} QbotConfigRule;

/* Fails on the first rule that is broken, naming the line of its key or, if that is unset, of its section. */
gboolean qbot_loader_enforce(const QbotLoader *loader, const QbotConfigRule *rules, gsize count,
                             GError **error);

/* Checks the keys against each other, and fills in the defaults that depend on other keys. */
gboolean qbot_loader_finish(const QbotLoader *loader, GError **error);
