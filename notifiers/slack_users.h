/* Finds a Slack user by mail address. Any thread may use it.
 *
 * Slack allows only 50 look-ups a minute, which would hold a broadcast to a sixth of the rate of posting. So
 * once they are used up, the workspace's list of members is read as well, 200 to a call. */
#pragma once

#include "notifiers/slack_api.h"

typedef struct QbotSlackUsers QbotSlackUsers;

QbotSlackUsers *qbot_slack_users_new(void);
void qbot_slack_users_free(QbotSlackUsers *users);

/* Returns: (transfer full) (nullable): the user's id. *was_known says whether it came from memory. It may
 * sleep for some seconds, so each of its calls gets a deadline of its own. */
char *qbot_slack_users_find(QbotSlackUsers *users, QbotSlackConnection connection, const char *address,
                            gboolean *was_known, QbotOutcome *failure);

void qbot_slack_users_forget(QbotSlackUsers *users, const char *address);
