/* A user's address at this site. */
#pragma once

#include "bot/config/config.h"

/* The time that address_command gets, unless the caller is in a hurry. */
#define QBOT_ADDRESS_SECONDS 10

/* From address_map, else address_command, else mail_domain. It may run the command for that many seconds, so
 * never call it in a transaction or a poll. QBOT_ERROR_NOT_FOUND means that the user has no address; after
 * any other error it is worth trying again later. */
char *qbot_site_address(const QbotConfig *config, const char *user, gint64 seconds, GError **error);

/* Reads the whole of address_map, and counts its addresses. */
gboolean qbot_site_address_check_map(const QbotConfig *config, guint *count, GError **error);

/* Runs address_command, whatever it said before. *address is NULL where it prints nothing. */
gboolean qbot_site_address_run_command(const QbotConfig *config, const char *user, char **address,
                                       GError **error);
