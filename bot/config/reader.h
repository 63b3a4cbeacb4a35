/* The lines of an INI file, with their numbers. It knows nothing of qbot's keys. */
#pragma once

#include "bot/base/base.h"

typedef struct {
    int number;
    char *key;   /* in lower case; NULL for a section's heading */
    char *value; /* for a heading, what stands between the brackets */
} QbotIniLine;

/* Returns: (transfer full) (nullable): a QbotIniLine for each heading and setting. */
GPtrArray *qbot_ini_read(const char *contents, gsize length, const char *file, GError **error);
