/* Makes others' bytes safe to show. */
#pragma once

#include "bot/base/base.h"

/* Valid UTF-8 on one line, free of control and direction-changing characters, and at most max_chars
 * long (an ellipsis marks a cut). NULL gives "". */
char *qbot_text_line(const char *bytes, gsize max_chars);

/* The same, but line breaks stay, as LF. */
char *qbot_text_paragraphs(const char *bytes, gsize max_chars);

/* Breaks text at spaces to fit width columns, and starts each line with indent spaces. No final newline. */
char *qbot_text_wrap(const char *text, int indent, int width);
