/* qbot set: changes one of a person's settings. */
#include "bot/cli/account.h"

#include <string.h>

static void
print_setting(const json_t *answer)
{
    const char *key = qbot_json_text(answer, "key");
    g_autofree char *meaning = qbot_account_explain_setting(answer, key);
    gboolean has_digest = !g_str_equal(qbot_account_setting(answer, "digest"), "off");

    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "%s is now %s: %s.", key, qbot_account_setting(answer, key),
                      meaning);
    if (g_str_equal(key, "quiet_hours") && !g_str_equal(qbot_account_setting(answer, key), "off"))
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "The time zone is %s; \"qbot set timezone\" changes it.",
                          qbot_account_setting(answer, "timezone"));
    if (!qbot_json_flag(answer, "reachable"))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0, "Nothing is sent until you subscribe: qbot subscribe email");
    else if (has_digest && !qbot_json_flag(answer, "by_email"))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0, "A digest comes only by email: qbot subscribe email");
    else if (!has_digest && g_str_equal(qbot_account_setting(answer, "alerts"), "off"))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                          "With no alerts and no digest, you will not hear of stuck jobs. For a summary: "
                          "qbot set digest daily 08:00");
}

gboolean
qbot_cli_set(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    const GOptionEntry options[] = {QBOT_OPTION_USER(&user), {0}};
    g_auto(GStrv) words = qbot_cli_parse(invocation, "KEY VALUE", options, 1, G_MAXUINT, error);

    if (words == NULL)
        return FALSE;

    /* People also type "key=value" and "key = value". */
    g_autofree char *line = g_strjoinv(" ", words);
    gsize key_length = strcspn(line, " =");
    g_autofree char *key = g_strndup(line, key_length);
    const char *value = line + key_length + strspn(line + key_length, " =");

    if (*value == '\0')
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "give a setting and its value. For example: qbot set pending_after 2h\n"
                         "\"qbot help set\" lists the settings, and \"qbot status\" shows yours.");

    g_autoptr(json_t) answer =
        qbot_account_call(invocation, "set", user, json_pack("{ss ss}", "key", key, "value", value), error);

    if (answer != NULL)
        print_setting(answer);
    return answer != NULL;
}
