/* Unix accounts. These may wait for a directory server, so keep them out of transactions. */
#pragma once

#include "bot/base/base.h"

/* Returns the user's name, or the uid in digits if it has none. NULL means that the directory server failed.
 */
char *qbot_user_name(guint32 uid, GError **error);

gboolean qbot_user_id(const char *name, guint32 *uid);
gboolean qbot_group_id(const char *name, guint32 *gid);

gboolean qbot_user_is_in_group(const char *user, const char *group);
