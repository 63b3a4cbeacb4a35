#include "bot/cli/terminal.h"

#include "bot/base/cluster_option.h"
#include "bot/base/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    MAX_CHARS = 1 << 20,
    LONGEST_LINE = 110, /* prose is hard to read when it is wider */
    COLUMN_GAP = 2,
    NARROWEST_COLUMN = 24, /* a last column with less room is not wrapped */
};

static int
width_of(int fd)
{
    struct winsize window;

    if (ioctl(fd, TIOCGWINSZ, &window) != 0)
        return 0;
    return window.ws_col > 0 ? window.ws_col : 80;
}

int
qbot_terminal_width(void)
{
    return width_of(STDOUT_FILENO);
}

const char *
qbot_terminal_style(QbotStyle style)
{
    static const char *const escapes[] = {
        [QBOT_STYLE_PLAIN] = "\033[0m", [QBOT_STYLE_BOLD] = "\033[1m",    [QBOT_STYLE_DIM] = "\033[2m",
        [QBOT_STYLE_RED] = "\033[31m",  [QBOT_STYLE_YELLOW] = "\033[33m", [QBOT_STYLE_GREEN] = "\033[32m",
        [QBOT_STYLE_CYAN] = "\033[36m",
    };
    const char *no_color = g_getenv("NO_COLOR");

    if (!isatty(STDOUT_FILENO) || (no_color != NULL && *no_color != '\0') ||
        g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return "";
    return escapes[style];
}

static void
print_styled(QbotStyle style, const char *text)
{
    const char *escape = style != QBOT_STYLE_PLAIN ? qbot_terminal_style(style) : "";

    printf("%s%s%s\n", escape, text, *escape != '\0' ? qbot_terminal_style(QBOT_STYLE_PLAIN) : "");
}

/* Only the format is searched for commands, because an argument may be anybody's text. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
void
qbot_terminal_say(QbotStyle style, int indent, const char *format, ...)
{
    g_autofree char *with_cluster = qbot_cluster_option_insert(format);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(with_cluster, arguments);
    va_end(arguments);

    int width = qbot_terminal_width();
    g_autofree char *safe = qbot_text_paragraphs(text, MAX_CHARS);
    g_autofree char *wrapped = qbot_text_wrap(safe, indent, MIN(width, LONGEST_LINE));

    print_styled(style, wrapped);
}

void
qbot_terminal_complain(const char *message)
{
    g_autofree char *with_cluster = qbot_cluster_option_insert_own(message);
    g_autofree char *text = g_strconcat("qbot: ", with_cluster, NULL);
    g_autofree char *safe = qbot_text_paragraphs(text, MAX_CHARS);
    g_autofree char *wrapped = qbot_text_wrap(safe, 0, width_of(STDERR_FILENO));

    fprintf(stderr, "%s\n", wrapped);
}

/* Returns: (transfer full): the width of each column, as an int. */
static GArray *
measure(const GPtrArray *rows)
{
    GArray *widths = g_array_new(FALSE, TRUE, sizeof(int));

    for (guint r = 0; r < rows->len; r++) {
        char **row = g_ptr_array_index(rows, r);

        for (guint i = 0; row[i] != NULL; i++) {
            g_autofree char *cell = qbot_text_line(row[i], MAX_CHARS);

            g_array_set_size(widths, MAX(widths->len, i + 1));
            g_array_index(widths, int, i) =
                MAX(g_array_index(widths, int, i), qbot_text_columns(cell, strlen(cell)));
        }
    }
    return widths;
}

static void
print_row(QbotStyle style, char **row, const GArray *widths, int window)
{
    g_autoptr(GString) line = g_string_new(NULL);
    int column = 0;

    for (guint i = 0; row[i] != NULL; i++) {
        g_autofree char *cell = qbot_text_line(row[i], MAX_CHARS);
        int width = g_array_index(widths, int, i) + COLUMN_GAP;

        if (row[i + 1] == NULL && window - column >= NARROWEST_COLUMN) {
            g_autofree char *wrapped = qbot_text_wrap(cell, column, window);

            g_string_append(line, g_strchug(wrapped));
        } else {
            g_string_append_printf(line, "%s%*s", cell, width - qbot_text_columns(cell, strlen(cell)), "");
        }
        column += width;
    }
    print_styled(style, g_strchomp(line->str));
}

void
qbot_terminal_table(const GPtrArray *rows)
{
    g_autoptr(GArray) widths = measure(rows);
    int window = qbot_terminal_width();

    for (guint i = 0; i < rows->len; i++)
        print_row(i == 0 ? QBOT_STYLE_BOLD : QBOT_STYLE_PLAIN, g_ptr_array_index(rows, i), widths, window);
}

void
qbot_terminal_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY);
    printf("\n");
}

char *
qbot_terminal_ask(const char *question)
{
    g_autofree char *line = NULL;
    size_t size = 0;

    printf("%s%s", question, g_str_has_suffix(question, " ") ? "" : " ");
    fflush(stdout);

    gboolean answered = getline(&line, &size, stdin) >= 0;

    /* Only a terminal echoes the end of the line. */
    if (!answered || !isatty(STDIN_FILENO))
        printf("\n");
    return answered ? g_strdup(g_strstrip(line)) : NULL;
}
