/* What the routes about a person's own record share. */
#pragma once

#include "bot/control/json_time.h"
#include "bot/control/protocol.h"
#include "bot/control/routes.h"
#include "bot/store/subscriptions.h"

/* Returns: (nullable): the notifier of the body's "channel", which is required. */
const QbotNotifier *qbot_request_channel(const QbotRequest *request, GError **error);

/* Returns: (transfer full) (nullable): a stored address in a form that may be shown. It may have to look up
 * the default address, which is slow and can fail, so keep it out of transactions. */
char *qbot_request_show_address(const QbotRequest *request, const QbotNotifier *notifier, const char *stored);

/* The message of templates/account/NAME/. It adds the values that all of them have. */
QbotMessage *qbot_request_compose(const QbotRequest *request, const char *name, json_t *values);

/* Returns: (transfer full) (nullable): a table from each id of the user's jobs at the last poll to the id
 * that people know the job by, which for a task is that of its array. NULL where the queue is not known. */
GHashTable *qbot_request_own_jobs(const QbotRequest *request);

/* Whether the mute's job has left the queue. own_jobs is nullable. */
gboolean qbot_mute_is_obsolete(const QbotMute *mute, GHashTable *own_jobs, gint64 now);

/* Returns whether the user still has a problem that the mute is for, which can outlast the job that it names.
 */
gboolean qbot_request_has_muted_problem(const QbotRequest *request, const QbotMute *mute);

/* "4701", or "all" for 0. */
json_t *qbot_json_muted_job(guint32 job);
