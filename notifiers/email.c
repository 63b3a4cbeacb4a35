/* Mail through the site's relay. */
#include "bot/base/command.h"
#include "bot/base/mail_address.h"
#include "bot/base/secret.h"
#include "notifiers/common.h"
#include "notifiers/mail.h"
#include "notifiers/smtp.h"

#include <gio/gio.h>

/* Mails that follow each other within this time make a "run", which shares one connection. */
#define RUN_GAP_SECONDS 20
/* A token lasts about an hour, and a new one would need a new connection. */
#define TOKEN_SECONDS (5 * QBOT_MINUTE)

struct QbotSender {
    const QbotConfig *config;
    const QbotTemplates *templates;
    gint64 run_ends;
    CURL *curl;  /* nullable; holds the run's connection */
    char *token; /* nullable; the run's */
    gint64 token_expires;
    gboolean warned_of_login;
};

static void
end_run(QbotSender *sender)
{
    sender->run_ends = 0;
    g_clear_pointer(&sender->curl, curl_easy_cleanup);
    g_clear_pointer(&sender->token, g_free);
}

static gboolean
is_in_run(const QbotSender *sender)
{
    return g_get_monotonic_time() < sender->run_ends;
}

static gboolean
fetch_token(QbotSender *sender, GError **error)
{
    if (sender->token != NULL && g_get_monotonic_time() < sender->token_expires)
        return TRUE;
    g_free(sender->token);
    sender->token = qbot_command_output(qbot_email_options(sender->config)->token_command, NULL,
                                        qbot_email_options(sender->config)->timeout, error);
    sender->token_expires = qbot_deadline_in(TOKEN_SECONDS);
    if (sender->token != NULL && sender->token[0] == '\0')
        return qbot_fail(error, QBOT_ERROR_FAILED, "it printed no token");
    return sender->token != NULL;
}

static QbotOutcome
log_in_and_send(QbotSender *sender, QbotSmtpJob job, QbotSmtpDialogue *dialogue)
{
    const QbotConfig *config = sender->config;
    g_autoptr(GError) error = NULL;
    g_autofree char *password = NULL;

    if (qbot_email_options(config)->token_command != NULL && !fetch_token(sender, &error))
        return qbot_outcome(QBOT_SEND_OPERATOR, "[email] token_command: %s", error->message);
    if (qbot_email_options(config)->token_command == NULL &&
        qbot_email_options(config)->password_file != NULL &&
        (password = qbot_secret_read(qbot_email_options(config)->password_file, &error)) == NULL)
        return qbot_outcome(QBOT_SEND_OPERATOR, "[email] password_file: %s", error->message);
    job.password = password;
    job.token = sender->token;
    if (sender->curl == NULL)
        sender->curl = curl_easy_init();
    return qbot_smtp_send(sender->curl, &job, dialogue);
}

/* A mail also goes where no login is offered, or after one that failed. */
static gboolean
missed_login(const QbotConfig *config, const QbotSmtpDialogue *dialogue)
{
    return qbot_email_options(config)->username != NULL && dialogue->replies[QBOT_SMTP_GREETING].code != 0 &&
           dialogue->replies[QBOT_SMTP_LOGIN].code != 235;
}

static void
warn_of_login(QbotSender *sender, QbotOutcome *outcome)
{
    char *answer =
        g_strconcat(outcome->answer, " (sent without logging in: check [email] username and password)", NULL);

    g_free(outcome->answer);
    outcome->answer = answer;
    if (!sender->warned_of_login)
        g_warning("email: the relay takes mail but not the login: check [email] username and the password");
    sender->warned_of_login = TRUE;
}

static gboolean
blames_the_relay(const QbotOutcome *outcome)
{
    return outcome->result == QBOT_SEND_RETRY || outcome->result == QBOT_SEND_OPERATOR;
}

static QbotOutcome
deliver(QbotSender *sender, const QbotSmtpJob *job)
{
    gboolean was_in_run = is_in_run(sender);
    QbotSmtpDialogue dialogue = {0};

    if (!was_in_run)
        end_run(sender);

    QbotOutcome outcome = log_in_and_send(sender, *job, &dialogue);

    if (outcome.result == QBOT_SEND_DELIVERED && missed_login(sender->config, &dialogue))
        warn_of_login(sender, &outcome);
    if (!blames_the_relay(&outcome) && dialogue.replies[QBOT_SMTP_LOGIN].code < 400) {
        sender->run_ends = qbot_deadline_in(RUN_GAP_SECONDS);
        return outcome;
    }
    end_run(sender);

    /* Relays end a connection that is idle or has carried enough. Before RCPT, nothing can have gone. */
    if (!was_in_run || dialogue.replies[QBOT_SMTP_SENDER].code / 100 == 2 ||
        g_get_monotonic_time() >= job->deadline)
        return outcome;
    qbot_outcome_clear(&outcome);
    return deliver(sender, job);
}

static char *
begin_job(const QbotConfig *config, QbotSmtpJob *job, QbotOutcome *failure)
{
    g_autoptr(GError) error = NULL;
    char *from = qbot_mailbox_address(qbot_email_options(config)->from, &error);

    if (from == NULL)
        *failure = qbot_outcome(QBOT_SEND_OPERATOR, "[email] from: %s", error->message);
    *job = (QbotSmtpJob){
        .config = config, .sender = from, .deadline = qbot_deadline_in(qbot_email_options(config)->timeout)};
    return from;
}

static char *
email_lay_out(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    return qbot_mail_compose(sender->config, sender->templates, envelope, message);
}

static QbotOutcome
email_send(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    g_autoptr(GError) error = NULL;
    QbotSmtpJob job;
    QbotOutcome outcome = {0};

    if (!qbot_mail_address_check(envelope->address, &error))
        return qbot_outcome(QBOT_SEND_REFUSED, "%s", error->message);

    g_autofree char *from = begin_job(sender->config, &job, &outcome);

    if (from == NULL)
        return outcome;

    g_autofree char *bytes = email_lay_out(sender, envelope, message);

    job.recipient = envelope->address;
    job.bytes = bytes;
    outcome = deliver(sender, &job);
    if (outcome.result == QBOT_SEND_DELIVERED)
        outcome.receipt = qbot_mail_receipt(sender->config, envelope);
    return outcome;
}

static QbotOutcome
email_check(QbotSender *sender)
{
    const QbotConfig *config = sender->config;
    QbotSmtpDialogue dialogue = {0};
    QbotSmtpJob job;
    g_auto(QbotOutcome) outcome = {0};
    g_autofree char *from = begin_job(config, &job, &outcome);

    end_run(sender);
    if (from != NULL)
        outcome = log_in_and_send(sender, job, &dialogue);
    end_run(sender);
    if (outcome.result != QBOT_SEND_DELIVERED)
        return qbot_outcome(
            outcome.result, "%s%s", outcome.answer,
            outcome.result == QBOT_SEND_RETRY ? ": check [email] url, and that the relay is up" : "");
    if (missed_login(config, &dialogue))
        return qbot_outcome(QBOT_SEND_OPERATOR,
                            "the relay offers no login here: remove [email] username, or use "
                            "its submission port");
    return qbot_outcome(QBOT_SEND_DELIVERED, "%s accepts mail from %s", qbot_email_options(config)->url,
                        from);
}

static QbotSender *
email_open(const QbotConfig *config, const QbotTemplates *templates)
{
    QbotSender *sender = g_new0(QbotSender, 1);

    *sender = (QbotSender){.config = config, .templates = templates};
    return sender;
}

static void
email_close(QbotSender *sender)
{
    end_run(sender);
    g_free(sender);
}

static gint64
email_channel_gap_ms(const QbotConfig *config)
{
    return qbot_gap_ms(qbot_email_options(config)->per_minute);
}

const QbotEmailOptions *
qbot_email_options(const QbotConfig *config)
{
    return qbot_config_channel(config, "email")->options;
}

#define KEY(name, kind) QBOT_KEY(QbotEmailOptions, name, kind)

static const QbotKey keys[] = {
    {KEY(url, url), .fallback = "smtp://localhost:25", .words = {"smtp", "smtps"}},
    {KEY(tls, choice), .words = {"none", "required"}},
    {KEY(from, mailbox)},
    {KEY(reply_to, mailbox)},
    {KEY(unsubscribe_to, address)},
    {KEY(username, text)},
    {KEY(password_file, secret_file)},
    {KEY(token_command, command)},
    {KEY(ca_file, path)},
    {QBOT_RATE_KEY(QbotEmailOptions, "600")},
    {QBOT_TIMEOUT_KEY(QbotEmailOptions)},
    {0},
};

static gboolean
is_loopback(const char *url)
{
    g_autofree char *host = NULL;

    g_uri_split_network(url, G_URI_FLAGS_ENCODED, NULL, &host, NULL, NULL);

    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
    return address != NULL ? g_inet_address_get_is_loopback(address)
                           : g_ascii_strcasecmp(host, "localhost") == 0;
}

static gboolean
email_check_options(const QbotLoader *loader, gpointer data, GError **error)
{
    const QbotConfig *config = loader->config;
    QbotEmailOptions *options = data;
    gboolean enabled = qbot_config_channel(config, "email")->enabled;
    gboolean smtps = g_str_has_prefix(options->url, "smtps:");
    gboolean username = options->username != NULL;
    gboolean password = options->password_file != NULL;
    gboolean token = options->token_command != NULL;

    /* A stock Postfix or Exim on this host has a self-signed certificate or none, so TLS would fail there. */
    if (qbot_loader_line(loader, "email", "tls") == 0)
        options->tls = smtps || options->ca_file != NULL || username || !is_loopback(options->url);
    if (options->from == NULL && config->users.mail_domain != NULL)
        options->from = g_strconcat("qbot@", config->users.mail_domain, NULL);

    const QbotConfigRule rules[] = {
        {enabled && options->from == NULL, "email", "from",
         "is missing; give the sender's address, or set [users] mail_domain"},
        {!options->tls && username, "email", "tls",
         "none would send the login of username in the clear; use tls = required"},
        {!options->tls && smtps, "email", "tls",
         "none cannot go with an smtps:// url, which is always encrypted"},
        {password && token, "email", "token_command", "cannot go with password_file; keep one of them"},
        {username && !password && !token, "email", "username", "needs password_file or token_command"},
        {password && !username, "email", "password_file", "needs a username"},
        {token && !username, "email", "token_command", "needs a username"},
        {config->trial.to != NULL && !enabled, "trial", "to", "needs an [email] section"},
        {config->report.to[0] != NULL && !enabled, "report", "to", "needs an [email] section"},
    };

    return qbot_loader_enforce(loader, rules, G_N_ELEMENTS(rules), error);
}

const QbotNotifier qbot_email_notifier = {
    .channel = {.name = "email",
                .keys = keys,
                .options_size = sizeof(QbotEmailOptions),
                .check_options = email_check_options,
                .on_by_policy = TRUE},
    .title = "email",
    .other_names = {"mail", "e-mail"},
    .address_usage = "[ADDRESS]",
    .examples = "  qbot subscribe email                   to my address at this site\n"
                "  qbot subscribe email me@example.org    elsewhere; it gets a code to confirm\n",
    .takes_digests = TRUE,
    .default_address = qbot_site_address,
    .check_address = qbot_channel_check_mail_address,
    .is_private = qbot_channel_is_always_private,
    .show_address = qbot_channel_show_mail_address,
    .channel_gap_ms = email_channel_gap_ms,
    .open = email_open,
    .close = email_close,
    .send = email_send,
    .check = email_check,
    .lay_out = email_lay_out,
    .lay_out_html = qbot_mail_html,
};
