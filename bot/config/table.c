#include "bot/config/table.h"

#include <string.h>

/* A quote that is still open after this many bytes was a slip, and must not swallow the rows that follow. */
#define LONGEST_CELL 1000

/* Returns: (nullable): the quote that closes the cell which the quote at start opens. */
static const char *
closing_quote(const char *start)
{
    for (const char *at = start + 1; *at != '\0' && at - start < LONGEST_CELL; at++) {
        if (*at == '"' && at[1] == '"')
            at++;
        else if (*at == '"')
            return strchr(",;|\t\n ", at[1]) != NULL ? at : NULL;
    }
    return NULL;
}

gsize
qbot_table_row_length(const char *text)
{
    const char *at = text;

    for (; *at != '\0' && *at != '\n'; at++) {
        const char *end = *at == '"' && *text != '#' && (at == text || strchr(",;\t", at[-1]) != NULL)
                              ? closing_quote(at)
                              : NULL;

        at = end != NULL ? end : at;
    }
    return (gsize)(at - text);
}

GStrv
qbot_table_split(const char *row, char separator)
{
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    g_autoptr(GString) cell = g_string_new(NULL);

    for (const char *at = row + (separator == ' ' ? strspn(row, " ") : 0); *at != '\0'; at++) {
        const char *end = *at == '"' && strspn(cell->str, " ") == cell->len ? closing_quote(at) : NULL;

        if (end != NULL) {
            g_string_append_len(g_string_truncate(cell, 0), at + 1, end - at - 1);
            at = end;
        } else if (*at == separator && (separator != ' ' || at[1] == ' ')) {
            g_strv_builder_add(cells, cell->str);
            g_string_truncate(cell, 0);
            at += separator == ' ' ? strspn(at + 1, " ") : 0;
        } else {
            g_string_append_c(cell, *at);
        }
    }
    g_strv_builder_add(cells, cell->str);
    return g_strv_builder_end(cells);
}
