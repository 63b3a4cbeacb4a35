/* The [email] section of qbot.ini. docs/configuration.md describes the keys. */
#pragma once

#include "bot/config/config.h"

typedef struct {
    char *url, *from, *reply_to, *unsubscribe_to, *username, *password_file, *token_command, *ca_file;
    gboolean tls; /* whether TLS is required, with the default already worked out */
    int per_minute;
    gint64 timeout;
} QbotEmailOptions;

const QbotEmailOptions *qbot_email_options(const QbotConfig *config);
