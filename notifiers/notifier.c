#include "notifiers/common.h"

#include "bot/base/mail_address.h"
#include "bot/base/text.h"

#include <curl/curl.h>
#include <gmime/gmime.h>
#include <signal.h>

#define LONGEST_ANSWER 500

void
qbot_notifiers_init(void)
{
    /* libcurl's TLS library writes to sockets that the server may have closed. */
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    g_mime_init();
}

const QbotNotifier *
qbot_notifier_next(const QbotNotifier *previous)
{
    const QbotChannel *const *at = qbot_channels;

    while (previous != NULL && *at++ != &previous->channel)
        continue;
    /* A notifier starts with its channel, so the two have one address. */
    return (const QbotNotifier *)*at;
}

const QbotNotifier *
qbot_notifier_find(const char *name, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    QBOT_EACH_NOTIFIER (notifier) {
        if (g_str_equal(lower, notifier->channel.name) || g_strv_contains(notifier->other_names, lower))
            return notifier;
    }

    g_autofree char *shown = qbot_text_line(name, 20);
    g_autofree char *choices = qbot_notifiers_list("{name}");

    g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "\"%s\" is not a channel: choose %s", shown, choices);
    return NULL;
}

gboolean
qbot_notifier_is_enabled(const QbotNotifier *notifier, const QbotConfig *config)
{
    return qbot_config_channel(config, notifier->channel.name)->enabled;
}

char *
qbot_notifiers_list(const char *pattern)
{
    GString *list = g_string_new(NULL);

    QBOT_EACH_NOTIFIER (notifier) {
        if (list->len > 0)
            g_string_append(list, qbot_notifier_next(notifier) != NULL ? ", " : " or ");
        g_string_append(list, pattern);
        g_string_replace(list, "{name}", notifier->channel.name, 0);
        g_string_replace(list, "{title}", notifier->title, 0);
    }
    return g_string_free(list, FALSE);
}

gint64
qbot_notifier_address_gap_ms(const QbotNotifier *notifier, const QbotConfig *config, const char *user,
                             const char *address, char **rate_key)
{
    if (notifier->address_gap_ms == NULL)
        return 0;

    /* Looking the default address up may be slow. A made-up one that is this user's alone is limited alike.
     */
    g_autofree char *stand_in = *address == '\0' ? g_strconcat(user, "@site.invalid", NULL) : NULL;

    return notifier->address_gap_ms(config, stand_in != NULL ? stand_in : address, rate_key);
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

gboolean
qbot_outcome_is_final(const QbotOutcome *outcome)
{
    return outcome->result == QBOT_SEND_DELIVERED || outcome->result == QBOT_SEND_REFUSED ||
           outcome->result == QBOT_SEND_BAD_MESSAGE;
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

gboolean
qbot_channel_is_always_private(G_GNUC_UNUSED const QbotConfig *config, G_GNUC_UNUSED const char *address)
{
    return TRUE;
}

char *
qbot_channel_show_mail_address(const char *address)
{
    return qbot_text_line(address, LONGEST_ANSWER);
}

gint64
qbot_gap_ms(int per_minute)
{
    return (QBOT_MINUTE * 1000 + per_minute - 1) / per_minute;
}

GStrv
qbot_receipt_read(const char *receipt, guint words)
{
    g_auto(GStrv) found = g_strsplit(receipt != NULL ? receipt : "", " ", -1);

    return g_strv_length(found) == words ? g_steal_pointer(&found) : NULL;
}
