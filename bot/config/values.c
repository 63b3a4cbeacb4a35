/* Durations, numbers, words and paths. */
#include "bot/base/duration.h"
#include "bot/base/schedule.h"
#include "bot/config/keys.h"

#include <string.h>
#include <sys/un.h>

GStrv
qbot_value_split(const char *text)
{
    g_auto(GStrv) parts = g_strsplit_set(text, ", \t", -1);
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();

    for (char **part = parts; *part != NULL; part++) {
        if (**part != '\0')
            g_strv_builder_add(items, *part);
    }
    return g_strv_builder_end(items);
}

static gboolean
parse_duration(const QbotKey *key, const char *text, gpointer field, GError **error)
{
    gint64 *seconds = field;

    if (!qbot_duration_parse(text, seconds, error))
        return FALSE;
    if (*seconds >= key->min && (key->max == 0 || *seconds <= key->max))
        return TRUE;

    g_autofree char *bound = qbot_duration_format(*seconds < key->min ? key->min : key->max);
    return qbot_fail(error, QBOT_ERROR_CONFIG, "must be at %s %s", *seconds < key->min ? "least" : "most",
                     bound);
}

static gboolean
parse_duration_or_off(const QbotKey *key, const char *text, gpointer field, GError **error)
{
    *(gint64 *)field = QBOT_UNLIMITED;
    return qbot_means_off(text) || parse_duration(key, text, field, error);
}

static gboolean
parse_marks(const QbotKey *key, const char *text, gpointer field, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(qbot_means_off(text) ? "" : text, ",", -1);
    GArray *marks = *(GArray **)field = g_array_new(FALSE, FALSE, sizeof(gint64));

    for (char **part = parts; *part != NULL; part++) {
        gint64 seconds = 0;
        guint place = 0;

        if (*g_strstrip(*part) == '\0')
            continue;
        /* "7d 1h" could be one mark or two. */
        if (g_regex_match_simple("[a-z]\\s+[0-9]", *part, G_REGEX_CASELESS, 0))
            return qbot_fail(error, QBOT_ERROR_CONFIG, "put commas between the times, as in 7d, 24h, 1h30m");
        if (!parse_duration(key, *part, &seconds, error))
            return FALSE;
        while (place < marks->len && g_array_index(marks, gint64, place) > seconds)
            place++;
        if (place == marks->len || g_array_index(marks, gint64, place) != seconds)
            g_array_insert_val(marks, place, seconds);
    }
    return TRUE;
}

static gboolean
parse_count(const QbotKey *key, const char *text, gpointer field, GError **error)
{
    gint64 count = 0;

    if (!g_ascii_string_to_signed(text, 10, key->min, key->max, &count, NULL))
        return qbot_fail(error, QBOT_ERROR_CONFIG, "\"%s\" is not a whole number from %d to %d", text,
                         (int)key->min, (int)key->max);
    *(int *)field = (int)count;
    return TRUE;
}

static gboolean
parse_choice(const QbotKey *key, const char *text, gpointer field, GError **error)
{
    gboolean *choice = field;

    *choice = g_ascii_strcasecmp(text, key->words[TRUE]) == 0;
    if (g_ascii_strcasecmp(text, key->words[*choice]) == 0)
        return TRUE;
    return qbot_fail(error, QBOT_ERROR_CONFIG, "must be %s or %s, not \"%s\"", key->words[FALSE],
                     key->words[TRUE], text);
}

static gboolean
parse_text(G_GNUC_UNUSED const QbotKey *key, const char *text, gpointer field, G_GNUC_UNUSED GError **error)
{
    *(char **)field = g_strdup(text);
    return TRUE;
}

static gboolean
parse_name(const QbotKey *key, const char *text, gpointer field, GError **error)
{
    if (strpbrk(text, ", \t") != NULL)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "must be one name");
    return parse_text(key, text, field, error);
}

static gboolean
parse_names(G_GNUC_UNUSED const QbotKey *key, const char *text, gpointer field, GError **error)
{
    if (strpbrk(text, ";\"'[]") != NULL)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "must be plain names with commas between them");
    *(GStrv *)field = qbot_value_split(text);
    return TRUE;
}

static gboolean
parse_socket(const QbotKey *key, const char *text, gpointer field, GError **error)
{
    struct sockaddr_un address;

    if (strlen(text) >= sizeof address.sun_path)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "a socket's path can have at most %zu bytes",
                         sizeof address.sun_path - 1);
    return parse_text(key, text, field, error);
}

static gboolean
parse_command(const QbotKey *key, const char *text, gpointer field, GError **error)
{
    g_auto(GStrv) words = NULL;

    if (!g_shell_parse_argv(text, NULL, &words, NULL))
        return qbot_fail(error, QBOT_ERROR_CONFIG, "the command is empty, or a quote in it is not closed");
    if (g_strv_contains((const char *const *)words, "|") || g_strv_contains((const char *const *)words, "&&"))
        return qbot_fail(error, QBOT_ERROR_CONFIG, "no shell runs this command; put a pipeline in a script");
    return parse_text(key, text, field, error);
}

static gboolean
parse_schedule(G_GNUC_UNUSED const QbotKey *key, const char *text, gpointer field, GError **error)
{
    QbotSchedule schedule;

    if (!qbot_schedule_parse(text, &schedule, error))
        return FALSE;
    *(char **)field = qbot_schedule_format(&schedule);
    return TRUE;
}

const QbotValueKind qbot_value_duration = {.parse = parse_duration};
const QbotValueKind qbot_value_duration_or_off = {.parse = parse_duration_or_off};
const QbotValueKind qbot_value_marks = {
    .parse = parse_marks, .free = (GDestroyNotify)g_array_unref, .is_list = TRUE};
const QbotValueKind qbot_value_count = {.parse = parse_count};
const QbotValueKind qbot_value_choice = {.parse = parse_choice};
const QbotValueKind qbot_value_text = {.parse = parse_text, .free = g_free, .is_prose = TRUE};
const QbotValueKind qbot_value_name = {.parse = parse_name, .free = g_free};
const QbotValueKind qbot_value_names = {
    .parse = parse_names, .free = (GDestroyNotify)g_strfreev, .is_list = TRUE};
const QbotValueKind qbot_value_path = {.parse = parse_text, .free = g_free, .is_path = TRUE};
const QbotValueKind qbot_value_secret_file = {.parse = parse_text, .free = g_free, .is_path = TRUE};
const QbotValueKind qbot_value_socket = {.parse = parse_socket, .free = g_free, .is_path = TRUE};
const QbotValueKind qbot_value_command = {.parse = parse_command, .free = g_free, .is_prose = TRUE};
const QbotValueKind qbot_value_schedule = {.parse = parse_schedule, .free = g_free};

static gboolean
parse_change_kinds(const QbotKey *key G_GNUC_UNUSED, const char *text, gpointer field, GError **error)
{
    g_auto(GStrv) words = qbot_value_split(text);

    *(guint *)field = 0;
    for (char **word = words; *word != NULL; word++) {
        if (!qbot_change_kind_parse(*word, field, error))
            return FALSE;
    }
    return TRUE;
}

const QbotValueKind qbot_value_change_kinds = {.parse = parse_change_kinds, .is_list = TRUE};
