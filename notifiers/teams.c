/* A card, posted by the reader's own Workflows flow or by the one that the site shares. */
#include "bot/base/mail_address.h"
#include "bot/base/secret.h"
#include "notifiers/common.h"
#include "notifiers/https.h"
#include "notifiers/teams_card.h"
#include "notifiers/teams_flow.h"

#include <string.h>

#define CHANNEL_GAP_MS 100
/* One reader's messages come in short bursts, which qbot_flow_wait() keeps in bounds. The site's flow may
 * have thousands to post, so it goes evenly. */
#define OWN_FLOW_GAP_MS 1000
#define SITE_FLOW_GAP_MS (QBOT_FLOW_WINDOW * 1000 / QBOT_FLOW_POSTS + 100)

struct QbotSender {
    const QbotConfig *config;
    QbotHttps *https;
    QbotPager *pager;
};

typedef struct {
    QbotHttps *https;
    QbotHttpsRequest request;
    const char *recipient; /* NULL for the reader's own flow */
} Post;

/* An address is a flow's URL or a mail address, which never holds a colon. Text that is neither counts as a
 * URL, so that a mistyped secret is never shown. */
static gboolean
is_own_flow(const char *address)
{
    return address[0] != '\0' && (strchr(address, '@') == NULL || strpbrk(address, ":/?") != NULL);
}

static gboolean
teams_check_address(const QbotConfig *config, const char *address, GError **error)
{
    if (is_own_flow(address))
        return qbot_flow_check(config, address, error);
    if (qbot_teams_options(config)->webhook_file == NULL)
        return qbot_fail(
            error, QBOT_ERROR_USAGE,
            "this site has no shared Teams flow: make your own in Teams Workflows, and paste its URL "
            "into `qbot subscribe teams -`");
    return address[0] == '\0' || qbot_mail_address_check(address, error);
}

static char *
teams_show_address(const char *address)
{
    if (!is_own_flow(address))
        return qbot_channel_show_mail_address(address);

    g_autofree char *host = qbot_flow_host(address);

    return g_strdup_printf("https://%s/…", host != NULL ? host : "");
}

static char *
read_site_flow(const QbotConfig *config, QbotOutcome *failure)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *url = qbot_secret_read(qbot_teams_options(config)->webhook_file, &error);

    if (url != NULL && qbot_flow_check(config, url, &error))
        return g_steal_pointer(&url);
    *failure = qbot_outcome(QBOT_SEND_OPERATOR, "[teams] webhook_file: %s", error->message);
    return NULL;
}

static const char *
why_flow_is_unusable(const char *url, long status, const char *code)
{
    g_autofree char *host = qbot_flow_host(url);

    /* Azure Logic Apps still have such URLs, so they are not refused beforehand. */
    if (status != 413 && host != NULL && g_str_has_suffix(host, ".logic.azure.com"))
        return "flows' URLs at logic.azure.com expired in November 2025: copy the flow's new URL from Teams "
               "Workflows";
    if (status == 404 || g_strcmp0(code, "WorkflowTriggerIsNotEnabled") == 0)
        return "the flow is turned off or deleted: turn it on in Teams Workflows, or make a new one";
    if (status == 401 || status == 403)
        return "let \"Anyone\" trigger the flow, and copy its whole URL again";
    if (status == 400 || status == 413)
        return NULL;
    return "that URL does not start a flow: copy it again from Teams Workflows";
}

static QbotOutcome
judge(const QbotHttpsReply *reply, const char *url, gboolean own_flow)
{
    const char *code = qbot_https_word(json_object_get(json_object_get(reply->body, "error"), "code"));
    g_autofree char *said =
        g_strdup_printf("HTTP %ld%s%s", reply->status, code != NULL ? " " : "", code != NULL ? code : "");
    const char *fault = why_flow_is_unusable(url, reply->status, code);

    if (reply->status / 100 == 2)
        return qbot_outcome(QBOT_SEND_DELIVERED, "%s: accepted by the flow", said);
    if (reply->status == 408 || reply->status == 429 || reply->status >= 500)
        return qbot_outcome(QBOT_SEND_RETRY, "%s: Teams is busy", said);
    if (fault == NULL)
        return qbot_outcome(QBOT_SEND_BAD_MESSAGE, "%s: the flow will not take this message", said);
    return qbot_outcome(own_flow ? QBOT_SEND_REFUSED : QBOT_SEND_OPERATOR, "%s: %s", said, fault);
}

static gint64
seconds_now(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_SECOND;
}

static QbotOutcome
post_page(const QbotMessage *page, gpointer data)
{
    const Post *post = data;
    gint64 wait = qbot_flow_wait(post->request.url, seconds_now());
    QbotOutcome outcome;

    if (wait > 0) {
        outcome = qbot_outcome(QBOT_SEND_RETRY_ONE, "waiting: Teams lets a flow post %d times in %d seconds",
                               QBOT_FLOW_POSTS, QBOT_FLOW_WINDOW);
        outcome.retry_after = wait;
        return outcome;
    }

    g_autoptr(json_t) payload = qbot_teams_payload(page, post->recipient);
    g_auto(QbotHttpsReply) reply = {0};
    QbotHttpsRequest request = post->request;

    request.body = payload;
    if (qbot_https_call(post->https, &request, &reply, &outcome))
        outcome = judge(&reply, request.url, post->recipient == NULL);
    if (outcome.result == QBOT_SEND_DELIVERED)
        qbot_flow_note_post(request.url, seconds_now());
    if (outcome.result == QBOT_SEND_RETRY)
        outcome.retry_after = reply.retry_after;
    /* A reader chose this URL, so nothing that it answers may hold the channel up for everyone. */
    if (post->recipient == NULL &&
        (outcome.result == QBOT_SEND_RETRY || outcome.result == QBOT_SEND_OPERATOR))
        outcome.result = QBOT_SEND_RETRY_ONE;
    return outcome;
}

static QbotHttpsRequest
request_to(const QbotConfig *config, const char *url)
{
    return (QbotHttpsRequest){.url = url,
                              .ca_file = qbot_teams_options(config)->ca_file,
                              .deadline = qbot_deadline_in(qbot_teams_options(config)->timeout)};
}

static QbotOutcome
teams_send(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    g_autoptr(GError) error = NULL;
    QbotOutcome failure = {0};

    if (!teams_check_address(sender->config, envelope->address, &error))
        return qbot_outcome(QBOT_SEND_REFUSED, "%s", error->message);

    gboolean own_flow = is_own_flow(envelope->address);
    g_autofree char *url = own_flow ? g_strdup(envelope->address) : read_site_flow(sender->config, &failure);

    if (url == NULL)
        return failure;

    Post post = {sender->https, request_to(sender->config, url), own_flow ? NULL : envelope->address};

    return qbot_pager_send(sender->pager, envelope->id, message, qbot_teams_card_fits, post_page, &post);
}

/* Any request would start the flow, so this stops at the handshake. */
static QbotOutcome
teams_check(QbotSender *sender)
{
    const QbotConfig *config = sender->config;
    QbotOutcome failure;

    if (qbot_teams_options(config)->webhook_file == NULL)
        return qbot_outcome(QBOT_SEND_DELIVERED, "users bring their own flows, so there is none to reach");

    g_autofree char *url = read_site_flow(config, &failure);
    QbotHttpsRequest request = request_to(config, url);

    if (url == NULL || !qbot_https_reach(&request, &failure))
        return failure;
    return qbot_outcome(QBOT_SEND_DELIVERED, "the flow's host answers; `qbot test` tries the flow itself");
}

static char *
teams_lay_out(G_GNUC_UNUSED QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    g_autoptr(QbotMessage) cut = qbot_fit_by_cutting(message, qbot_teams_card_fits);
    g_autoptr(json_t) payload =
        qbot_teams_payload(cut, is_own_flow(envelope->address) ? NULL : envelope->address);

    return json_dumps(payload, JSON_INDENT(2));
}

static QbotSender *
teams_open(const QbotConfig *config, G_GNUC_UNUSED const QbotTemplates *templates)
{
    QbotSender *sender = g_new0(QbotSender, 1);

    *sender = (QbotSender){.config = config, .https = qbot_https_new(), .pager = qbot_pager_new()};
    return sender;
}

static void
teams_close(QbotSender *sender)
{
    qbot_https_free(sender->https);
    qbot_pager_free(sender->pager);
    g_free(sender);
}

/* The site's flow finds people by the name with which they sign in, which need not be their mail address. */
static char *
teams_default_address(const QbotConfig *config, const char *user, gint64 seconds, GError **error)
{
    const char *domain = qbot_teams_options(config)->sign_in_domain;

    return domain != NULL ? g_strconcat(user, "@", domain, NULL)
                          : qbot_site_address(config, user, seconds, error);
}

static const char *
teams_why_address_is_needed(const QbotConfig *config)
{
    if (qbot_teams_options(config)->webhook_file != NULL)
        return NULL;
    return "this site has no shared Teams workflow. In Teams, open Workflows, make one that posts to a chat "
           "when a webhook request is received, and give its URL to: qbot subscribe teams -";
}

static gint64
teams_channel_gap_ms(G_GNUC_UNUSED const QbotConfig *config)
{
    return CHANNEL_GAP_MS;
}

static gint64
teams_address_gap_ms(G_GNUC_UNUSED const QbotConfig *config, const char *address, char **rate_key)
{
    gboolean own_flow = is_own_flow(address);

    *rate_key = own_flow ? qbot_flow_name(address) : g_strdup("site");
    return own_flow ? OWN_FLOW_GAP_MS : SITE_FLOW_GAP_MS;
}

const QbotTeamsOptions *
qbot_teams_options(const QbotConfig *config)
{
    return qbot_config_channel(config, "teams")->options;
}

static const QbotKey keys[] = {
    {QBOT_KEY(QbotTeamsOptions, webhook_file, secret_file)},
    {QBOT_KEY(QbotTeamsOptions, sign_in_domain, domain)},
    {QBOT_KEY(QbotTeamsOptions, allowed_hosts, hosts),
     .fallback = "*.api.powerplatform.com, *.logic.azure.com"},
    {QBOT_KEY(QbotTeamsOptions, ca_file, path)},
    {QBOT_TIMEOUT_KEY(QbotTeamsOptions)},
    {0},
};

static gboolean
teams_check_options(const QbotLoader *loader, gpointer data, GError **error)
{
    const QbotTeamsOptions *options = data;
    const QbotConfigRule rule = {options->allowed_hosts[0] == NULL, "teams", "allowed_hosts",
                                 "is empty, so no flow could be called; remove the line to get the default"};

    return qbot_loader_enforce(loader, &rule, 1, error);
}

/* The site's flow posts to its recipient's chat. A person's own flow may post to a whole team. */
static gboolean
teams_is_private(G_GNUC_UNUSED const QbotConfig *config, const char *address)
{
    return !is_own_flow(address);
}

const QbotNotifier qbot_teams_notifier = {
    .channel = {.name = "teams",
                .keys = keys,
                .options_size = sizeof(QbotTeamsOptions),
                .check_options = teams_check_options},
    .title = "Teams",
    .address_usage = "[URL|-]",
    .examples = "  qbot subscribe teams                   through the site's Teams workflow\n"
                "  qbot subscribe teams -                 through my own; asks for its URL\n",
    .default_address = teams_default_address,
    .why_address_is_needed = teams_why_address_is_needed,
    .check_address = teams_check_address,
    .address_is_secret = is_own_flow,
    .is_private = teams_is_private,
    .show_address = teams_show_address,
    .channel_gap_ms = teams_channel_gap_ms,
    .address_gap_ms = teams_address_gap_ms,
    .sends_at_once = 32,
    .open = teams_open,
    .close = teams_close,
    .send = teams_send,
    .check = teams_check,
    .lay_out = teams_lay_out,
};
