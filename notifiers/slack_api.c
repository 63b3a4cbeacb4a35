#include "notifiers/slack_api.h"

#include "bot/base/secret.h"
#include "notifiers/common.h"

typedef struct {
    QbotSendResult result;
    const char *meaning;
    const char *const errors[10];
} ErrorFamily;

static const ErrorFamily closed_thread = {QBOT_SEND_BAD_MESSAGE,
                                          "the thread takes no reply",
                                          {"cannot_reply_to_message", "restricted_action_thread_locked",
                                           "restricted_action_non_threadable_channel"}};

static const ErrorFamily families[] = {
    {QBOT_SEND_RETRY,
     "Slack is busy",
     {"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable",
      "request_timeout", "team_added_to_org", "org_login_required", "message_limit_exceeded"}},
    {QBOT_SEND_REFUSED, "no Slack profile in this workspace has that mail address", {"users_not_found"}},
    {QBOT_SEND_REFUSED,
     "qbot cannot write to this Slack account",
     {"user_not_found", "user_disabled", "user_not_visible", "app_access_restricted", "is_archived",
      "channel_not_found"}},
    {QBOT_SEND_BAD_MESSAGE,
     "Slack will not take this message",
     {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "no_text",
      "invalid_arguments"}},
    {QBOT_SEND_RETRY_ONE,
     "Slack cannot do that in this conversation just now",
     {"update_failed", "external_channel_migrating"}},
    {QBOT_SEND_BAD_MESSAGE,
     "the earlier message can no longer be edited",
     {"message_not_found", "cant_update_message", "edit_window_closed", "block_mismatch", "is_inactive"}},
    {QBOT_SEND_OPERATOR,
     "put the app's Bot User OAuth Token, which starts with xoxb, in [slack] token_file",
     {"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive",
      "not_allowed_token_type"}},
    {QBOT_SEND_OPERATOR,
     "give the app the scopes chat:write, users:read and users:read.email, and install it again",
     {"missing_scope"}},
    {QBOT_SEND_OPERATOR, "turn the Messages tab on in the app's App Home", {"messages_tab_disabled"}},
    {QBOT_SEND_OPERATOR,
     "on Enterprise Grid, install the app to the users' workspace, not to the organisation",
     {"team_access_not_granted", "enterprise_is_restricted"}},
    {QBOT_SEND_OPERATOR,
     "ask the workspace's admin what the app may do",
     {"no_permission", "access_denied", "accesslimited", "ekm_access_denied", "restricted_action",
      "two_factor_setup_required", "method_deprecated", "deprecated_endpoint"}},
};

/* Most of Slack's errors are about one message. One that hits everybody rests the channel soon enough, as any
 * run of deferrals does. */
static const ErrorFamily any_other = {
    QBOT_SEND_RETRY_ONE, "qbot does not know this error of Slack's, and will try again", {NULL}};

void
qbot_slack_start_clock(QbotSlackConnection *connection)
{
    connection->deadline = qbot_deadline_in(qbot_slack_options(connection->config)->timeout);
}

const char *
qbot_slack_error(const QbotHttpsReply *reply)
{
    return qbot_https_word(json_object_get(reply->body, "error"));
}

gboolean
qbot_slack_closes_thread(const QbotHttpsReply *reply)
{
    return qbot_slack_error(reply) != NULL && g_strv_contains(closed_thread.errors, qbot_slack_error(reply));
}

static QbotOutcome
judge(const QbotHttpsReply *reply)
{
    const char *error = qbot_slack_error(reply);
    const ErrorFamily *family = qbot_slack_closes_thread(reply) ? &closed_thread : &any_other;

    if (reply->status == 429 || reply->status >= 500)
        return qbot_outcome(QBOT_SEND_RETRY, "HTTP %ld: Slack is busy", reply->status);
    if (reply->status == 200 && json_is_true(json_object_get(reply->body, "ok")))
        return qbot_outcome(QBOT_SEND_DELIVERED, "ok");
    if (error == NULL)
        return qbot_outcome(QBOT_SEND_RETRY,
                            "HTTP %ld, but not an answer of Slack's: check api_url and any proxy",
                            reply->status);
    for (gsize i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_strv_contains(families[i].errors, error))
            family = &families[i];
    return qbot_outcome(family->result, "%s: %s", error, family->meaning);
}

QbotOutcome
qbot_slack_call(const QbotSlackConnection *connection, const char *method, const json_t *arguments,
                QbotHttpsReply *reply)
{
    const QbotConfig *config = connection->config;
    g_autoptr(GError) error = NULL;
    g_autofree char *token = qbot_secret_read(qbot_slack_options(config)->token_file, &error);

    if (token == NULL)
        return qbot_outcome(QBOT_SEND_OPERATOR, "[slack] token_file: %s", error->message);

    g_autofree char *url = g_build_path("/", qbot_slack_options(config)->api_url, method, NULL);
    QbotHttpsRequest request = {.url = url,
                                .ca_file = qbot_slack_options(config)->ca_file,
                                .token = token,
                                .body = arguments,
                                .deadline = connection->deadline};
    QbotOutcome outcome;

    if (qbot_https_call(connection->https, &request, reply, &outcome)) {
        outcome = judge(reply);
        outcome.retry_after = outcome.result == QBOT_SEND_RETRY ? reply->retry_after : 0;
    }
    return outcome;
}
