/* Reads the rows of a table as spreadsheets and people write it. */
#pragma once

#include "bot/base/base.h"

/* Splits a row into cells, which keep their padding but lose their quotes. A separator between double quotes
 * is text. The separator ' ' stands for a gap of two or more spaces. */
GStrv qbot_table_split(const char *row, char separator);

/* Returns the length of the row that starts at text, without its line break. A row ends at the
 * end of its line, unless a quoted cell goes on past it. */
gsize qbot_table_row_length(const char *text);
