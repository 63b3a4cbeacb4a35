/* `qbot revoke` ends the links to a person's web page. */
#include "bot/cli/account.h"

gboolean
qbot_cli_revoke(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    gboolean everyone = FALSE;
    const GOptionEntry options[] = {
        {"everyone", 0, 0, G_OPTION_ARG_NONE, &everyone, "For staff: revoke the links of all users", NULL},
        QBOT_OPTION_USER(&user),
        {0},
    };
    g_auto(GStrv) words = qbot_cli_parse(invocation, "[--everyone]", options, 0, 0, error);

    if (words == NULL)
        return FALSE;
    if (everyone && user != NULL)
        return qbot_fail(error, QBOT_ERROR_USAGE, "give --user or --everyone, but not both");

    g_autoptr(json_t) answer =
        qbot_account_call(invocation, "revoke", user, json_pack("{sb}", "everyone", everyone), error);

    if (answer == NULL)
        return FALSE;
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                      "No link that %s has been given so far works any longer. Later messages, and \"qbot "
                      "status\", have a new one.",
                      everyone ? "anyone" : qbot_json_text(answer, "user"));
    return TRUE;
}
