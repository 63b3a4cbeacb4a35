/* Output that fits the window. Print with printf() and these, never g_print(), which recodes. */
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

/* The window's columns; 0 when output is not a terminal. */
int qbot_terminal_width(void);

/* The escape that starts a style; "" off a terminal and under NO_COLOR. QBOT_STYLE_PLAIN ends one. */
const char *qbot_terminal_style(QbotStyle style);

/* One paragraph, made safe, indented, wrapped to the window, and ended with a newline. */
void qbot_terminal_say(QbotStyle style, int indent, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for an error, on stderr. */
void qbot_terminal_complain(const char *message);

/* Aligned columns, made safe; rows holds a GStrv for each row, the heading first. */
void qbot_terminal_table(const GPtrArray *rows);

void qbot_terminal_json(const json_t *value);

/* Returns: (transfer full) (nullable): the line typed, without blanks; NULL at the end of input. */
char *qbot_terminal_ask(const char *question);
