/* Makes and revokes links to the web page. */
#pragma once

#include "bot/base/link.h"
#include "bot/config/config.h"
#include "bot/store/store.h"

/* Returns the key that signs links, and makes one if the store has none. Use it only if the commit succeeds.
 */
QbotLinkKey qbot_links_key(QbotTransaction *transaction);

/* Returns: (transfer full) (nullable): a whole URL, which works if the commit succeeds. It is NULL where the
 * site has no [web]. */
char *qbot_links_make(QbotTransaction *transaction, const QbotConfig *config, QbotLinkKind kind,
                      const char *user, gint64 now);

gboolean qbot_links_is_revoked(QbotTransaction *transaction, const QbotLink *link);

/* Ends every link that the user has been given so far. A NULL user means everyone. */
void qbot_links_revoke(QbotTransaction *transaction, const char *user);
