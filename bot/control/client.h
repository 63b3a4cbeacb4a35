/* Asks the daemon: over its socket where that exists, else at [control] server inside MUNGE. */
#pragma once

#include "bot/config/config.h"

/* route is the NAME of /v1/NAME; body may be NULL. A route's error comes back with its code and message;
 * no daemon is QBOT_ERROR_UNAVAILABLE. */
json_t *qbot_client_call(const QbotConfig *config, const char *route, const json_t *body, GError **error);

/* For an answer that the caller can do without. It gives NULL, and soon, if the daemon is away, busy or slow.
 */
json_t *qbot_client_try(const QbotConfig *config, const char *route, const json_t *body);
