#include "notifiers/smtp.h"

#include <string.h>

/* libcurl's result does not say which step was turned down, but its trace does. */
static int
on_trace(G_GNUC_UNUSED CURL *curl, curl_infotype type, char *bytes, size_t length, void *dialogue)
{
    if (type == CURLINFO_HEADER_OUT)
        qbot_smtp_note_command(dialogue, bytes, length);
    else if (type == CURLINFO_HEADER_IN)
        qbot_smtp_note_input(dialogue, bytes, length);
    return 0;
}

static size_t
discard(G_GNUC_UNUSED char *bytes, size_t size, size_t count, G_GNUC_UNUSED void *data)
{
    return size * count;
}

static size_t
read_mail(char *buffer, size_t size, size_t count, void *data)
{
    const char **rest = data;
    size_t length = strnlen(*rest, size * count);

    memcpy(buffer, *rest, length);
    *rest += length;
    return length;
}

static void
set_login(CURL *curl, const QbotSmtpJob *job)
{
    if (job->password == NULL && job->token == NULL)
        return;
    curl_easy_setopt(curl, CURLOPT_USERNAME, qbot_email_options(job->config)->username);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, job->password);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, job->token);
    curl_easy_setopt(curl, CURLOPT_LOGIN_OPTIONS,
                     job->token != NULL ? "AUTH=XOAUTH2" : "AUTH=PLAIN;AUTH=LOGIN;AUTH=CRAM-MD5");
}

/* libcurl greets with the URL's path, or else with the host's name up to its first dot, which strict relays
 * refuse. */
static char *
url_with_greeting(const QbotSmtpJob *job)
{
    const char *url = qbot_email_options(job->config)->url;
    const char *host = g_get_host_name();

    if (strchr(strstr(url, "://") + strlen("://"), '/') != NULL)
        return g_strdup(url);
    return g_strconcat(url, "/", strchr(host, '.') != NULL ? host : strrchr(job->sender, '@') + 1, NULL);
}

static void
begin(CURL *curl, const QbotSmtpJob *job, QbotSmtpDialogue *dialogue)
{
    const QbotConfig *config = job->config;
    g_autofree char *url = url_with_greeting(job);

    qbot_transfer_begin(curl, url, qbot_email_options(config)->ca_file, job->deadline);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USE_SSL,
                     (long)(qbot_email_options(config)->tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    /* The wait for an answer to QUIT obeys only this limit. */
    curl_easy_setopt(curl, CURLOPT_SERVER_RESPONSE_TIMEOUT, (long)qbot_email_options(config)->timeout);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_DEBUGFUNCTION, on_trace);
    curl_easy_setopt(curl, CURLOPT_DEBUGDATA, dialogue);
    curl_easy_setopt(curl, CURLOPT_VERBOSE, 1L);
    set_login(curl, job);
}

static QbotOutcome
try_once(CURL *curl, const QbotSmtpJob *job, QbotSmtpDialogue *dialogue)
{
    g_autoptr(QbotCurlList) recipients = NULL;
    g_autofree char *probe = g_strdup_printf("MAIL FROM:<%s>", job->sender);
    const char *rest = job->bytes;
    QbotOutcome outcome;

    begin(curl, job, dialogue);
    if (job->recipient == NULL) {
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, probe);
    } else {
        recipients = curl_slist_append(NULL, job->recipient);
        curl_easy_setopt(curl, CURLOPT_MAIL_FROM, job->sender);
        curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, read_mail);
        curl_easy_setopt(curl, CURLOPT_READDATA, &rest);
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    }
    if (qbot_transfer_run(curl, &outcome))
        outcome = qbot_smtp_delivered(dialogue);
    else
        qbot_smtp_judge_refusal(dialogue, &outcome);
    curl_easy_setopt(curl, CURLOPT_VERBOSE, 0L);
    return outcome;
}

/* Where a relay offers only kinds of login that qbot lacks, libcurl gives up straight after the greeting. */
static gboolean
failed_to_log_in(const QbotSmtpDialogue *dialogue, const QbotOutcome *outcome)
{
    const QbotSmtpReply *replies = dialogue->replies;

    return replies[QBOT_SMTP_LOGIN].code >= 400 ||
           (outcome->result == QBOT_SEND_OPERATOR && replies[QBOT_SMTP_GREETING].code == 250 &&
            replies[QBOT_SMTP_SENDER].code == 0);
}

QbotOutcome
qbot_smtp_send(CURL *curl, const QbotSmtpJob *job, QbotSmtpDialogue *dialogue)
{
    QbotOutcome outcome = try_once(curl, job, dialogue);
    QbotSmtpJob without_login = *job;

    if (job->password == NULL || job->recipient == NULL || !failed_to_log_in(dialogue, &outcome))
        return outcome;
    /* Many relays also trust the host. If this one does not, the refused login is still what is reported. */
    qbot_outcome_clear(&outcome);
    without_login.password = NULL;
    dialogue->step = QBOT_SMTP_GREETING;
    return try_once(curl, &without_login, dialogue);
}
