/* A call to Slack's Web API, and what its errors mean. */
#pragma once

#include "notifiers/https.h"

typedef struct {
    CURL *curl;
    const QbotConfig *config;
    gint64 deadline;
} QbotSlackLine;

/* method may end in a query; with no arguments the call is a GET. Only "ok": true is QBOT_SEND_DELIVERED. */
QbotOutcome qbot_slack_call(const QbotSlackLine *line, const char *method, const json_t *arguments,
                            QbotHttpsReply *reply);

/* Returns: (nullable): the reply's error, as in "channel_not_found". */
const char *qbot_slack_error(const QbotHttpsReply *reply);
