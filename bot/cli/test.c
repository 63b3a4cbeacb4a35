/* qbot test: sends a test message on each channel, and shows what each service answered. */
#include "bot/cli/account.h"

static void
print_result(const json_t *entry)
{
    static const struct {
        const char *result;
        QbotStyle style;
        const char *verdict, *advice;
    } results[] = {
        {"accepted", QBOT_STYLE_GREEN, "accepted", NULL},
        {"deferred", QBOT_STYLE_YELLOW, "not sent just now",
         "Try again later. A real message would be kept and sent again."},
        {"refused", QBOT_STYLE_RED, "refused",
         "Nothing goes there until a test passes, or you subscribe again."},
        {"needs-staff", QBOT_STYLE_RED, "not sent", "Only staff can mend this: please pass it on to them."},
        {"failed", QBOT_STYLE_RED, "not sent", NULL},
    };
    const char *address = qbot_json_text(entry, "address");
    gsize i = 0;

    while (i + 1 < G_N_ELEMENTS(results) &&
           g_strcmp0(results[i].result, qbot_json_text(entry, "result")) != 0)
        i++;
    qbot_terminal_say(results[i].style, 0, "%s%s%s: %s", qbot_json_text(entry, "channel"),
                      address != NULL ? ", to " : "", address != NULL ? address : "", results[i].verdict);
    qbot_terminal_say(QBOT_STYLE_PLAIN, 2, "%s", qbot_json_text(entry, "answer"));
    if (results[i].advice != NULL)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 2, "%s", results[i].advice);
}

gboolean
qbot_cli_test(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    gboolean as_json = FALSE;
    const GOptionEntry options[] = {QBOT_OPTION_JSON(&as_json), QBOT_OPTION_USER(&user), {0}};
    g_auto(GStrv) words = qbot_cli_parse(invocation, "[--json]", options, 0, 0, error);
    g_autoptr(json_t) answer =
        words != NULL ? qbot_account_call(invocation, "test", user, json_object(), error) : NULL;
    const json_t *channels = json_object_get(answer, "channels");
    gboolean all_accepted = TRUE;

    if (answer == NULL)
        return FALSE;
    for (gsize i = 0; i < json_array_size(channels); i++) {
        all_accepted &= g_strcmp0(qbot_json_text(json_array_get(channels, i), "result"), "accepted") == 0;
        if (!as_json)
            print_result(json_array_get(channels, i));
    }
    if (as_json)
        qbot_terminal_json(answer);
    else
        qbot_account_note_trial(answer);
    return all_accepted;
}
