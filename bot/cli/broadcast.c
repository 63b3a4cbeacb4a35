/* qbot broadcast: sends an announcement, or lists or cancels earlier ones. */
#include <errno.h>
#include <stdio.h>

#include "bot/base/schedule.h"
#include "bot/cli/broadcast_view.h"
#include "bot/cli/cli.h"
#include "bot/cli/terminal.h"
#include "bot/control/json_time.h"
#include "bot/control/protocol.h"

#define USAGE                                                                                                \
    "--subject S [--to AUDIENCE]... [--at TIME] [--dry-run] [--yes] TEXT|-\n  or:  qbot broadcast list "     \
    "[ID] | "                                                                                                \
    "cancel ID"

enum {
    MOST_BYTES = 30 * 1024,
    /* Even the slowest channel sends something in this time, unless it is failing. */
    STALLED_SECONDS = 15,
};

typedef struct {
    char *subject, *at;
    GStrv to;
    gboolean dry_run, yes, json;
} Options;

static void
options_clear(Options *options)
{
    g_free(options->subject);
    g_strfreev(options->to);
    g_free(options->at);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static char *
read_text(const char *word, GError **error)
{
    if (!g_str_equal(word, "-"))
        return g_strdup(word);

    g_autofree char *bytes = g_malloc(MOST_BYTES + 1);
    gsize length = fread(bytes, 1, MOST_BYTES + 1, stdin);

    if (ferror(stdin))
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_FAILED, "cannot read the text: %s", g_strerror(errno));
    else if (length > MOST_BYTES)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "the text is too long for a broadcast: over %d KiB",
                    MOST_BYTES / 1024);
    else if (!g_utf8_validate_len(bytes, length, NULL))
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                    "the text is not UTF-8: save it as UTF-8 and try again");
    else
        return g_strndup(bytes, length);
    return NULL;
}

static json_t *
make_request(const Options *options, const char *word, GError **error)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    gint64 at = 0;

    if (options->at != NULL && !qbot_time_parse(options->at, zone, now, &at, error))
        return NULL;

    g_autofree char *text = read_text(word, error);
    g_autofree char *to = options->to != NULL ? g_strjoinv(",", options->to) : NULL;

    if (text == NULL)
        return NULL;
    return json_pack("{ss ss ss? so? sb}", "subject", options->subject, "text", text, "to", to, "at",
                     options->at != NULL ? qbot_json_local_time(at) : NULL, "dry_run", TRUE);
}

static gboolean
confirm(gboolean text_came_from_input, GError **error)
{
    if (text_came_from_input && freopen("/dev/tty", "r", stdin) == NULL)
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "nothing was sent: there is no terminal to ask on, so add --yes");

    g_autofree char *answer = qbot_terminal_ask("Send it? [y/N] ");

    if (answer == NULL)
        return qbot_fail(error, QBOT_ERROR_FAILED, "nothing was sent: answer the question, or add --yes");
    return g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0 ||
           qbot_fail(error, QBOT_ERROR_FAILED, "nothing was sent");
}

static const json_t *
first_of(const json_t *answer)
{
    return json_array_get(json_object_get(answer, "broadcasts"), 0);
}

/* The daemon does the sending, so nothing that goes wrong here is a failure of the broadcast. */
static void
watch_progress(const QbotInvocation *invocation, json_int_t id)
{
    g_autoptr(json_t) request = json_pack("{sI}", "id", id);
    gint64 queued = -1;

    printf("Sending broadcast %lld. Ctrl-C stops watching, not sending.\n", id);
    for (int stalled = 0; queued != 0 && stalled < STALLED_SECONDS; stalled++) {
        g_usleep(queued < 0 ? G_USEC_PER_SEC / 4 : G_USEC_PER_SEC);

        g_autoptr(json_t) answer = qbot_cli_call(invocation, "broadcast-list", request, NULL);

        if (answer == NULL)
            continue;
        qbot_broadcast_show_progress(first_of(answer));
        if (qbot_broadcast_count(first_of(answer), "queued") != queued)
            stalled = 0;
        queued = qbot_broadcast_count(first_of(answer), "queued");
    }
    printf("\n");
    if (queued != 0)
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                          "The rest is held up, and qbot keeps trying. \"qbot outbox\" says why.");
}

static void
report_acceptance(const QbotInvocation *invocation, const json_t *answer)
{
    json_int_t id = qbot_json_number(answer, "id");

    if (!json_is_null(json_object_get(answer, "at")))
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                          "Broadcast %lld is scheduled. To call it off: qbot broadcast cancel %lld", id, id);
    else if (qbot_json_number(answer, "reached") == 0)
        printf("Broadcast %lld reached nobody.\n", id);
    else if (qbot_terminal_width() > 0)
        watch_progress(invocation, id);
    else
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                          "Broadcast %lld is on its way. To see how far it got: qbot broadcast list %lld", id,
                          id);
}

static gboolean
send_broadcast(const QbotInvocation *invocation, const Options *options, const char *word, GError **error)
{
    if (options->json && !options->yes && !options->dry_run)
        return qbot_fail(error, QBOT_ERROR_USAGE, "--json asks no question, so add --yes or --dry-run");

    g_autoptr(json_t) request = make_request(options, word, error);
    g_autoptr(json_t) plan = request != NULL ? qbot_cli_call(invocation, "broadcast", request, error) : NULL;

    if (plan == NULL)
        return FALSE;
    if (!options->json)
        qbot_broadcast_show_plan(plan);
    if (options->dry_run) {
        if (options->json)
            qbot_terminal_json(plan);
        else
            printf("Dry run: nothing was sent.\n");
        return TRUE;
    }
    if (!options->yes && !confirm(g_str_equal(word, "-"), error))
        return FALSE;
    json_object_del(request, "dry_run");

    g_autoptr(json_t) answer = qbot_cli_call(invocation, "broadcast", request, error);

    if (answer != NULL && options->json)
        qbot_terminal_json(answer);
    else if (answer != NULL)
        report_acceptance(invocation, answer);
    return answer != NULL;
}

static gboolean
list_or_cancel(const QbotInvocation *invocation, const Options *options, GStrv words, GError **error)
{
    gboolean cancel = g_ascii_strcasecmp(words[0], "cancel") == 0;
    gint64 id = 0;

    if (!cancel && g_ascii_strcasecmp(words[0], "list") != 0)
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "a broadcast needs --subject\nUsage: qbot broadcast " USAGE);
    if (options->dry_run || options->to != NULL || options->at != NULL)
        return qbot_fail(error, QBOT_ERROR_USAGE, "\"broadcast %s\" takes no --dry-run, --to or --at",
                         words[0]);
    if ((cancel && words[1] == NULL) ||
        (words[1] != NULL && !g_ascii_string_to_signed(words[1], 10, 1, G_MAXINT64, &id, NULL)))
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "name the broadcast by its number in \"qbot broadcast list\"");

    g_autoptr(json_t) request = json_pack("{sI}", "id", (json_int_t)id);
    g_autoptr(json_t) answer =
        qbot_cli_call(invocation, cancel ? "broadcast-cancel" : "broadcast-list", request, error);

    if (answer == NULL)
        return FALSE;
    if (options->json) {
        qbot_terminal_json(answer);
    } else if (cancel) {
        g_autofree char *progress = qbot_broadcast_describe_progress(first_of(answer));

        printf("Broadcast %" G_GINT64_FORMAT " is called off: %s.\n", id, progress);
    } else if (id != 0) {
        qbot_broadcast_show_one(first_of(answer));
    } else {
        qbot_broadcast_show_table(json_object_get(answer, "broadcasts"));
    }
    return TRUE;
}

gboolean
qbot_cli_broadcast(const QbotInvocation *invocation, GError **error)
{
    g_auto(Options) options = {0};
    const GOptionEntry entries[] = {
        {"subject", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options.subject, "The subject line", "S"},
        {"to", 0, 0, G_OPTION_ARG_STRING_ARRAY, (gpointer)&options.to,
         "subscribers (default), all, active, partition:P, account:A, user:NAME or node:LIST; one or more",
         "AUDIENCE"},
        {"at", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options.at,
         "Send later: 14:00, \"2027-01-05 14:00\" or now+2h", "TIME"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &options.dry_run,
         "Show the text and the counts, and send nothing", NULL},
        {"yes", 'y', 0, G_OPTION_ARG_NONE, &options.yes, "Do not ask", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print JSON", NULL},
        {0},
    };
    g_auto(GStrv) words = qbot_cli_parse(invocation, USAGE, entries, 1, 2, error);

    if (words == NULL)
        return FALSE;
    if (options.subject == NULL)
        return list_or_cancel(invocation, &options, words, error);
    if (words[1] != NULL)
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "put the text in quotes, or give - to read it from standard input");
    return send_broadcast(invocation, &options, words[0], error);
}
