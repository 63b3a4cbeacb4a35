#include "bot/submit/pasted.h"

#include "bot/submit/option_names.h"

#include <string.h>

static gboolean
is_long_dash(gunichar c)
{
    return c > 0x7f && (c == 0x2212 || g_unichar_type(c) == G_UNICODE_DASH_PUNCTUATION);
}

static gboolean
is_curly(gunichar c)
{
    return c >= 0x2018 && c <= 0x201f;
}

/* One by itself is an apostrophe. */
static gboolean
has_curly_pairs(const char *text)
{
    guint count = 0;

    for (; *text != '\0' && *text != '#'; text = g_utf8_next_char(text))
        count += is_curly(g_utf8_get_char(text));
    return count % 2 == 0;
}

/* Copies the dashes that begin a word, and returns what follows them. */
static const char *
copy_leading_dashes(const char *at, GString *plain, QbotPasted *found)
{
    const char *end = at;
    gboolean any_long = FALSE;

    for (; *end == '-' || is_long_dash(g_utf8_get_char(end)); end = g_utf8_next_char(end))
        any_long |= *end != '-';
    if (!any_long) {
        g_string_append_len(plain, at, end - at);
        return end;
    }

    g_autofree char *name = g_strndup(end, strspn(end, G_CSET_a_2_z G_CSET_A_2_Z "_"));

    *found |= QBOT_PASTED_DASH;
    g_string_append(plain, strlen(name) > 1 && (qbot_option_respelt(name) != NULL ||
                                                end[strlen(name)] == '-' || strchr(end, '=') != NULL)
                               ? "--"
                               : "-");
    return end;
}

/* In a name or a comment of the job's, a long dash may be meant. */
static gboolean
stands_for_hyphen(const GString *plain)
{
    const char *word = plain->str + plain->len;

    while (word > plain->str && word[-1] != ' ' && word[-1] != '=')
        word--;
    return word[0] == '-' || (word[0] != '\0' && word[strspn(word, "0123456789,")] == '\0');
}

static void
copy_character(gunichar c, gboolean curly_pairs, GString *plain, QbotPasted *found)
{
    if (c > 0x7f && (g_unichar_isspace(c) || g_unichar_type(c) == G_UNICODE_FORMAT)) {
        *found |= QBOT_PASTED_SPACE;
        g_string_append(plain, g_unichar_isspace(c) ? " " : "");
    } else if (is_curly(c) && curly_pairs) {
        *found |= QBOT_PASTED_QUOTES;
        g_string_append_c(plain, '"');
    } else if (is_long_dash(c) && stands_for_hyphen(plain)) {
        *found |= QBOT_PASTED_DASH;
        g_string_append_c(plain, '-');
    } else {
        g_string_append_unichar(plain, c);
    }
}

char *
qbot_unpaste(const char *text, QbotPasted *found)
{
    if (!g_utf8_validate(text, -1, NULL))
        return g_strdup(text);

    GString *plain = g_string_new(NULL);
    gboolean curly_pairs = has_curly_pairs(text), in_curly = FALSE;

    for (const char *at = text; *at != '\0';) {
        gunichar c = g_utf8_get_char(at);
        const char *closing = c == '"' || c == '\'' ? strchr(at + 1, *at) : NULL;
        gboolean starts_word = !in_curly && (plain->len == 0 || g_ascii_isspace(plain->str[plain->len - 1]));

        if (closing != NULL || (c == '#' && !in_curly)) {
            const char *end = closing != NULL ? closing + 1 : at + strlen(at);

            g_string_append_len(plain, at, end - at);
            at = end;
        } else if (starts_word && (c == '-' || is_long_dash(c))) {
            at = copy_leading_dashes(at, plain, found);
        } else {
            in_curly ^= is_curly(c) && curly_pairs;
            copy_character(c, curly_pairs, plain, found);
            at = g_utf8_next_char(at);
        }
    }
    return g_string_free(plain, FALSE);
}
