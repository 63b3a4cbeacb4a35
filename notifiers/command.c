/* Hands each message to a program of the site's, as one line of JSON. The address is the user's name, and it
 * is the program that knows where they are reached. */
#include "bot/base/command.h"
#include "bot/base/text.h"
#include "notifiers/common.h"

#include <string.h>
#include <sys/wait.h>
#include <sysexits.h>

#define LONGEST_REASON 200
#define MOST_OUTPUT ((gsize)1024 * 1024)

typedef struct {
    char *run;
    gboolean private;
    int per_minute;
    gint64 timeout;
} Options;

struct QbotSender {
    const Options *options;
};

static const Options *
options_of(const QbotConfig *config)
{
    return qbot_config_channel(config, "command")->options;
}

static char *
command_lay_out(G_GNUC_UNUSED QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    g_autofree char *text = qbot_message_to_text(message, 0);
    g_autofree char *stored = qbot_message_serialize(message);
    g_autoptr(json_t) structure = json_loads(stored, 0, NULL);
    g_autoptr(json_t) input = json_pack(
        "{si ss ss ss ss ss ss sO ss? ss?}", "version", 1, "id", envelope->id, "kind", envelope->kind, "user",
        envelope->user, "tone", qbot_tone_name(qbot_message_subject_tone(message)), "subject",
        message->subject, "text", text, "sections", json_object_get(structure, "sections"), "footer",
        message->footer, "link", message->link);
    g_autofree char *line = json_dumps(input, JSON_COMPACT);

    return g_strconcat(line, "\n", NULL);
}

/* Standard error may quote a token, so only the first line of standard output is repeated. */
static QbotOutcome
judge(const char *program, const QbotCommandResult *result)
{
    g_autoptr(GError) error = NULL;

    if (qbot_command_check_status(program, result->wait_status, &error))
        return qbot_outcome(QBOT_SEND_DELIVERED, "%s took the message", program);

    /* A signal is no answer: systemd sends one to every process of the service when qbot stops. */
    gboolean later = WIFSIGNALED(result->wait_status) || WEXITSTATUS(result->wait_status) == EX_TEMPFAIL;
    g_autofree char *first = g_strndup(result->output->str, strcspn(result->output->str, "\r\n"));
    g_autofree char *reason = qbot_text_line(first, LONGEST_REASON);

    return qbot_outcome(later ? QBOT_SEND_RETRY_ONE : QBOT_SEND_REFUSED, "%s%s%s", error->message,
                        *reason != '\0' ? ": " : "", reason);
}

static QbotOutcome
command_send(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) argv = qbot_command_split(sender->options->run, NULL, &error);
    g_autofree char *input = command_lay_out(sender, envelope, message);
    g_auto(QbotCommandResult) result = {0};
    const QbotCommandLine command = {.argv = argv,
                                     .input = input,
                                     .input_length = strlen(input),
                                     .seconds = sender->options->timeout,
                                     .most_bytes = MOST_OUTPUT};

    if (argv != NULL && qbot_command_run(&command, &result, &error))
        return judge(argv[0], &result);

    /* A program that hangs or prints without end may do so for this one reader. */
    gboolean ran = g_error_matches(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE) ||
                   (result.output != NULL && result.output->len + result.errors->len > 0);

    return qbot_outcome(ran ? QBOT_SEND_RETRY_ONE : QBOT_SEND_OPERATOR, "[command] run: %s", error->message);
}

/* Running the program would send something, so this only looks for it. */
static QbotOutcome
command_check(QbotSender *sender)
{
    g_auto(GStrv) argv = qbot_command_split(sender->options->run, NULL, NULL);
    g_autofree char *path = argv != NULL ? g_find_program_in_path(argv[0]) : NULL;

    if (path == NULL)
        return qbot_outcome(QBOT_SEND_OPERATOR,
                            "[command] run: %s is not a program that the daemon's user can run",
                            argv != NULL ? argv[0] : "that");
    return qbot_outcome(QBOT_SEND_DELIVERED, "%s can be run; `qbot test` tries it", path);
}

static char *
command_default_address(G_GNUC_UNUSED const QbotConfig *config, const char *user,
                        G_GNUC_UNUSED gint64 seconds, G_GNUC_UNUSED GError **error)
{
    return g_strdup(user);
}

static gboolean
command_check_address(G_GNUC_UNUSED const QbotConfig *config, G_GNUC_UNUSED const char *address,
                      GError **error)
{
    return qbot_fail(error, QBOT_ERROR_USAGE,
                     "this channel takes no address: the site's program finds you by your user name. Run: "
                     "qbot subscribe command");
}

/* Only the site knows whether its program writes to one person or to a room. */
static gboolean
command_is_private(const QbotConfig *config, G_GNUC_UNUSED const char *address)
{
    return options_of(config)->private;
}

static QbotSender *
command_open(const QbotConfig *config, G_GNUC_UNUSED const QbotTemplates *templates)
{
    return g_memdup2(&(QbotSender){options_of(config)}, sizeof(QbotSender));
}

static void
command_close(QbotSender *sender)
{
    g_free(sender);
}

static gint64
command_channel_gap_ms(const QbotConfig *config)
{
    return qbot_gap_ms(options_of(config)->per_minute);
}

static const QbotKey keys[] = {
    {QBOT_KEY(Options, run, command)},
    {QBOT_KEY(Options, private, choice), .fallback = "no", .words = {"no", "yes"}},
    {QBOT_RATE_KEY(Options, "600")},
    {QBOT_TIMEOUT_KEY(Options)},
    {0},
};

static gboolean
command_check_options(const QbotLoader *loader, gpointer data, GError **error)
{
    const Options *options = data;
    const QbotConfigRule rule = {
        qbot_config_channel(loader->config, "command")->enabled && options->run == NULL, "command", "run",
        "is missing; name the program that sends a message, or remove the section"};

    return qbot_loader_enforce(loader, &rule, 1, error);
}

const QbotNotifier qbot_command_notifier = {
    .channel = {.name = "command",
                .keys = keys,
                .options_size = sizeof(Options),
                .check_options = command_check_options},
    .title = "the site's own service",
    .examples = "  qbot subscribe command                 through the site's own service\n",
    .default_address = command_default_address,
    .check_address = command_check_address,
    .is_private = command_is_private,
    .show_address = qbot_channel_show_mail_address,
    .channel_gap_ms = command_channel_gap_ms,
    .sends_at_once = 16,
    .open = command_open,
    .close = command_close,
    .send = command_send,
    .check = command_check,
    .lay_out = command_lay_out,
};
