/* qbot pause and qbot resume. */
#include "bot/cli/pause.h"

#include "bot/cli/account.h"
#include "bot/cli/cli.h"
#include "bot/cli/terminal.h"
#include "bot/control/protocol.h"

void
qbot_cli_print_pauses(const json_t *answer)
{
    json_t *pause = NULL;
    size_t i = 0;

    json_array_foreach (json_object_get(answer, "pauses"), i, pause) {
        const char *partition = qbot_json_text(pause, "partition");
        g_autofree char *until = qbot_account_time(pause, "until", NULL);

        qbot_terminal_say(QBOT_STYLE_YELLOW, 0, "Alerts for %s%s are paused until %s, by %s.",
                          partition != NULL ? "partition " : "the whole cluster",
                          partition != NULL ? partition : "", until, qbot_json_text(pause, "by"));
    }
}

gboolean
qbot_cli_pause(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *partition = NULL;
    g_autofree char *length = NULL;
    const GOptionEntry options[] = {
        {"partition", 'p', 0, G_OPTION_ARG_STRING, &partition, "Only for jobs that wait in this partition",
         "P"},
        {"for", 0, 0, G_OPTION_ARG_STRING, &length, "For this long, up to 30d", "DURATION"},
        {0},
    };
    g_auto(GStrv) words = qbot_cli_parse(invocation, "[--partition P] --for DURATION", options, 0, 0, error);

    if (words == NULL)
        return FALSE;
    if (length == NULL)
        return qbot_fail(error, QBOT_ERROR_USAGE, "say for how long, as in: qbot pause --for 4h");

    g_autoptr(json_t) body = json_pack("{s:s*, s:s}", "partition", partition, "for", length);
    g_autoptr(json_t) answer = qbot_cli_call(invocation, "pause", body, error);

    if (answer == NULL)
        return FALSE;
    qbot_cli_print_pauses(answer);
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Broadcasts still go. To end it sooner, run: qbot resume");
    return TRUE;
}

gboolean
qbot_cli_resume(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *partition = NULL;
    const GOptionEntry options[] = {
        {"partition", 'p', 0, G_OPTION_ARG_STRING, &partition, "End only this partition's pause", "P"},
        {0},
    };
    g_auto(GStrv) words = qbot_cli_parse(invocation, "[--partition P]", options, 0, 0, error);

    if (words == NULL)
        return FALSE;

    g_autoptr(json_t) body = json_pack("{s:s*}", "partition", partition);
    g_autoptr(json_t) answer = qbot_cli_call(invocation, "resume", body, error);

    if (answer == NULL)
        return FALSE;
    if (json_integer_value(json_object_get(answer, "ended")) > 0)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                          "The pause is over. People will be told of what is still stuck.");
    else if (partition != NULL)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Partition %s has no pause of its own.", partition);
    else
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Alerts were not paused.");
    qbot_cli_print_pauses(answer);
    return TRUE;
}
