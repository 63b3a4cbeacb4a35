/* A call to Slack's Web API, and what its errors mean. */
#pragma once

#include "notifiers/https.h"

/* The calls a minute that Slack promises for each method of a tier, and how many of them qbot makes at once.
 */
enum {
    QBOT_SLACK_TIER_2 = 20,
    QBOT_SLACK_TIER_3 = 50,
    QBOT_SLACK_BURST = 5,
};

/* The [slack] section of qbot.ini. */
typedef struct {
    char *token_file, *api_url, *ca_file;
    int per_minute;
    gint64 timeout;
} QbotSlackOptions;

const QbotSlackOptions *qbot_slack_options(const QbotConfig *config);

typedef struct {
    QbotHttps *https;
    const QbotConfig *config;
    gint64 deadline;
} QbotSlackConnection;

/* Sets the deadline for the calls that follow. */
void qbot_slack_start_clock(QbotSlackConnection *connection);

/* method may end in a query; with no arguments the call is a GET. Only "ok": true is QBOT_SEND_DELIVERED. */
QbotOutcome qbot_slack_call(const QbotSlackConnection *connection, const char *method,
                            const json_t *arguments, QbotHttpsReply *reply);

/* Returns: (nullable): the reply's error, as in "channel_not_found". */
const char *qbot_slack_error(const QbotHttpsReply *reply);

/* Whether the error is that the thread takes no reply. */
gboolean qbot_slack_closes_thread(const QbotHttpsReply *reply);
