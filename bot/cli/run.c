#include <stdio.h>

#include "bot/base/log.h"
#include "bot/cli/cli.h"
#include "bot/cli/terminal.h"
#include "bot/daemon/allocator.h"
#include "bot/daemon/daemon.h"

typedef struct {
    int width;
    guint letters;
} Display;

static void
show_letter(const QbotLetter *letter, gpointer data)
{
    Display *display = data;
    g_autofree char *body = qbot_message_to_text(letter->message, display->width);
    g_autoptr(GString) channels = g_string_new(NULL);

    for (const QbotDestination *to = letter->to; to->channel != NULL; to++)
        g_string_append_printf(channels, "%s%s", channels->len > 0 ? ", " : "", to->channel);
    qbot_terminal_say(QBOT_STYLE_CYAN, 0, "To %s (%s, by %s)",
                      letter->user != NULL && *letter->user != '\0' ? letter->user : "staff",
                      qbot_letter_kind_name(letter->kind), channels->str);
    qbot_terminal_say(QBOT_STYLE_BOLD, 0, "%s", letter->message->subject);
    printf("\n%s\n", body);
    display->letters++;
}

static gboolean
dry_run(const char *config_path, GError **error)
{
    static char buffer[1 << 16];
    Display display = {.width = qbot_terminal_width()};

    /* A large queue comes to megabytes. */
    if (display.width == 0)
        (void)setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    if (!qbot_daemon_dry_run(config_path, show_letter, &display, error))
        return FALSE;
    if (display.letters == 0)
        printf("Nobody would be told anything now.\n");
    else
        printf("Dry run: %u %s would be sent.\n", display.letters,
               display.letters == 1 ? "message" : "messages");
    return TRUE;
}

gboolean
qbot_cli_run(const QbotInvocation *invocation, GError **error)
{
    gboolean once = FALSE;
    gboolean dry = FALSE;
    const GOptionEntry options[] = {
        {"once", 0, 0, G_OPTION_ARG_NONE, &once, "Poll once, send what is due, and end", NULL},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry, "Poll once and print who would be told what", NULL},
        {0},
    };
    g_auto(GStrv) words = qbot_cli_parse(invocation, "[--once] [--dry-run]", options, 0, 0, error);

    if (words == NULL)
        return FALSE;
    if (!once && !dry)
        qbot_allocator_tune();
    qbot_log_start();
    if (dry)
        return dry_run(invocation->config_path, error);
    return once ? qbot_daemon_run_once(invocation->config_path, error)
                : qbot_daemon_run(invocation->config_path, error);
}
