/* Asks the daemon: over its socket where that exists, else at [control] server inside MUNGE. */
#pragma once

#include "bot/config/config.h"

/* route is the NAME of /v1/NAME; body may be NULL. A route's error comes back with its code and message;
 * no daemon is QBOT_ERROR_UNAVAILABLE. */
json_t *qbot_client_call(const QbotConfig *config, const char *route, const json_t *body, GError **error);

/* For an answer that the caller can do without. It gives NULL, and soon, if the daemon is away, busy or slow.
 * Once the daemon has kept one of these calls waiting, later ones give NULL at once. */
json_t *qbot_client_try(const QbotConfig *config, const char *route, const json_t *body);

/* Whether a call has been given up because the daemon was slow, or said that it was being asked too often. */
gboolean qbot_client_found_busy(void);
