/* Makes untrusted text, such as a job name, safe to show, and wraps it. */
#pragma once

#include "bot/base/base.h"

/* Returns valid UTF-8 on one line, without control or direction-changing characters. Text longer than
 * max_chars is cut and ends in an ellipsis. NULL gives "". */
char *qbot_text_line(const char *bytes, gsize max_chars);

/* Does the same, but keeps line breaks, as LF. */
char *qbot_text_paragraphs(const char *bytes, gsize max_chars);

/* Breaks text at spaces to fit width columns, and starts each line with indent spaces. No final newline.
 * Line breaks stay, a word is never split, and a width of 0 is endless. The text must be valid UTF-8. */
char *qbot_text_wrap(const char *text, int indent, int width);

/* The columns that these bytes of valid UTF-8 take in a terminal. */
int qbot_text_columns(const char *text, gsize length);

/* Steps over the byte order mark that some editors put first. */
const char *qbot_text_skip_bom(const char *text);
