/* A call to Slack's Web API, and what its errors mean. */
#pragma once

#include "notifiers/https.h"

/* The [slack] section of qbot.ini. */
typedef struct {
    char *token_file, *api_url, *ca_file;
    gint64 timeout;
} QbotSlackOptions;

const QbotSlackOptions *qbot_slack_options(const QbotConfig *config);

typedef struct {
    CURL *curl;
    const QbotConfig *config;
    gint64 deadline;
} QbotSlackConnection;

/* method may end in a query; with no arguments the call is a GET. Only "ok": true is QBOT_SEND_DELIVERED. */
QbotOutcome qbot_slack_call(const QbotSlackConnection *connection, const char *method,
                            const json_t *arguments, QbotHttpsReply *reply);

/* Returns: (nullable): the reply's error, as in "channel_not_found". */
const char *qbot_slack_error(const QbotHttpsReply *reply);
