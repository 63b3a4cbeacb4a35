/* A user's address at this site. */
#pragma once

#include "bot/config/config.h"

/* From address_map, else address_command, else mail_domain. It may run the command, so never call it in a
 * transaction or a poll. QBOT_ERROR_NOT_FOUND means that the user has none; anything else may pass. */
char *qbot_site_address(const QbotConfig *config, const char *user, GError **error);

/* The same, for a caller who cannot give the command its usual time. */
char *qbot_site_address_within(const QbotConfig *config, const char *user, gint64 seconds, GError **error);

/* Reads the whole of address_map, and counts its addresses. */
gboolean qbot_site_address_check_map(const QbotConfig *config, guint *count, GError **error);

/* Runs address_command, whatever it said before. *address is NULL where it prints nothing. */
gboolean qbot_site_address_run_command(const QbotConfig *config, const char *user, char **address,
                                       GError **error);
