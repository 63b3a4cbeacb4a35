/* [users] address_map: a user's name and mail address on each line, as a table or an aliases file has them.
 */
#pragma once

#include "bot/base/base.h"

typedef struct QbotAddressMap QbotAddressMap;

/* name is the file's, for errors. A faulty line spoils only its own user's address. */
QbotAddressMap *qbot_address_map_parse(const char *contents, const char *name);

void qbot_address_map_free(QbotAddressMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotAddressMap, qbot_address_map_free)

/* FALSE where the user's line is faulty. *address is NULL where the map gives none. */
gboolean qbot_address_map_find(const QbotAddressMap *map, const char *user, char **address, GError **error);

/* Fails, by file and line, on the first fault. */
gboolean qbot_address_map_check(const QbotAddressMap *map, guint *count, GError **error);
