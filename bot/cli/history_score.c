/* qbot history score, which says in words how forecasts have fared. */
#include "bot/cli/account.h"
#include "bot/cli/history.h"
#include "bot/cli/terminal.h"
#include "bot/control/protocol.h"
#include "bot/message/quantity.h"

#include <stdio.h>

static void
show_share(const json_t *score, const char *key, const char *text)
{
    qbot_terminal_say(QBOT_STYLE_PLAIN, 2, "%3.0f%% %s",
                      100 * (double)qbot_json_number(score, key) / (double)qbot_json_number(score, "judged"),
                      text);
}

static void
show_left_out(const json_t *score, const char *key, const char *text)
{
    g_autofree char *count = qbot_say_count(qbot_json_number(score, key));

    if (qbot_json_number(score, key) > 0)
        qbot_terminal_say(QBOT_STYLE_DIM, 2, "Not counted: %s that %s.", count, text);
}

void
qbot_history_show_score(const json_t *score)
{
    gint64 after = qbot_json_number(score, "after_seconds"), judged = qbot_json_number(score, "judged");
    g_autofree char *wait = qbot_say_duration(after);
    g_autofree char *count = qbot_say_count(judged);

    qbot_terminal_say(QBOT_STYLE_BOLD, 0, "Forecasts made %s%s: %s job%s to judge by",
                      after > 0 ? "after a wait of " : "when the job joined the queue", after > 0 ? wait : "",
                      count, judged == 1 ? "" : "s");
    if (judged > 0) {
        show_share(score, "inside", "started inside the interval, which aims at 80%");
        show_share(score, "earlier", "started before it");
        show_share(score, "later", "started after it");
        show_share(score, "within_factor_two", "waited between half and twice the likely time");
    }
    show_left_out(score, "at_once", "started within five minutes, as forecast");
    show_left_out(score, "not_started", "had not started, or never did");
    show_left_out(score, "no_forecast", "got no forecast, for want of history");
}

static void
show_scores(const json_t *answer)
{
    g_autofree char *count = qbot_say_count(qbot_json_number(answer, "jobs"));
    g_autofree char *oldest = qbot_account_time(answer, "oldest", NULL);
    const json_t *score = NULL;
    gsize i = 0;

    if (oldest == NULL) {
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                          "The history is empty. \"qbot history import\" fills it from slurmdbd.");
        return;
    }
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Jobs in the history: %s, from %s on.", count, oldest);
    json_array_foreach (json_object_get(answer, "scores"), i, score) {
        putchar('\n');
        qbot_history_show_score(score);
    }
}

gboolean
qbot_history_score(const QbotInvocation *invocation, gint64 period, gboolean as_json, GError **error)
{
    g_autoptr(json_t) body = json_pack("{s:I}", "since_seconds", (json_int_t)period);
    g_autoptr(json_t) answer = qbot_cli_call(invocation, "history-score", body, error);

    if (answer != NULL)
        (as_json ? qbot_terminal_json : show_scores)(answer);
    return answer != NULL;
}
