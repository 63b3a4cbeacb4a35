/* Mattermost looks for mentions, links and emoji after it has read the backslashes, so escaping cannot stop
 * them. It leaves code alone. So any word that is not plainly prose or a number is written as code. */
#include "notifiers/markdown.h"

#include <string.h>

#define NO_BREAK_SPACE "\u00a0"
#define OPENING "(\"'"
#define CLOSING ".,:;!?)\"'"

static const char *const tone_emoji[] = {
    [QBOT_TONE_NEUTRAL] = "",
    [QBOT_TONE_BAD] = ":red_circle: ",
    [QBOT_TONE_WARNING] = ":large_orange_circle: ",
    [QBOT_TONE_GOOD] = ":white_check_mark: ",
};

/* A run of backticks longer than any in the text. */
static char *
fence_for(const char *text, gsize shortest)
{
    gsize length = shortest;

    for (const char *at = text; (at = strchr(at, '`')) != NULL; at += strspn(at, "`"))
        length = MAX(length, strspn(at, "`") + 1);
    return g_strnfill(length, '`');
}

static void
append_code(GString *out, const char *word)
{
    g_autofree char *fence = fence_for(word, 1);
    const char *pad = strchr(word, '`') != NULL ? " " : "";

    g_string_append_printf(out, "%s%s%s%s%s", fence, pad, word, pad, fence);
}

/* As in 1.5 or 14:30. A longer run of digits after a colon could name an emoji, as :100: does. */
static gboolean
parts_digits(const char *word, const char *at)
{
    gsize after = strspn(at + 1, G_CSET_DIGITS);

    return at > word && g_ascii_isdigit(at[-1]) && ((*at == '.' && after > 0) || (*at == ':' && after == 2));
}

/* The word comes without the punctuation around it. Mattermost shows x-d as a face. */
static gboolean
is_prose(const char *word)
{
    if (*word == '\0' || *word == '-' || g_ascii_strcasecmp(word, "x-d") == 0)
        return FALSE;
    for (const char *at = word; *at != '\0'; at++)
        if (!g_ascii_isalnum(*at) && (guchar)*at < 0x80 && strchr("-',/%", *at) == NULL &&
            !parts_digits(word, at))
            return FALSE;
    return TRUE;
}

static void
append_word(GString *out, const char *word, gboolean starts_line)
{
    gsize start = strspn(word, OPENING), end = strlen(word);

    while (end > start && strchr(CLOSING, word[end - 1]) != NULL)
        end--;

    g_autofree char *core = g_strndup(word + start, end - start);
    gsize digits = strspn(word, G_CSET_DIGITS);
    const char *eyes = strpbrk(word + end, ":;");

    /* Closing marks such as ":)" make a face. */
    if (*core == '\0' || (eyes != NULL && eyes[1] != '\0')) {
        append_code(out, word);
    } else if (starts_line && digits > 0 && digits == end && strspn(word + end, ".)") > 0) {
        /* A number with a dot or a bracket would start a list. */
        g_string_append_printf(out, "%s\\%s", core, word + end);
    } else if (word[1] == '\0' && strchr("-+*#", *word) != NULL) {
        g_string_append_printf(out, "\\%s", word);
    } else if (is_prose(core)) {
        g_string_append(out, word);
    } else {
        g_string_append_len(out, word, (gssize)start);
        append_code(out, core);
        g_string_append(out, word + end);
    }
}

/* Spaces at the start of a line would begin a block of code. */
static void
append_line(GString *out, const char *line)
{
    for (; *line == ' ' || *line == '\t'; line++)
        g_string_append(out, NO_BREAK_SPACE);

    g_auto(GStrv) words = g_strsplit_set(line, " \t", -1);

    for (char **word = words; *word != NULL; word++) {
        if (word != words)
            g_string_append_c(out, ' ');
        if (**word != '\0')
            append_word(out, *word, word == words);
    }
    g_string_append_c(out, '\n');
}

static void
append_paragraph(GString *out, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line != NULL; line++)
        append_line(out, *line);
    g_string_append_c(out, '\n');
}

static void
append_heading(GString *out, const char *marks, QbotTone tone, const char *text)
{
    g_string_append_printf(out, "%s %s", marks, tone_emoji[tone]);
    append_paragraph(out, text);
}

static void
append_section(GString *out, const QbotSection *section, const char *heading)
{
    if (heading != NULL)
        append_heading(out, "#####", section->tone, heading);
    QBOT_EACH (const QbotBlock, block, section->blocks) {
        g_autofree char *fence = fence_for(block->text, 3);

        if (block->kind == QBOT_BLOCK_COMMANDS)
            g_string_append_printf(out, "%s\n%s\n%s\n\n", fence, block->text, fence);
        else
            append_paragraph(out, block->text);
    }
}

/* The angle brackets show where the URL ends to whatever reads the post as plain text. */
static void
append_link(GString *out, const char *label, const char *url)
{
    g_autofree char *escaped = g_uri_escape_string(url, ":/?#@!$&*+,;=%[]", FALSE);

    g_string_append_c(out, '[');
    append_line(out, label);
    g_string_truncate(out, out->len - 1);
    g_string_append_printf(out, "](<%s>)\n\n", escaped);
}

char *
qbot_markdown(const QbotMessage *message)
{
    GString *out = g_string_new(NULL);

    if (*message->subject != '\0')
        append_heading(out, "####", qbot_message_subject_tone(message), message->subject);
    QBOT_EACH (const QbotSection, section, message->sections)
        append_section(out, section, qbot_message_heading(message, section));
    if (message->link != NULL)
        append_link(out, message->link_label, message->link);
    if (message->footer != NULL) {
        g_string_append(out, "---\n\n");
        append_paragraph(out, message->footer);
    }
    return g_strchomp(g_string_free(out, FALSE));
}
