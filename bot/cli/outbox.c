/* qbot outbox: lists, retries or drops messages that are waiting or have failed. */
#include <stdio.h>

#include "bot/cli/cli.h"
#include "bot/cli/terminal.h"
#include "bot/control/json_time.h"
#include "bot/control/protocol.h"
#include "bot/message/quantity.h"

#define USAGE "[--limit N] [--json] | retry ID|all | drop ID|all"

/* ", next try in 5 minutes", or "". */
static char *
say_next_try(const json_t *object)
{
    gint64 wait = qbot_json_read_time(object, "next_try") - g_get_real_time() / G_USEC_PER_SEC;
    g_autofree char *duration = wait > 0 ? qbot_say_duration(wait) : NULL;

    return duration != NULL ? g_strconcat(", next try in ", duration, NULL) : g_strdup("");
}

/* Returns how many messages it holds. */
static gint64
show_channel(const json_t *channel)
{
    gint64 held = qbot_json_number(channel, "queued") + qbot_json_number(channel, "failed");
    const char *trouble = qbot_json_text(channel, "trouble");
    gboolean off = g_strcmp0(qbot_json_text(channel, "state"), "off") == 0;
    g_autofree char *queued = qbot_say_count(qbot_json_number(channel, "queued"));
    g_autofree char *failed = qbot_say_count(qbot_json_number(channel, "failed"));
    g_autofree char *next_try = say_next_try(channel);

    if (held == 0 && trouble == NULL)
        return 0;
    qbot_terminal_say(trouble != NULL || off ? QBOT_STYLE_RED : QBOT_STYLE_BOLD, 0,
                      "%s: %s queued, %s failed; %s%s", qbot_json_text(channel, "channel"), queued, failed,
                      qbot_json_text(channel, "state"), next_try);
    if (trouble != NULL)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 4, "%s", trouble);
    return held;
}

static void
show_message(const json_t *message)
{
    const char *user = qbot_json_text(message, "user");
    const char *state = qbot_json_text(message, "state");
    g_autofree char *age = qbot_say_duration(
        MAX(g_get_real_time() / G_USEC_PER_SEC - qbot_json_read_time(message, "created"), 0));
    g_autofree char *next_try = say_next_try(message);
    gint64 tries = qbot_json_number(message, "tries");

    qbot_terminal_say(g_strcmp0(state, "failed") == 0 ? QBOT_STYLE_RED : QBOT_STYLE_PLAIN, 0,
                      "%" G_GINT64_FORMAT " %s: %s for %s by %s, %s old, %" G_GINT64_FORMAT " %s%s",
                      qbot_json_number(message, "id"), state, qbot_json_text(message, "kind"),
                      g_strcmp0(user, "") != 0 ? user : "staff", qbot_json_text(message, "channel"), age,
                      tries, tries == 1 ? "try" : "tries", next_try);
    qbot_terminal_say(QBOT_STYLE_DIM, 4, "%s", qbot_json_text(message, "subject"));
    if (qbot_json_text(message, "answer") != NULL)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 4, "%s", qbot_json_text(message, "answer"));
}

static void
show_outbox(const json_t *answer)
{
    const json_t *channels = json_object_get(answer, "channels");
    const json_t *messages = json_object_get(answer, "messages");
    gint64 held = 0;

    for (gsize i = 0; i < json_array_size(channels); i++)
        held += show_channel(json_array_get(channels, i));
    if (held == 0) {
        printf("Nothing waits, and nothing has failed.\n");
        return;
    }
    if (!json_is_true(json_object_get(answer, "slurm_answers")))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                          "Alerts, digests and notices wait until a poll of Slurm succeeds.");
    printf("\n");
    for (gsize i = 0; i < json_array_size(messages); i++)
        show_message(json_array_get(messages, i));
    if (held > (gint64)json_array_size(messages)) {
        g_autofree char *more = qbot_say_count(held - (gint64)json_array_size(messages));

        printf("\nAnd %s more; --limit shows them.\n", more);
    }
}

static json_t *
change(const QbotInvocation *invocation, GStrv words, gboolean quiet, GError **error)
{
    gboolean retry = g_ascii_strcasecmp(words[0], "retry") == 0;
    gboolean all = words[1] != NULL && g_ascii_strcasecmp(words[1], "all") == 0;
    gint64 id = 0;

    if ((!retry && g_ascii_strcasecmp(words[0], "drop") != 0) || words[1] == NULL ||
        (!all && !g_ascii_string_to_signed(words[1], 10, 1, G_MAXINT64, &id, NULL))) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                    "give retry or drop, and then a message's number or all\nUsage: qbot outbox " USAGE);
        return NULL;
    }

    g_autoptr(json_t) request = json_pack("{so}", "id", all ? json_string("all") : json_integer(id));
    json_t *answer = qbot_cli_call(invocation, retry ? "outbox-retry" : "outbox-drop", request, error);

    if (answer != NULL && !quiet) {
        g_autofree char *count = qbot_say_count(qbot_json_number(answer, "count"));

        printf("%s %s %s.\n", retry ? "Trying again:" : "Dropped", count,
               qbot_json_number(answer, "count") == 1 ? "message" : "messages");
    }
    return answer;
}

gboolean
qbot_cli_outbox(const QbotInvocation *invocation, GError **error)
{
    gboolean json = FALSE;
    int limit = 0;
    const GOptionEntry options[] = {
        {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "List up to N messages (default 50; with --json, 20,000)",
         "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL},
        {0},
    };
    g_auto(GStrv) words = qbot_cli_parse(invocation, USAGE, options, 0, 2, error);

    if (words == NULL)
        return FALSE;

    g_autoptr(json_t) request = json_pack("{si}", "limit", json && limit <= 0 ? G_MAXINT : limit);
    g_autoptr(json_t) answer = words[0] != NULL ? change(invocation, words, json, error)
                                                : qbot_cli_call(invocation, "outbox", request, error);

    if (answer != NULL && json)
        qbot_terminal_json(answer);
    else if (answer != NULL && words[0] == NULL)
        show_outbox(answer);
    return answer != NULL;
}
