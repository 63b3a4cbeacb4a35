/* A Workflows URL: whether it may be called, and how often. The URL is a secret, and no error quotes it. */
#pragma once

#include "bot/config/config.h"

/* The [teams] section of qbot.ini. */
typedef struct {
    char *webhook_file, *sign_in_domain, *ca_file;
    GStrv allowed_hosts;
    gint64 timeout;
} QbotTeamsOptions;

const QbotTeamsOptions *qbot_teams_options(const QbotConfig *config);

/* Teams lets one person's flows post 25 times in 300 seconds, and drops the rest without a word. */
#define QBOT_FLOW_POSTS 25
#define QBOT_FLOW_WINDOW 300

/* Returns: (transfer full) (nullable): the host that libcurl would call, in lower case. */
char *qbot_flow_host(const char *url);

/* Whether it is an https URL on one of allowed_hosts. Errors are QBOT_ERROR_USAGE. */
gboolean qbot_flow_check(const QbotConfig *config, const char *url, GError **error);

/* Returns: (transfer full): a name for the flow that gives nothing away. */
char *qbot_flow_name(const char *url);

/* The seconds until the flow may post again, or 0. now is in seconds, on a clock that never goes back. Both
 * count the posts of every thread. */
gint64 qbot_flow_wait(const char *url, gint64 now);
void qbot_flow_note_post(const char *url, gint64 now);
