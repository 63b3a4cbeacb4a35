/* Makes others' bytes safe to show. */
#pragma once

#include "bot/base/base.h"

/* Valid UTF-8 on one line, free of control and direction-changing characters, and at most max_chars
 * long (an ellipsis marks a cut). NULL gives "". */
char *qbot_text_line(const char *bytes, gsize max_chars);

/* The same, but line breaks stay, as LF. */
char *qbot_text_paragraphs(const char *bytes, gsize max_chars);

/* Breaks text at spaces to fit width columns, and starts each line with indent spaces. No final newline.
 * Line breaks stay, a word is never split, and a width of 0 is endless. The text must be valid UTF-8. */
char *qbot_text_wrap(const char *text, int indent, int width);

/* The columns that these bytes of valid UTF-8 take in a terminal. */
int qbot_text_columns(const char *text, gsize length);

/* Steps over the byte order mark that some editors put first. */
const char *qbot_text_skip_bom(const char *text);
