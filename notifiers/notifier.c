#include "notifiers/channel.h"

#include "bot/base/text.h"
#include "notifiers/mail_address.h"
#include "notifiers/smtp.h"

#include <curl/curl.h>
#include <gmime/gmime.h>
#include <signal.h>

#define LONGEST_ANSWER 500

static const QbotNotifier *const notifiers[QBOT_CHANNEL_COUNT] = {
    [QBOT_CHANNEL_EMAIL] = &qbot_email_notifier,
    [QBOT_CHANNEL_SLACK] = &qbot_slack_notifier,
    [QBOT_CHANNEL_TEAMS] = &qbot_teams_notifier,
};

void
qbot_notifiers_init(void)
{
    /* libesmtp and OpenSSL write to sockets that the server may have closed. */
    signal(SIGPIPE, SIG_IGN);
    qbot_smtp_libesmtp_init();
    curl_global_init(CURL_GLOBAL_DEFAULT);
    g_mime_init();
}

const QbotNotifier *
qbot_notifier_get(QbotChannel channel)
{
    return notifiers[channel];
}

gboolean
qbot_channel_parse(const char *name, QbotChannel *channel, GError **error)
{
    for (QbotChannel each = 0; each < QBOT_CHANNEL_COUNT; each++) {
        if (g_ascii_strcasecmp(name, notifiers[each]->name) == 0) {
            *channel = each;
            return TRUE;
        }
    }

    g_autofree char *shown = qbot_text_line(name, 20);

    return qbot_fail(error, QBOT_ERROR_USAGE, "\"%s\" is not a channel: choose email, slack or teams", shown);
}

QbotOutcome
qbot_outcome(QbotSendResult result, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *answer = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return (QbotOutcome){.result = result, .answer = qbot_text_line(answer, LONGEST_ANSWER)};
}

void
qbot_outcome_clear(QbotOutcome *outcome)
{
    g_clear_pointer(&outcome->answer, g_free);
    g_clear_pointer(&outcome->receipt, g_free);
}

gboolean
qbot_channel_check_mail_address(G_GNUC_UNUSED const QbotConfig *config, const char *address, GError **error)
{
    return qbot_mail_address_check(address, error);
}

char *
qbot_channel_show_mail_address(const char *address)
{
    return qbot_text_line(address, LONGEST_ANSWER);
}
