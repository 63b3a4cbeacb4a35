/* qbot history: the jobs behind the forecasts. */
#include "bot/cli/history.h"

#include "bot/base/duration.h"

#define USAGE "import [FILE] | score | replay [--after DURATION] FILE"

static gboolean
is_action(GStrv words, const char *action)
{
    return g_ascii_strcasecmp(words[0], action) == 0;
}

gboolean
qbot_cli_history(const QbotInvocation *invocation, GError **error)
{
    gboolean as_json = FALSE;
    g_autofree char *after_text = NULL, *since_text = NULL;
    const GOptionEntry options[] = {
        {"since", 0, 0, G_OPTION_ARG_STRING, &since_text, "import, score: only the jobs of this last period",
         "DURATION"},
        {"after", 0, 0, G_OPTION_ARG_STRING, &after_text, "replay: forecast once a job has waited this long",
         "DURATION"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    g_auto(GStrv) words = qbot_cli_parse(invocation, USAGE, options, 1, 2, error);
    gint64 after = 0, period = 0;

    if (words == NULL || (after_text != NULL && !qbot_duration_parse(after_text, &after, error)) ||
        (since_text != NULL && !qbot_duration_parse(since_text, &period, error)))
        return FALSE;
    if (is_action(words, "replay") ? since_text != NULL : after_text != NULL)
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "--after goes with replay, and --since with import or score");
    if (is_action(words, "import"))
        return qbot_history_import(invocation, words[1], period, as_json, error);
    if (is_action(words, "score") && words[1] == NULL)
        return qbot_history_score(invocation, period, as_json, error);
    if (is_action(words, "replay") && words[1] != NULL)
        return qbot_history_replay(words[1], after, as_json, error);
    return qbot_fail(error, QBOT_ERROR_USAGE,
                     "give import, score, or replay and a file\nUsage: qbot history " USAGE);
}
