/* Asks the daemon: over its socket where that exists, else at [control] server inside MUNGE. */
#pragma once

#include "bot/config/config.h"

/* route is the NAME of /v1/NAME; body may be NULL. A route's error comes back with its code and message;
 * no daemon is QBOT_ERROR_UNAVAILABLE. */
json_t *qbot_client_call(const QbotConfig *config, const char *route, const json_t *body, GError **error);
