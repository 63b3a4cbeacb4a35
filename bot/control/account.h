/* What the routes about a person's own record share. */
#pragma once

#include "bot/control/protocol.h"
#include "bot/control/routes.h"
#include "bot/control/stamps.h"
#include "bot/store/subscriptions.h"

/* The body's "channel", which is required. */
gboolean qbot_request_channel(const QbotRequest *request, QbotChannel *channel, GError **error);

/* Where a stored address leads, fit to show. It may look up the site address, so keep it out of transactions.
 * NULL where that fails. */
char *qbot_request_show_address(const QbotRequest *request, QbotChannel channel, const char *stored);

/* The message of templates/account/NAME/. It adds the values that all of them have. */
QbotMessage *qbot_request_compose(const QbotRequest *request, const char *name, json_t *values);

/* Returns: (transfer full) (nullable): each id of the user's jobs in the last poll → the id that people know
 * the job by. NULL where the queue is not known. */
GHashTable *qbot_request_own_jobs(const QbotRequest *request);

/* Whether the mute's job has left the queue. own_jobs is nullable. */
gboolean qbot_mute_is_spent(const QbotMute *mute, GHashTable *own_jobs, gint64 now);

/* "4701", or "all" for 0. */
json_t *qbot_json_muted_job(guint32 job);
