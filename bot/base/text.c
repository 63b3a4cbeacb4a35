#include "bot/base/text.h"

#include <string.h>

#define REPLACEMENT_CHARACTER 0xFFFD
#define ELLIPSIS 0x2026

static gboolean
is_line_break(gunichar c)
{
    return (c >= '\n' && c <= '\r') || c == 0x85 || c == 0x2028 || c == 0x2029;
}

static gboolean
changes_direction(gunichar c)
{
    return c == 0x061C || c == 0x200E || c == 0x200F || (c >= 0x202A && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* Takes one character from *at, and gives what may be shown for it. */
static gunichar
take_character(const char **at, gunichar line_break)
{
    gunichar c = g_utf8_get_char_validated(*at, -1);

    if (!g_unichar_validate(c)) {
        (*at)++;
        return REPLACEMENT_CHARACTER;
    }
    *at = g_utf8_next_char(*at);
    if (c == '\r' && **at == '\n')
        (*at)++;

    if (is_line_break(c))
        return line_break;
    if (c == '\t')
        return ' ';
    return g_unichar_iscntrl(c) || changes_direction(c) ? REPLACEMENT_CHARACTER : c;
}

/* How many of the first bytes, up to max, are printable ASCII. */
static gsize
count_plain(const char *bytes, gsize max)
{
    gsize plain = 0;

    while (plain < max && bytes[plain] >= ' ' && bytes[plain] <= '~')
        plain++;
    return plain;
}

static char *
clean(const char *bytes, gsize max_chars, gunichar line_break)
{
    if (bytes == NULL || max_chars == 0)
        return g_strdup("");

    /* Nearly every name is short, plain ASCII, and a poll may bring 100,000 of them. */
    gsize plain = count_plain(bytes, max_chars - 1);
    if (bytes[plain] == '\0')
        return g_memdup2(bytes, plain + 1);

    GString *text = g_string_sized_new(plain + 16);
    for (gsize left = max_chars;; plain = count_plain(bytes, left - 1)) {
        g_string_append_len(text, bytes, (gssize)plain);
        bytes += plain;
        left -= plain + 1;
        if (*bytes == '\0')
            break;

        gunichar c = take_character(&bytes, line_break);
        g_string_append_unichar(text, left == 0 && *bytes != '\0' ? ELLIPSIS : c);
        if (left == 0)
            break;
    }
    return g_string_free(text, FALSE);
}

char *
qbot_text_line(const char *bytes, gsize max_chars)
{
    return clean(bytes, max_chars, ' ');
}

char *
qbot_text_paragraphs(const char *bytes, gsize max_chars)
{
    return clean(bytes, max_chars, '\n');
}

int
qbot_text_columns(const char *text, gsize length)
{
    int columns = (int)count_plain(text, length);

    for (const char *at = text + columns; at < text + length; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        if (!g_unichar_iszerowidth(c))
            columns += g_unichar_iswide(c) ? 2 : 1;
    }
    return columns;
}

/* Returns where the line ends. */
static const char *
wrap_line(GString *out, const char *at, int indent, int width)
{
    int column = 0;

    for (;;) {
        int gap = (int)strspn(at, " ");
        const char *word = at + gap;
        gsize length = strcspn(word, " \n");

        if (length == 0)
            return word;

        int columns = qbot_text_columns(word, length);
        if (column == 0) {
            indent += gap; /* an indented line stays indented where it is broken */
            gap = indent;
        } else if (width > 0 && column + gap + columns > width) {
            g_string_append_c(out, '\n');
            column = 0;
            gap = indent;
        }
        for (int i = 0; i < gap; i++)
            g_string_append_c(out, ' ');
        g_string_append_len(out, word, (gssize)length);
        column += gap + columns;
        at = word + length;
    }
}

char *
qbot_text_wrap(const char *text, int indent, int width)
{
    GString *out = g_string_new(NULL);

    while (*(text = wrap_line(out, text, indent, width)) != '\0') {
        g_string_append_c(out, '\n');
        text++;
    }
    return g_strchomp(g_string_free(out, FALSE));
}

const char *
qbot_text_skip_bom(const char *text)
{
    return g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text;
}
