#include "notifiers/smtp.h"

#include "notifiers/common.h"
#include "notifiers/smtp_tls.h"
#include "notifiers/tunnel.h"

/* libesmtp declares its TLS functions only where OpenSSL's header came first. */
#include <auth-client.h>
#include <libesmtp.h>
#include <unistd.h>

typedef struct {
    const QbotSmtpJob *job;
    QbotSmtpDialogue *dialogue;
    gboolean lacks_starttls;
} Call;

void
qbot_smtp_libesmtp_init(void)
{
    /* libesmtp looks for a client certificate under one of these, and fails STARTTLS where it may not look.
     */
    g_setenv("XDG_CONFIG_DIR", "/nonexistent", TRUE);
    if (g_getenv("HOME") == NULL || access(g_getenv("HOME"), X_OK) != 0)
        g_setenv("HOME", "/nonexistent", TRUE);
    auth_client_init();
}

static void
on_event(G_GNUC_UNUSED smtp_session_t session, int event, void *data, ...)
{
    Call *call = data;
    va_list details;

    va_start(details, data);
    if (event == SMTP_EV_EXTNA_STARTTLS)
        call->lacks_starttls = TRUE;
    else if (event == SMTP_EV_STARTTLS_OK)
        qbot_smtp_tls_drain_tickets(va_arg(details, SSL *), call->job->deadline);
    else if (event == SMTP_EV_WRONG_PEER_CERTIFICATE)
        *va_arg(details, int *) = 1; /* libesmtp compares the wrong name; OpenSSL has passed the right one */
    va_end(details);
}

/* Only this stream shows a refused greeting or login. From MAIL on, commands may be pipelined. */
static void
on_trace(const char *bytes, int length, int writing, void *data)
{
    QbotSmtpDialogue *dialogue = data;

    if (dialogue->step > QBOT_SMTP_LOGIN)
        return;
    if (writing)
        qbot_smtp_note_command(dialogue, bytes, length);
    else
        qbot_smtp_note_input(dialogue, bytes, length);
}

static int
give_login(auth_client_request_t fields, char **values, int count, void *data)
{
    const QbotSmtpJob *job = data;

    for (int i = 0; i < count; i++) {
        if (!(fields[i].flags & (AUTH_USER | AUTH_PASS)))
            return 0;
        values[i] =
            (char *)(fields[i].flags & AUTH_PASS ? job->password : qbot_email_options(job->config)->username);
    }
    return 1;
}

static auth_context_t
new_login(const QbotSmtpJob *job)
{
    auth_context_t login = auth_create_context();

    auth_set_mechanism_flags(login, AUTH_PLUGIN_PLAIN, 0);
    auth_set_interact_cb(login, give_login, (void *)job);
    return login;
}

static smtp_session_t
new_session(Call *call, const char *server, SSL_CTX *tls)
{
    smtp_session_t session = smtp_create_session();

    smtp_set_server(session, server);
    smtp_set_eventcb(session, on_event, call);
    smtp_set_monitorcb(session, on_trace, call->dialogue, 0);
    /* Without the flag, libesmtp raises each time-out to several minutes. */
    for (int wait = Timeout_GREETING; wait <= Timeout_DATA2; wait++)
        smtp_set_timeout(session, wait | Timeout_OVERRIDE_RFC2822_MINIMUM,
                         qbot_milliseconds_until(call->job->deadline));
    if (tls != NULL) {
        /* Left to itself, libesmtp frees its context after one mail and uses it for the next. */
        smtp_starttls_set_ctx(session, tls);
        smtp_starttls_enable(session, Starttls_REQUIRED);
    }
    return session;
}

static void
note_status(QbotSmtpDialogue *dialogue, QbotSmtpStep step, const smtp_status_t *status)
{
    g_autofree char *enhanced =
        status->enh_class == 0
            ? g_strdup("")
            : g_strdup_printf("%d.%d.%d ", status->enh_class, status->enh_subject, status->enh_detail);
    g_autofree char *line =
        g_strdup_printf("%d %s%s", status->code, enhanced, status->text != NULL ? status->text : "");

    qbot_smtp_note_reply(dialogue, step, line);
}

/* smtp_start_session() reports success after almost any failure, and no one status can be trusted alone. */
static gboolean
run_session(smtp_session_t session, const QbotSmtpJob *job, QbotSmtpDialogue *dialogue)
{
    smtp_message_t message = smtp_add_message(session);
    smtp_recipient_t recipient = smtp_add_recipient(message, job->recipient);

    smtp_set_reverse_path(message, job->sender);
    smtp_set_message_str(message, (void *)job->bytes);
    smtp_start_session(session);
    note_status(dialogue, QBOT_SMTP_SENDER, smtp_reverse_path_status(message));
    note_status(dialogue, QBOT_SMTP_RECIPIENT, smtp_recipient_status(recipient));
    note_status(dialogue, QBOT_SMTP_DATA, smtp_message_transfer_status(message));
    return dialogue->replies[QBOT_SMTP_RECIPIENT].code / 100 == 2 &&
           dialogue->replies[QBOT_SMTP_DATA].code / 100 == 2 && smtp_recipient_check_complete(recipient);
}

/* smtp_errno() is never cleared, so it may be from an earlier mail and is not used. */
static QbotOutcome
explain_failure(const Call *call, const QbotSmtpTls *tls)
{
    if (tls->fault != NULL)
        return qbot_outcome(QBOT_SEND_OPERATOR,
                            "TLS with the relay failed (%s): check the host's name in [email] url, and set "
                            "ca_file if a private authority signed its certificate",
                            tls->fault);
    if (call->lacks_starttls)
        return qbot_outcome(QBOT_SEND_OPERATOR,
                            "the relay does not offer STARTTLS: turn it on there, or set [email] tls = none");
    if (g_get_monotonic_time() >= call->job->deadline)
        return qbot_outcome(QBOT_SEND_RETRY,
                            "timed out: the relay had not finished after %" G_GINT64_FORMAT " s",
                            qbot_email_options(call->job->config)->timeout);
    return qbot_outcome(QBOT_SEND_RETRY, "the relay hung up, or does not speak SMTP");
}

static QbotOutcome
send_through(const QbotTunnel *tunnel, const QbotSmtpTls *tls, Call *call)
{
    smtp_session_t session = new_session(call, qbot_tunnel_address(tunnel), tls->context);
    auth_context_t login = call->job->password != NULL ? new_login(call->job) : NULL;

    if (login != NULL)
        smtp_auth_set_context(session, login);

    gboolean delivered = run_session(session, call->job, call->dialogue);

    smtp_destroy_session(session);
    if (login != NULL)
        auth_destroy_context(login);
    if (delivered)
        return qbot_smtp_delivered(call->dialogue);

    QbotOutcome outcome = explain_failure(call, tls);

    qbot_smtp_judge_refusal(call->dialogue, &outcome);
    return outcome;
}

QbotOutcome
qbot_smtp_libesmtp_send(const QbotSmtpJob *job, QbotSmtpDialogue *dialogue)
{
    const QbotConfig *config = job->config;
    g_autoptr(CURLU) url = curl_url();

    if (curl_url_set(url, CURLUPART_URL, qbot_email_options(config)->url, 0) != CURLUE_OK)
        return qbot_outcome(QBOT_SEND_OPERATOR, "[email] url is not of the form smtp://HOST:PORT");

    g_autofree char *host = qbot_url_part(url, CURLUPART_HOST);
    g_autofree char *port = qbot_url_part(url, CURLUPART_PORT);
    g_auto(QbotSmtpTls) tls = {0};
    QbotOutcome failure;

    if (qbot_email_options(config)->tls &&
        !qbot_smtp_tls_init(&tls, host, qbot_email_options(config)->ca_file, &failure))
        return failure;

    g_autoptr(QbotTunnel) tunnel =
        qbot_tunnel_open(host, port != NULL ? port : "25", job->deadline, &failure);
    Call call = {.job = job, .dialogue = dialogue};

    return tunnel != NULL ? send_through(tunnel, &tls, &call) : failure;
}
