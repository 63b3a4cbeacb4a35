/* subscribe, confirm and unsubscribe. */
#include "bot/base/text.h"
#include "bot/cli/account.h"
#include "notifiers/notifier.h"

#include <string.h>

static void
print_subscription(const json_t *answer, const char *user)
{
    const char *channel = qbot_json_text(answer, "channel");
    const char *address = qbot_json_text(answer, "address");
    g_autofree char *for_user = user != NULL ? g_strconcat(" --user ", user, NULL) : g_strdup("");

    if (address == NULL)
        address = "the site's address";
    if (g_strcmp0(qbot_json_text(answer, "state"), "unconfirmed") == 0) {
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                          "A code is on its way to %s. Nothing else goes there until you run:", address);
        qbot_terminal_say(QBOT_STYLE_CYAN, 4, "qbot confirm CODE%s", for_user);
    } else {
        qbot_terminal_say(QBOT_STYLE_GREEN, 0, "Subscribed %s to %s, at %s.", qbot_json_text(answer, "user"),
                          channel, address);
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                          "Try it with \"qbot test%s\"; see the settings with \"qbot status%s\".", for_user,
                          for_user);
    }
    qbot_account_note_trial(answer);
}

/* Other users can read a command's arguments, and a flow's URL is a secret. */
static char *
read_address(GError **error)
{
    g_autofree char *line = qbot_terminal_ask("Paste the address or URL:");

    if (line != NULL && *line != '\0')
        return g_utf8_make_valid(qbot_text_skip_bom(line), -1);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                "\"-\" reads the address from standard input, and none came");
    return NULL;
}

/* The channels' names for a usage line, each with what may follow it if with_address is set. */
static char *
list_channels(const char *separator, gboolean with_address)
{
    GString *list = g_string_new(NULL);

    QBOT_EACH_NOTIFIER (notifier) {
        g_string_append_printf(list, "%s%s", list->len > 0 ? separator : "", notifier->channel.name);
        if (with_address && notifier->address_usage != NULL)
            g_string_append_printf(list, " %s", notifier->address_usage);
    }
    return g_string_free(list, FALSE);
}

gboolean
qbot_cli_subscribe(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    const GOptionEntry options[] = {QBOT_OPTION_USER(&user), {0}};
    g_autofree char *usage = list_channels(" | ", TRUE);
    g_auto(GStrv) words = qbot_cli_parse(invocation, usage, options, 1, 2, error);

    if (words == NULL)
        return FALSE;
    if (strchr(words[0], '@') != NULL)
        return qbot_fail(error, QBOT_ERROR_USAGE, "the channel comes first: qbot subscribe email %.254s",
                         words[0]);

    gboolean from_input = g_strcmp0(words[1], "-") == 0;
    g_autofree char *address = from_input ? read_address(error) : g_strdup(words[1]);

    if (from_input && address == NULL)
        return FALSE;

    g_autoptr(json_t) answer = qbot_account_call(
        invocation, "subscribe", user, json_pack("{ss ss*}", "channel", words[0], "address", address), error);

    if (answer != NULL)
        print_subscription(answer, user);
    return answer != NULL;
}

gboolean
qbot_cli_confirm(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    const GOptionEntry options[] = {QBOT_OPTION_USER(&user), {0}};
    g_auto(GStrv) words = qbot_cli_parse(invocation, "CODE", options, 1, 2, error);

    if (words == NULL)
        return FALSE;

    g_autofree char *code = g_strjoinv("", words);
    g_autoptr(json_t) answer =
        qbot_account_call(invocation, "confirm", user, json_pack("{ss}", "code", code), error);

    if (answer != NULL)
        print_subscription(answer, user);
    return answer != NULL;
}

gboolean
qbot_cli_unsubscribe(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    const GOptionEntry options[] = {QBOT_OPTION_USER(&user), {0}};
    g_autofree char *channels = list_channels("|", FALSE);
    g_autofree char *usage = g_strdup_printf("[%s]", channels);
    g_auto(GStrv) words = qbot_cli_parse(invocation, usage, options, 0, 1, error);
    g_autoptr(json_t) answer = words != NULL
                                   ? qbot_account_call(invocation, "unsubscribe", user,
                                                       json_pack("{ss*}", "channel", words[0]), error)
                                   : NULL;

    if (answer == NULL)
        return FALSE;

    const char *channel = qbot_json_text(answer, "channel");
    const json_t *remaining = json_object_get(answer, "remaining");

    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Unsubscribed %s from %s.", qbot_json_text(answer, "user"),
                      g_strcmp0(channel, "all") == 0 ? "every channel" : channel);
    for (gsize i = 0; i < json_array_size(remaining); i++)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Messages still come by %s.",
                          json_string_value(json_array_get(remaining, i)));
    if (json_array_size(remaining) == 0)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                          "No more messages will come. \"qbot why\" still explains any job.");
    return TRUE;
}
