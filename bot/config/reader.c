/* The inih library silently cuts long lines, joins indented ones to the key above, and never reports a
 * section that has no keys. So it is fed one checked and trimmed line at a time. No error quotes a line,
 * which may hold a secret. */
#include "bot/config/reader.h"

#include "bot/base/text.h"

#include <ini.h>
#include <string.h>

typedef struct {
    const char *file;
    const char *at, *end;
    int number;
    GPtrArray *lines;
    GError *error;
} Reader;

static void
line_free(gpointer data)
{
    QbotIniLine *line = data;

    g_free(line->key);
    g_free(line->value);
    g_free(line);
}

static void
add_line(Reader *reader, const char *key, const char *value)
{
    QbotIniLine *line = g_new(QbotIniLine, 1);

    line->number = reader->number;
    line->key = key != NULL ? g_ascii_strdown(key, -1) : NULL;
    line->value = g_strstrip(g_strdup(value));
    g_ptr_array_add(reader->lines, line);
}

static gboolean
refuse(Reader *reader, const char *complaint)
{
    return qbot_fail(&reader->error, QBOT_ERROR_CONFIG, "%s:%d: %s", reader->file, reader->number, complaint);
}

static gboolean
refuse_long(Reader *reader, const char *line, gsize max)
{
    int key = (int)strspn(line, G_CSET_a_2_z G_CSET_A_2_Z "_");
    gboolean has_key = key > 0 && key < 40 && line[key + strspn(line + key, " \t")] == '=';
    g_autofree char *complaint =
        g_strdup_printf("%.*s%sthe line is too long: %zu bytes, where %zu are allowed", has_key ? key : 0,
                        line, has_key ? ": " : "", strlen(line), max);

    return refuse(reader, complaint);
}

static gboolean
note_heading(Reader *reader, const char *line)
{
    const char *close = strchr(line, ']');

    if (close == NULL)
        return refuse(reader, "the section's name has no closing ]");

    char next = close[1 + strspn(close + 1, " \t")];
    if (next != '\0' && next != ';' && next != '#')
        return refuse(reader, "a [section] must have the line to itself");

    g_autofree char *heading = g_strndup(line + 1, close - line - 1);
    add_line(reader, NULL, heading);
    return TRUE;
}

static gboolean
take_line(Reader *reader, char *buffer, gsize size)
{
    const char *newline = memchr(reader->at, '\n', reader->end - reader->at);
    gsize length = (newline != NULL ? newline : reader->end) - reader->at;
    g_autoptr(GString) bytes = g_string_new_len(reader->at, (gssize)length);

    reader->number++;
    reader->at += length + (newline != NULL);
    if (strlen(bytes->str) != length)
        return refuse(reader, "the file is binary or UTF-16; save it as UTF-8 text");

    g_string_erase(bytes, 0, qbot_text_skip_bom(bytes->str) - bytes->str);
    g_string_replace(bytes, "\u00A0", " ", 0); /* lines pasted from a web page have no-break spaces */

    const char *line = g_strstrip(bytes->str);
    if (strchr(line, '\r') != NULL)
        return refuse(reader, "lines end in CR alone; save the file with LF or CRLF");
    if (strlen(line) > size - 2)
        return refuse_long(reader, line, size - 2);
    if (*line != ';' && *line != '#' && !g_utf8_validate(line, -1, NULL))
        return refuse(reader, "this is not UTF-8; save the file as UTF-8");
    if (*line == '[' && !note_heading(reader, line))
        return FALSE;

    g_snprintf(buffer, size, "%s\n", *line == '[' ? "" : line);
    return TRUE;
}

static char *
next_line_cb(char *buffer, int size, void *data)
{
    Reader *reader = data;

    return reader->at < reader->end && take_line(reader, buffer, size) ? buffer : NULL;
}

static int
setting_cb(void *data, G_GNUC_UNUSED const char *section, const char *key, const char *value)
{
    add_line(data, key, value);
    return TRUE;
}

GPtrArray *
qbot_ini_read(const char *contents, gsize length, const char *file, GError **error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(line_free);
    Reader reader = {.file = file, .at = contents, .end = contents + length, .lines = lines};
    int bad_line = ini_parse_stream(next_line_cb, &reader, setting_cb, &reader);

    if (bad_line != 0) {
        g_clear_error(&reader.error);
        reader.number = bad_line;
        refuse(&reader, "expected \"key = value\", a [section], or a comment that starts with ; or #");
    }
    if (reader.error == NULL)
        return g_steal_pointer(&lines);
    g_propagate_error(error, reader.error);
    return NULL;
}
