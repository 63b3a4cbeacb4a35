/* A direct message from the site's Slack app to the user who has this mail address. */
#include "bot/base/mail_address.h"
#include "notifiers/common.h"
#include "notifiers/pace.h"
#include "notifiers/slack_blocks.h"
#include "notifiers/slack_users.h"

#include <string.h>

#define CONVERSATION_GAP_MS 1000

/* A receipt is these words, with a space between. */
enum {
    RECEIPT_USER,
    RECEIPT_CONVERSATION,
    RECEIPT_TS,
    RECEIPT_THREAD_TS,
    RECEIPT_WORDS,
};

struct QbotSender {
    QbotSlackConnection connection; /* each send works on a copy, which has its deadline */
    QbotSlackUsers *users;
    QbotPace edits;
    QbotPager *pager, *text_pager;
};

typedef struct {
    QbotSender *sender;
    QbotSlackConnection connection;
    const char *id;
    const char *user_id;
    const char *thread_ts; /* nullable */
    json_t *(*lay_out)(const QbotMessage *message);
    gboolean user_is_unknown, thread_is_closed;
} Post;

static QbotSender *
slack_open(const QbotConfig *config, G_GNUC_UNUSED const QbotTemplates *templates)
{
    QbotSender *sender = g_new0(QbotSender, 1);

    sender->connection = (QbotSlackConnection){.https = qbot_https_new(), .config = config};
    sender->users = qbot_slack_users_new();
    qbot_pace_init(&sender->edits, QBOT_SLACK_TIER_3, QBOT_SLACK_BURST);
    sender->pager = qbot_pager_new();
    sender->text_pager = qbot_pager_new();
    return sender;
}

static void
slack_close(QbotSender *sender)
{
    qbot_https_free(sender->connection.https);
    qbot_slack_users_free(sender->users);
    qbot_pager_free(sender->pager);
    qbot_pager_free(sender->text_pager);
    g_free(sender);
}

static json_t *
post_arguments(const Post *post, const QbotMessage *page)
{
    json_t *arguments = json_pack("{ss ss* sb sb sb}", "channel", post->user_id, "thread_ts", post->thread_ts,
                                  "mrkdwn", FALSE, "unfurl_links", FALSE, "unfurl_media", FALSE);
    g_autoptr(json_t) content = post->lay_out(page);

    json_object_update(arguments, content);
    return arguments;
}

static QbotOutcome
post_page(const QbotMessage *page, gpointer data)
{
    Post *post = data;
    g_autoptr(json_t) arguments = post_arguments(post, page);
    g_auto(QbotHttpsReply) reply = {0};
    QbotOutcome outcome = qbot_slack_call(&post->connection, "chat.postMessage", arguments, &reply);
    const char *conversation = qbot_https_word(json_object_get(reply.body, "channel"));
    const char *ts = qbot_https_word(json_object_get(reply.body, "ts"));

    post->thread_is_closed = qbot_slack_closes_thread(&reply);
    post->user_is_unknown = g_strcmp0(qbot_slack_error(&reply), "channel_not_found") == 0;
    if (outcome.result == QBOT_SEND_DELIVERED && conversation != NULL && ts != NULL)
        outcome.receipt = g_strjoin(" ", post->user_id, conversation, ts,
                                    post->thread_ts != NULL ? post->thread_ts : ts, NULL);
    return outcome;
}

static QbotOutcome
post_message(Post *post, const QbotMessage *message)
{
    post->lay_out = qbot_slack_blocks;

    QbotOutcome outcome =
        qbot_pager_send(post->sender->pager, post->id, message, qbot_slack_blocks_fit, post_page, post);

    if (outcome.result != QBOT_SEND_BAD_MESSAGE)
        return outcome;
    qbot_outcome_clear(&outcome);
    if (post->thread_is_closed && post->thread_ts != NULL) {
        post->thread_ts = NULL;
        return post_message(post, message);
    }
    post->lay_out = qbot_slack_text;
    return qbot_pager_send(post->sender->text_pager, post->id, message, qbot_slack_text_fits, post_page,
                           post);
}

static QbotOutcome
send_to_user(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    gboolean was_known = FALSE;
    QbotOutcome outcome = {0};
    g_autofree char *user_id =
        qbot_slack_users_find(sender->users, sender->connection, envelope->address, &was_known, &outcome);

    if (user_id == NULL)
        return outcome;

    g_auto(GStrv) parent = qbot_receipt_read(envelope->thread, RECEIPT_WORDS);
    Post post = {.sender = sender, .connection = sender->connection, .id = envelope->id, .user_id = user_id};

    if (parent != NULL && strcmp(parent[RECEIPT_USER], post.user_id) == 0)
        post.thread_ts = parent[RECEIPT_THREAD_TS];
    qbot_slack_start_clock(&post.connection);
    outcome = post_message(&post, message);
    if (outcome.result == QBOT_SEND_REFUSED)
        qbot_slack_users_forget(sender->users, envelope->address);
    if (!(was_known && post.user_is_unknown))
        return outcome;

    /* The id that was remembered may be of an account that has been replaced. */
    qbot_outcome_clear(&outcome);
    return send_to_user(sender, envelope, message);
}

static QbotOutcome
slack_send(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    g_autoptr(GError) error = NULL;

    if (!qbot_mail_address_check(envelope->address, &error))
        return qbot_outcome(QBOT_SEND_REFUSED, "%s", error->message);
    return send_to_user(sender, envelope, message);
}

static QbotOutcome
update(QbotSender *sender, GStrv target, const QbotMessage *message, QbotFits *fits,
       json_t *(*lay_out)(const QbotMessage *))
{
    g_autoptr(GPtrArray) pages = qbot_fit_to_pages(message, fits);

    if (pages == NULL)
        return qbot_outcome(QBOT_SEND_BAD_MESSAGE, "the message is too long for Slack");

    g_autoptr(json_t) arguments = lay_out(pages->pdata[0]);
    g_auto(QbotHttpsReply) reply = {0};
    QbotSlackConnection connection = sender->connection;

    /* Unlike a post, an edit is searched for names and links unless this says otherwise. */
    json_object_set_new(arguments, "parse", json_string("none"));
    json_object_set_new(arguments, "channel", json_string(target[RECEIPT_CONVERSATION]));
    json_object_set_new(arguments, "ts", json_string(target[RECEIPT_TS]));
    qbot_pace_wait(&sender->edits);
    qbot_slack_start_clock(&connection);
    return qbot_slack_call(&connection, "chat.update", arguments, &reply);
}

static QbotOutcome
slack_edit(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    g_auto(GStrv) target = qbot_receipt_read(envelope->thread, RECEIPT_WORDS);

    if (target == NULL)
        return qbot_outcome(QBOT_SEND_BAD_MESSAGE, "there is no earlier message to edit");

    QbotOutcome outcome = update(sender, target, message, qbot_slack_blocks_fit, qbot_slack_blocks);

    if (outcome.result == QBOT_SEND_BAD_MESSAGE) {
        qbot_outcome_clear(&outcome);
        outcome = update(sender, target, message, qbot_slack_text_fits_edit, qbot_slack_text);
    }
    /* An old conversation that has gone says nothing about the address. */
    if (outcome.result == QBOT_SEND_REFUSED)
        outcome.result = QBOT_SEND_BAD_MESSAGE;
    if (outcome.result == QBOT_SEND_DELIVERED)
        outcome.receipt = g_strdup(envelope->thread);
    return outcome;
}

static const char *
missing_scope(const char *granted)
{
    static const char *const needed[] = {"chat:write", "users:read", "users:read.email"};
    g_auto(GStrv) scopes = g_strsplit_set(granted, ", \r\n", -1);

    for (gsize i = 0; i < G_N_ELEMENTS(needed); i++)
        if (!g_strv_contains((const char *const *)scopes, needed[i]))
            return needed[i];
    return NULL;
}

static QbotOutcome
slack_check(QbotSender *sender)
{
    g_autoptr(json_t) nothing = json_object();
    g_auto(QbotHttpsReply) reply = {0};

    qbot_slack_start_clock(&sender->connection);

    QbotOutcome outcome = qbot_slack_call(&sender->connection, "auth.test", nothing, &reply);

    if (outcome.result != QBOT_SEND_DELIVERED)
        return outcome;
    qbot_outcome_clear(&outcome);

    const char *scope = reply.scopes != NULL ? missing_scope(reply.scopes) : NULL;

    if (scope != NULL)
        return qbot_outcome(QBOT_SEND_OPERATOR,
                            "the app lacks the scope %s: add it, and install the app again", scope);
    return qbot_outcome(QBOT_SEND_DELIVERED, "Slack accepts the token");
}

static char *
slack_lay_out(G_GNUC_UNUSED QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    Post post = {.user_id = envelope->address, .lay_out = qbot_slack_blocks};
    g_autoptr(QbotMessage) cut = qbot_fit_by_cutting(message, qbot_slack_blocks_fit);
    g_autoptr(json_t) arguments = post_arguments(&post, cut);

    return json_dumps(arguments, JSON_INDENT(2));
}

static gint64
slack_channel_gap_ms(const QbotConfig *config)
{
    return qbot_gap_ms(qbot_slack_options(config)->per_minute);
}

static gint64
slack_address_gap_ms(G_GNUC_UNUSED const QbotConfig *config, const char *address, char **rate_key)
{
    *rate_key = g_strdup(address);
    return CONVERSATION_GAP_MS;
}

const QbotSlackOptions *
qbot_slack_options(const QbotConfig *config)
{
    return qbot_config_channel(config, "slack")->options;
}

static const QbotKey keys[] = {
    {QBOT_KEY(QbotSlackOptions, token_file, secret_file)},
    {QBOT_KEY(QbotSlackOptions, api_url, url), .fallback = "https://slack.com/api", .words = {"https"}},
    {QBOT_KEY(QbotSlackOptions, ca_file, path)},
    /* Slack allows "several hundred" posts a minute in a workspace. */
    {QBOT_RATE_KEY(QbotSlackOptions, "300")},
    {QBOT_TIMEOUT_KEY(QbotSlackOptions)},
    {0},
};

static gboolean
slack_check_options(const QbotLoader *loader, gpointer data, GError **error)
{
    const QbotSlackOptions *options = data;
    const QbotConfigRule rule = {
        qbot_config_channel(loader->config, "slack")->enabled && options->token_file == NULL, "slack",
        "token_file", "is missing; name the file that holds the bot token, or remove the section"};

    return qbot_loader_enforce(loader, &rule, 1, error);
}

const QbotNotifier qbot_slack_notifier = {
    .channel = {.name = "slack",
                .keys = keys,
                .options_size = sizeof(QbotSlackOptions),
                .check_options = slack_check_options},
    .title = "Slack",
    .address_usage = "[ADDRESS]",
    .examples = "  qbot subscribe slack                   as a direct message\n",
    .default_address = qbot_site_address,
    .check_address = qbot_channel_check_mail_address,
    .is_private = qbot_channel_is_always_private,
    .show_address = qbot_channel_show_mail_address,
    .channel_gap_ms = slack_channel_gap_ms,
    .address_gap_ms = slack_address_gap_ms,
    .sends_at_once = 4,
    .open = slack_open,
    .close = slack_close,
    .send = slack_send,
    .edit = slack_edit,
    .check = slack_check,
    .lay_out = slack_lay_out,
};
