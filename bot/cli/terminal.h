/* Prints text that fits the terminal. Use these and printf(), but not g_print(), which converts to the
 * locale. */
#pragma once

#include "bot/base/base.h"

typedef enum {
    QBOT_STYLE_PLAIN,
    QBOT_STYLE_BOLD,
    QBOT_STYLE_DIM,
    QBOT_STYLE_RED,
    QBOT_STYLE_YELLOW,
    QBOT_STYLE_GREEN,
    QBOT_STYLE_CYAN,
} QbotStyle;

/* Returns the terminal's width in columns, or 0 if the output is not a terminal. */
int qbot_terminal_width(void);

/* Returns the escape sequence that starts a style, or "" if the output is not a terminal or NO_COLOR is set.
 * QBOT_STYLE_PLAIN ends a style. */
const char *qbot_terminal_style(QbotStyle style);

/* Prints one paragraph with control characters replaced, indented, and wrapped to the terminal. */
void qbot_terminal_say(QbotStyle style, int indent, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Does the same for an error, on stderr. */
void qbot_terminal_complain(const char *message);

/* Prints aligned columns. rows holds a GStrv for each row, and the first is the heading. */
void qbot_terminal_table(const GPtrArray *rows);

void qbot_terminal_json(const json_t *value);

/* Returns: (transfer full) (nullable): the line typed, without blanks; NULL at the end of input. */
char *qbot_terminal_ask(const char *question);
