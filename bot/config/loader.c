/* Parses each line of the file into the field of its key. */
#include "bot/config/loader.h"

#include "bot/base/suggest.h"
#include "bot/base/text.h"
#include "bot/config/keys.h"
#include "bot/config/reader.h"

#include <string.h>

#define PARTITION "partition "

int
qbot_loader_line(const QbotLoader *loader, const char *section, const char *key)
{
    g_autofree char *label = g_strdup_printf("[%s] %s", section, key);

    return GPOINTER_TO_INT(g_hash_table_lookup(loader->lines, label));
}

static void
note_line(const QbotLoader *loader, const char *section, const char *key, int number)
{
    g_hash_table_insert(loader->lines, g_strdup_printf("[%s] %s", section, key), GINT_TO_POINTER(number));
}

/* Returns: (transfer container): the keys of this section or, for NULL, the sections. */
static const char **
list_names(const QbotConfig *config, const char *section)
{
    GPtrArray *names = g_ptr_array_new();

    QBOT_EACH (const QbotField, field, config->fields) {
        const char *name = section == NULL ? field->section : field->key->name;

        if ((section == NULL || strcmp(field->section, section) == 0) &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (gpointer)name);
    }
    if (section == NULL)
        g_ptr_array_add(names, PARTITION "NAME");
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, FALSE);
}

static gboolean
refuse_unknown(const char *kind, const char *word, const char **names, GError **error)
{
    const char *near = qbot_suggest(word, names);
    g_autofree char *all = g_strjoinv(", ", (char **)names);

    if (near != NULL)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "unknown %s; did you mean %s?", kind, near);
    return qbot_fail(error, QBOT_ERROR_CONFIG, "unknown %s; the choices are %s", kind, all);
}

static gboolean
refuse_key(const QbotConfig *config, const char *section, const char *name, GError **error)
{
    g_autofree const char **names = list_names(config, section);

    QBOT_EACH (const QbotField, field, config->fields) {
        if (strcmp(field->key->name, name) == 0)
            return qbot_fail(error, QBOT_ERROR_CONFIG, "unknown key here; did you mean it for [%s]?",
                             field->section);
    }
    return refuse_unknown("key", name, names, error);
}

/* Returns: (transfer full): the heading in lower case, with single spaces. */
static char *
tidy_heading(const char *heading)
{
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(heading, -1), "\"", ' ');
    g_auto(GStrv) words = qbot_value_split(lower);

    return g_strjoinv(" ", words);
}

static gboolean
enter_section(const QbotLoader *loader, const char *section, int number, GError **error)
{
    g_autofree const char **sections = list_names(loader->config, NULL);

    if (g_str_has_prefix(section, PARTITION)) {
        if (strchr(section + strlen(PARTITION), ' ') != NULL)
            return qbot_fail(error, QBOT_ERROR_CONFIG, "give each partition a section of its own");
    } else if (!g_strv_contains(sections, section)) {
        return refuse_unknown("section", section, sections, error);
    }
    note_line(loader, section, "", number);
    return TRUE;
}

/* Returns: (transfer full): the value without a # comment, or quotes around the whole of it. */
static char *
bare_value(const QbotValueKind *kind, const char *written)
{
    char *text = g_strdup(written);

    for (char *hash = strchr(text, '#'); hash != NULL; hash = strchr(hash + 1, '#')) {
        if ((hash == text || g_ascii_isspace(hash[-1])) && (!kind->is_prose || g_ascii_isspace(hash[1]))) {
            *hash = '\0';
            break;
        }
    }

    gsize length = strlen(g_strchomp(text));
    if (length >= 2 && (*text == '"' || *text == '\'') && strchr(text + 1, *text) == text + length - 1)
        text[0] = text[length - 1] = ' ';
    return g_strstrip(text);
}

static gboolean
parse_value(const QbotLoader *loader, const QbotKey *key, const char *text, gpointer field, GError **error)
{
    if (!key->kind->is_path)
        return key->kind->parse(key, text, field, error);

    /* This looks like a token or a secret URL. If it were taken for a path, the next error would print it. */
    if (g_str_has_prefix(text, "xox") || strstr(text, "://") != NULL)
        return qbot_fail(error, QBOT_ERROR_CONFIG,
                         "must be the path of a file; keep secrets out of this one");
    if (*text == '~' || *text == '$')
        return qbot_fail(error, QBOT_ERROR_CONFIG, "~ and variables are not expanded; give the whole path");

    g_autofree char *file = g_canonicalize_filename(loader->file, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *path = g_path_is_absolute(text) ? g_strdup(text) : g_build_filename(folder, text, NULL);
    return key->kind->parse(key, path, field, error);
}

static gboolean
set_key(const QbotLoader *loader, const char *section, const QbotIniLine *line, GError **error)
{
    gboolean of_partition = g_str_has_prefix(section, PARTITION);
    const QbotField *field = qbot_config_field(loader->config, of_partition ? "watch" : section, line->key);

    if (of_partition && strcmp(line->key, "pending_after") != 0)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "unknown key; a partition takes only pending_after");
    if (field == NULL)
        return refuse_key(loader->config, section, line->key, error);

    const QbotKey *key = field->key;
    g_autofree char *text = bare_value(key->kind, line->value);
    if (*text == '\0' && !key->kind->is_list)
        return TRUE;

    int earlier = qbot_loader_line(loader, section, key->name);
    if (earlier != 0)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "is already set on line %d", earlier);
    note_line(loader, section, key->name, line->number);

    gpointer value = field->value;
    if (of_partition) {
        value = g_new0(gint64, 1);
        g_hash_table_insert(loader->config->partition_pending_after, g_strdup(section + strlen(PARTITION)),
                            value);
    }
    return parse_value(loader, key, text, value, error);
}

static gboolean
refuse_line(const QbotLoader *loader, const char *section, const QbotIniLine *line, const char *cause,
            GError **error)
{
    g_autofree char *place = section == NULL     ? g_strdup(line->key)
                             : line->key == NULL ? g_strdup_printf("[%s]", section)
                                                 : g_strdup_printf("[%s] %s", section, line->key);
    g_autofree char *complaint = g_strdup_printf("%s: %s", place, cause);
    g_autofree char *shown = qbot_text_line(complaint, 500);

    return qbot_fail(error, QBOT_ERROR_CONFIG, "%s:%d: %s", loader->file, line->number, shown);
}

static gboolean
apply_lines(const QbotLoader *loader, const GPtrArray *lines, GError **error)
{
    g_autofree char *section = NULL;
    g_autoptr(GError) cause = NULL;

    QBOT_EACH (const QbotIniLine, line, lines) {
        if (line->key == NULL) {
            g_free(section);
            section = tidy_heading(line->value);
        } else if (section == NULL) {
            return refuse_line(loader, NULL, line, "must come after a [section]", error);
        }
        if (line->key == NULL ? !enter_section(loader, section, line->number, &cause)
                              : !set_key(loader, section, line, &cause))
            return refuse_line(loader, section, line, cause->message, error);
    }
    return TRUE;
}

static gboolean
apply_defaults(const QbotLoader *loader, GError **error)
{
    QBOT_EACH (const QbotField, field, loader->config->fields) {
        const QbotKey *key = field->key;

        if (key->fallback != NULL && qbot_loader_line(loader, field->section, key->name) == 0 &&
            !key->kind->parse(key, key->fallback, field->value, error))
            return FALSE;
    }
    return TRUE;
}

QbotConfig *
qbot_config_parse(const char *contents, gsize length, const char *name, const QbotChannel *const *channels,
                  GError **error)
{
    g_autoptr(QbotConfig) config = qbot_config_new(channels);
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) lines = qbot_ini_read(contents, length, name, error);
    QbotLoader loader = {.config = config, .file = name, .lines = numbers};

    config->path = g_strdup(name);
    if (lines == NULL || !apply_lines(&loader, lines, error) || !apply_defaults(&loader, error) ||
        !qbot_loader_finish(&loader, error))
        return NULL;
    return g_steal_pointer(&config);
}
