/* Prints an entry of `why --json` in the terminal. */
#include "bot/base/text.h"
#include "bot/cli/job_query.h"
#include "bot/cli/terminal.h"
#include "bot/control/protocol.h"

#include <stdio.h>
#include <string.h>

enum {
    INDENT = 2,
    FIX_INDENT = 5,
    COMMAND_INDENT = 7
};

static const char *
text_of(const json_t *object, const char *key)
{
    const char *text = qbot_json_text(object, key);

    return text != NULL ? text : "";
}

void
qbot_show_headline(const json_t *entry)
{
    const char *verdict = text_of(entry, "verdict");
    QbotStyle style = strcmp(verdict, "never") == 0     ? QBOT_STYLE_RED
                      : strcmp(verdict, "blocked") == 0 ? QBOT_STYLE_YELLOW
                                                        : QBOT_STYLE_BOLD;

    qbot_terminal_say(style, 0, "%s", text_of(entry, "headline"));
}

/* A command is never wrapped, so that it can be pasted. */
static void
show_command(const char *command)
{
    g_autofree char *safe = qbot_text_line(command, G_MAXINT);

    printf("%*s%s%s%s\n", COMMAND_INDENT, "", qbot_terminal_style(QBOT_STYLE_CYAN), safe,
           qbot_terminal_style(QBOT_STYLE_PLAIN));
}

static void
show_fix(const json_t *fix, guint number)
{
    g_autofree char *safe = qbot_text_paragraphs(text_of(fix, "text"), G_MAXINT);
    g_auto(GStrv) lines = g_strsplit(safe, "\n", -1);
    g_autofree char *wrapped =
        qbot_text_wrap(lines[0] != NULL ? lines[0] : "", FIX_INDENT, qbot_terminal_width());
    const json_t *command = NULL;
    gsize i = 0;

    if (number > 0)
        printf("%*u. %s\n", FIX_INDENT - 2, number, g_strchug(wrapped));
    else
        printf("%*s  %s\n", FIX_INDENT - 2, "-", g_strchug(wrapped));
    /* Advice may end in lines to paste. */
    for (guint line = 1; line < g_strv_length(lines); line++)
        show_command(g_strchug(lines[line]));
    json_array_foreach (json_object_get(fix, "commands"), i, command)
        show_command(json_string_value(command));
}

guint
qbot_show_entry(const json_t *entry)
{
    const json_t *item = NULL, *fixes = json_object_get(entry, "fixes");
    guint runnable = 0;
    gsize i = 0;

    qbot_show_headline(entry);
    json_array_foreach (json_object_get(entry, "findings"), i, item)
        qbot_terminal_say(QBOT_STYLE_PLAIN, INDENT, "%s", text_of(item, "text"));
    if (*text_of(entry, "forecast_text") != '\0')
        qbot_terminal_say(QBOT_STYLE_PLAIN, INDENT, "%s", text_of(entry, "forecast_text"));
    if (*text_of(entry, "others") != '\0')
        qbot_terminal_say(QBOT_STYLE_PLAIN, INDENT, "%s", text_of(entry, "others"));
    if (json_array_size(fixes) > 0)
        putchar('\n');
    json_array_foreach (fixes, i, item)
        show_fix(item, json_array_size(json_object_get(item, "commands")) > 0 ? ++runnable : 0);
    return runnable;
}

void
qbot_show_note(const QbotJobQuery *query, const char *name, json_t *values)
{
    g_autoptr(json_t) own = values != NULL ? values : json_object();
    g_autofree char *path = g_strconcat("why/", name, NULL);
    g_autofree char *text = qbot_templates_render(query->templates, path, own);

    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "%s", text);
}
