/* A direct message from the site's Mattermost bot. An address is a mail address, or "@" and a user name. */
#include "bot/base/mail_address.h"
#include "bot/base/secret.h"
#include "notifiers/common.h"
#include "notifiers/fit.h"
#include "notifiers/https.h"
#include "notifiers/id_cache.h"
#include "notifiers/markdown.h"

#include <string.h>

#define LONGEST_POST 16383
#define LONGEST_NAME 64
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_."

/* What the cache holds beside conversations, whose keys are a user's name, a space and an address. */
#define OWN_ID "own-id"
#define HIDES_ADDRESSES "hides-addresses"

/* A receipt is these ids, with a space between. */
enum {
    RECEIPT_CONVERSATION,
    RECEIPT_POST,
    RECEIPT_ROOT,
    RECEIPT_WORDS,
};

typedef struct {
    char *url, *token_file, *ca_file;
    gboolean find_by_name;
    int per_minute;
    gint64 timeout;
} Options;

struct QbotSender {
    const Options *options;
    QbotHttps *https;
    QbotIdCache *ids;
    QbotPager *pager;
};

/* The calls of one send, which share a deadline. The reply and the outcome are the latest call's. */
typedef struct {
    QbotSender *sender;
    gint64 deadline;
    QbotHttpsReply reply;
    QbotOutcome outcome;
    const char *conversation, *root; /* of a post; root is nullable */
} Session;

static const Options *
options_of(const QbotConfig *config)
{
    return qbot_config_channel(config, "mattermost")->options;
}

static Session
session_begin(QbotSender *sender)
{
    return (Session){.sender = sender, .deadline = qbot_deadline_in(sender->options->timeout)};
}

static void
session_clear(Session *session)
{
    qbot_https_reply_clear(&session->reply);
    qbot_outcome_clear(&session->outcome);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static QbotOutcome
take_outcome(Session *session)
{
    QbotOutcome outcome = session->outcome;

    session->outcome = (QbotOutcome){0};
    return outcome;
}

static void
set_outcome(Session *session, QbotOutcome outcome)
{
    qbot_outcome_clear(&session->outcome);
    session->outcome = outcome;
}

static gboolean
is_name(const char *text)
{
    gsize length = text != NULL ? strspn(text, NAME_CHARACTERS) : 0;

    return length > 0 && length <= LONGEST_NAME && text[length] == '\0' && *text != '.';
}

/* A refusal of 400 or 404 fails only this message, unless the caller knows better. */
static QbotOutcome
judge(const QbotHttpsReply *reply)
{
    long status = reply->status;
    const char *error = qbot_https_word(json_object_get(reply->body, "id"));
    g_autofree char *said = g_strdup_printf("HTTP %ld%s%s", status, error ? " " : "", error ? error : "");

    if (status == 408 || status == 429 || status >= 500)
        return qbot_outcome(QBOT_SEND_RETRY, "%s: Mattermost is busy", said);
    if (status / 100 == 2 && is_name(json_string_value(json_object_get(reply->body, "id"))))
        return qbot_outcome(QBOT_SEND_DELIVERED, "ok");
    if (status == 401)
        return qbot_outcome(QBOT_SEND_OPERATOR,
                            "%s: put an access token of the bot in [mattermost] token_file", said);
    if (status == 403)
        return qbot_outcome(QBOT_SEND_RETRY_ONE, "%s: the bot may not reach this user; add it to their team",
                            said);
    if (status == 413 || (status / 100 == 4 && json_is_object(reply->body)))
        return qbot_outcome(QBOT_SEND_BAD_MESSAGE, "%s: Mattermost will not take this message", said);
    return qbot_outcome(QBOT_SEND_RETRY,
                        "HTTP %ld, but not an answer of Mattermost's: check [mattermost] url and any proxy",
                        status);
}

/* Takes body. Returns: (nullable): the id of what was found or made, good until the next call. */
static const char *
call(Session *session, const char *method, const char *path, json_t *body)
{
    const Options *options = session->sender->options;
    g_autoptr(json_t) owned = body;
    g_autoptr(GError) error = NULL;
    g_autofree char *token = qbot_secret_read(options->token_file, &error);
    g_autofree char *url = g_strconcat(options->url, "/api/v4/", path, NULL);
    const QbotHttpsRequest request = {.url = url,
                                      .method = method,
                                      .ca_file = options->ca_file,
                                      .token = token,
                                      .body = owned,
                                      .deadline = session->deadline};

    session_clear(session);
    session->reply = (QbotHttpsReply){0};
    if (token == NULL)
        session->outcome = qbot_outcome(QBOT_SEND_OPERATOR, "[mattermost] token_file: %s", error->message);
    else if (qbot_https_call(session->sender->https, &request, &session->reply, &session->outcome))
        session->outcome = judge(&session->reply);
    if (session->outcome.result == QBOT_SEND_RETRY)
        session->outcome.retry_after = session->reply.retry_after;
    return session->outcome.result == QBOT_SEND_DELIVERED
               ? json_string_value(json_object_get(session->reply.body, "id"))
               : NULL;
}

/* Every bot may ask who it is, so a refusal here means that the URL is wrong. */
static const char *
ask_own_id(Session *session)
{
    const char *id = call(session, "GET", "users/me", NULL);
    long status = session->reply.status;

    if (status / 100 == 3 || status == 403 || status == 404)
        set_outcome(
            session,
            qbot_outcome(QBOT_SEND_OPERATOR,
                         "HTTP %ld: [mattermost] url must be the server's Site URL, with no team's name",
                         status));
    if (id != NULL)
        qbot_id_cache_set(session->sender->ids, OWN_ID, id);
    return id;
}

static const char *
look_up(Session *session, const char *kind, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *escaped = g_uri_escape_string(lower, "@", FALSE);
    g_autofree char *path = g_strconcat("users/", kind, "/", escaped, NULL);
    const char *id = call(session, "GET", path, NULL);
    gboolean is_deactivated =
        id != NULL && json_integer_value(json_object_get(session->reply.body, "delete_at")) != 0;

    if (is_deactivated || session->outcome.result == QBOT_SEND_BAD_MESSAGE)
        set_outcome(session, qbot_outcome(QBOT_SEND_REFUSED, "Mattermost has no active user with the %s %s",
                                          g_str_equal(kind, "email") ? "address" : "name", lower));
    return is_deactivated ? NULL : id;
}

/* A server that hides mail addresses answers 403 to every look-up by one. */
static const char *
find_user(Session *session, const QbotEnvelope *envelope)
{
    QbotSender *sender = session->sender;
    g_autofree char *hides = qbot_id_cache_get(sender->ids, HIDES_ADDRESSES);

    if (*envelope->address == '@')
        return look_up(session, "username", envelope->address + 1);
    if (hides == NULL) {
        const char *id = look_up(session, "email", envelope->address);

        if (session->reply.status != 403)
            return id;
        /* A 403 may also be about this one user, whose name must not then stand in for everybody's address.
         */
        if (g_strcmp0(qbot_https_word(json_object_get(session->reply.body, "id")),
                      "api.user.get_user_by_email.permissions.app_error") == 0)
            qbot_id_cache_set(sender->ids, HIDES_ADDRESSES, "yes");
    }
    if (sender->options->find_by_name)
        return look_up(session, "username", envelope->user);
    set_outcome(session, qbot_outcome(QBOT_SEND_REFUSED,
                                      "Mattermost hides mail addresses, so it needs your user name"));
    return NULL;
}

static char *
open_conversation(Session *session, const QbotEnvelope *envelope)
{
    g_autofree char *bot = qbot_id_cache_get(session->sender->ids, OWN_ID);

    if (bot == NULL)
        bot = g_strdup(ask_own_id(session));

    const char *user = bot != NULL ? find_user(session, envelope) : NULL;

    if (user == NULL)
        return NULL;

    const char *conversation = call(session, "POST", "channels/direct", json_pack("[ss]", bot, user));

    /* The token may since have become another bot's. */
    if (conversation == NULL)
        qbot_id_cache_set(session->sender->ids, OWN_ID, NULL);
    return g_strdup(conversation);
}

static gboolean
fits(const QbotMessage *message)
{
    g_autofree char *text = qbot_markdown(message);

    return g_utf8_strlen(text, -1) <= LONGEST_POST;
}

static json_t *
post_body(const char *conversation, const char *root, const QbotMessage *page)
{
    g_autofree char *text = qbot_markdown(page);

    return json_pack("{ss* ss* ss}", "channel_id", conversation, "root_id", root, "message", text);
}

static QbotOutcome
post_page(const QbotMessage *page, gpointer data)
{
    Session *session = data;
    const char *post = call(session, "POST", "posts", post_body(session->conversation, session->root, page));

    /* The first post of the thread may have been deleted. */
    if (session->outcome.result == QBOT_SEND_BAD_MESSAGE && session->root != NULL) {
        session->root = NULL;
        post = call(session, "POST", "posts", post_body(session->conversation, NULL, page));
    }
    if (post != NULL)
        session->outcome.receipt =
            g_strjoin(" ", session->conversation, post, session->root != NULL ? session->root : post, NULL);
    return take_outcome(session);
}

static gboolean
mattermost_check_address(G_GNUC_UNUSED const QbotConfig *config, const char *address, GError **error)
{
    if (*address == '@' ? is_name(address + 1) : qbot_mail_address_check(address, NULL))
        return TRUE;
    return qbot_fail(error, QBOT_ERROR_USAGE,
                     "give the mail address of your Mattermost profile, or your user name there as @NAME");
}

static QbotOutcome
mattermost_send(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    g_autoptr(GError) error = NULL;

    if (!mattermost_check_address(NULL, envelope->address, &error))
        return qbot_outcome(QBOT_SEND_REFUSED, "%s", error->message);

    g_auto(Session) session = session_begin(sender);
    g_autofree char *key = g_strjoin(" ", envelope->user, envelope->address, NULL);
    g_autofree char *known = qbot_id_cache_get(sender->ids, key);
    g_autofree char *opened = known == NULL ? open_conversation(&session, envelope) : NULL;
    g_auto(GStrv) parent = qbot_receipt_read(envelope->thread, RECEIPT_WORDS);

    session.conversation = known != NULL ? known : opened;
    if (session.conversation == NULL)
        return take_outcome(&session);
    if (opened != NULL)
        qbot_id_cache_set(sender->ids, key, opened);
    if (parent != NULL && g_str_equal(parent[RECEIPT_CONVERSATION], session.conversation))
        session.root = parent[RECEIPT_ROOT];

    QbotOutcome outcome = qbot_pager_send(sender->pager, envelope->id, message, fits, post_page, &session);

    if (known == NULL || (session.reply.status != 403 && session.reply.status != 404))
        return outcome;
    /* The conversation that was remembered may be of an account that has gone. */
    qbot_outcome_clear(&outcome);
    qbot_id_cache_set(sender->ids, key, NULL);
    return mattermost_send(sender, envelope, message);
}

static QbotOutcome
mattermost_edit(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    g_auto(GStrv) target = qbot_receipt_read(envelope->thread, RECEIPT_WORDS);
    g_autoptr(GPtrArray) pages = qbot_fit_to_pages(message, fits);

    if (target == NULL || pages == NULL)
        return qbot_outcome(QBOT_SEND_BAD_MESSAGE,
                            "there is no earlier message to edit, or this is too long");

    g_auto(Session) session = session_begin(sender);
    g_autofree char *path = g_strconcat("posts/", target[RECEIPT_POST], "/patch", NULL);

    if (call(&session, "PUT", path, post_body(NULL, NULL, pages->pdata[0])) != NULL)
        session.outcome.receipt = g_strdup(envelope->thread);
    /* Mattermost answers 403 for a post that has been deleted. */
    if (session.reply.status == 403)
        return qbot_outcome(QBOT_SEND_BAD_MESSAGE, "HTTP 403: the earlier message can no longer be edited");
    return take_outcome(&session);
}

static QbotOutcome
mattermost_check(QbotSender *sender)
{
    g_auto(Session) session = session_begin(sender);

    if (ask_own_id(&session) == NULL)
        return take_outcome(&session);
    return qbot_outcome(QBOT_SEND_DELIVERED, "Mattermost accepts the token");
}

static char *
mattermost_lay_out(G_GNUC_UNUSED QbotSender *sender, G_GNUC_UNUSED const QbotEnvelope *envelope,
                   const QbotMessage *message)
{
    g_autoptr(QbotMessage) cut = qbot_fit_by_cutting(message, fits);
    g_autoptr(json_t) body = post_body("CONVERSATION", NULL, cut);

    return json_dumps(body, JSON_INDENT(2));
}

static QbotSender *
mattermost_open(const QbotConfig *config, G_GNUC_UNUSED const QbotTemplates *templates)
{
    QbotSender *sender = g_new(QbotSender, 1);

    *sender = (QbotSender){options_of(config), qbot_https_new(), qbot_id_cache_new(), qbot_pager_new()};
    return sender;
}

static void
mattermost_close(QbotSender *sender)
{
    qbot_https_free(sender->https);
    qbot_id_cache_free(sender->ids);
    qbot_pager_free(sender->pager);
    g_free(sender);
}

static gint64
mattermost_channel_gap_ms(const QbotConfig *config)
{
    return qbot_gap_ms(options_of(config)->per_minute);
}

static const QbotKey keys[] = {
    {QBOT_KEY(Options, url, url), .words = {"https"}},
    {QBOT_KEY(Options, token_file, secret_file)},
    {QBOT_KEY(Options, ca_file, path)},
    {QBOT_KEY(Options, find_by_name, choice), .fallback = "yes", .words = {"no", "yes"}},
    /* A first message to someone takes three requests, and Mattermost's own default limit is ten a second. */
    {QBOT_RATE_KEY(Options, "200")},
    {QBOT_TIMEOUT_KEY(Options)},
    {0},
};

static gboolean
mattermost_check_options(const QbotLoader *loader, gpointer data, GError **error)
{
    const Options *options = data;
    gboolean enabled = qbot_config_channel(loader->config, "mattermost")->enabled;
    const QbotConfigRule rules[] = {
        {enabled && options->url == NULL, "mattermost", "url",
         "is missing; give the server's Site URL, as in https://chat.example.edu, or remove the section"},
        {enabled && options->token_file == NULL, "mattermost", "token_file",
         "is missing; name the file that holds the bot's access token, or remove the section"},
        {options->url != NULL && g_str_has_suffix(options->url, "/api/v4"), "mattermost", "url",
         "must be the server's Site URL, without /api/v4"},
    };

    return qbot_loader_enforce(loader, rules, G_N_ELEMENTS(rules), error);
}

const QbotNotifier qbot_mattermost_notifier = {
    .channel = {.name = "mattermost",
                .keys = keys,
                .options_size = sizeof(Options),
                .check_options = mattermost_check_options},
    .title = "Mattermost",
    .address_usage = "[ADDRESS|@NAME]",
    .examples = "  qbot subscribe mattermost              as a direct message\n",
    .default_address = qbot_site_address,
    .check_address = mattermost_check_address,
    .is_private = qbot_channel_is_always_private,
    .show_address = qbot_channel_show_mail_address,
    .channel_gap_ms = mattermost_channel_gap_ms,
    .sends_at_once = 4,
    .open = mattermost_open,
    .close = mattermost_close,
    .send = mattermost_send,
    .edit = mattermost_edit,
    .check = mattermost_check,
    .lay_out = mattermost_lay_out,
};
