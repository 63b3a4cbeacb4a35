#include "bot/message/templates.h"

#include "bot/base/cluster_option.h"
#include "bot/base/file.h"
#include "bot/base/suggest.h"
#include "bot/message/mustache.h"

#include <gio/gio.h>
#include <string.h>

#define RESOURCES "/qbot/templates/"
#define SUFFIX ".mustache"
#define MAX_TEMPLATE_BYTES ((gsize)256 * 1024)
#define MAX_FOLDER_DEPTH 8

typedef struct {
    QbotMustache *parsed; /* a built-in one is parsed at first use: most commands need only a few */
} Entry;

struct QbotTemplates {
    GHashTable *entries; /* by name; not changed after loading */
    guint32 checksum;
};

static void
entry_free(gpointer data)
{
    Entry *entry = data;

    qbot_mustache_free(entry->parsed);
    g_free(entry);
}

static void
add_built_in(QbotTemplates *templates, const char *folder)
{
    g_auto(GStrv) children = g_resources_enumerate_children(folder, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);

    for (char **child = children; child != NULL && *child != NULL; child++) {
        g_autofree char *path = g_strconcat(folder, *child, NULL);
        const char *name = path + strlen(RESOURCES);

        if (g_str_has_suffix(name, SUFFIX))
            g_hash_table_insert(templates->entries, g_strndup(name, strlen(name) - strlen(SUFFIX)),
                                g_new0(Entry, 1));
        else
            add_built_in(templates, path);
    }
}

/* The cluster is put into the template and not into its result, so that a job's name stays as it is. */
static QbotMustache *
parse(const char *source, const char *path, GError **error)
{
    g_autofree char *text = qbot_cluster_option_insert(source);

    return qbot_mustache_parse(text, path, error);
}

static QbotMustache *
parse_built_in(const char *name)
{
    g_autofree char *path = g_strconcat(RESOURCES, name, SUFFIX, NULL);
    g_autoptr(GBytes) bytes = g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    g_autoptr(GError) error = NULL;
    /* GResource ends its data with a NUL. */
    const char *source = g_bytes_get_size(bytes) > 0 ? g_bytes_get_data(bytes, NULL) : "";
    QbotMustache *parsed = parse(source, path + strlen("/qbot/"), &error);

    if (parsed == NULL)
        g_error("%s", error->message);
    return parsed;
}

static const QbotMustache *
find(const char *name, gconstpointer data)
{
    const QbotTemplates *templates = data;
    Entry *entry = g_hash_table_lookup(templates->entries, name);

    if (entry == NULL)
        return NULL;
    if (g_atomic_pointer_get(&entry->parsed) == NULL) {
        QbotMustache *parsed = parse_built_in(name);

        if (!g_atomic_pointer_compare_and_exchange(&entry->parsed, NULL, parsed))
            qbot_mustache_free(parsed); /* another thread was first */
    }
    return g_atomic_pointer_get(&entry->parsed);
}

static QbotMustacheOptions
options_for(const QbotTemplates *templates, const char *name)
{
    return (QbotMustacheOptions){.find_partial = find,
                                 .data = templates,
                                 .escape_html = g_str_has_suffix(name, ".html"),
                                 .chomp_inline_partials = TRUE};
}

static gboolean
refuse_unknown(const QbotTemplates *templates, const char *path, const char *name, GError **error)
{
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(templates->entries, NULL);
    const char *near = qbot_suggest(name, names);

    if (near != NULL)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "%s: qbot has no template \"%s\"; did you mean \"%s\"?",
                         path, name, near);
    return qbot_fail(error, QBOT_ERROR_CONFIG, "%s: qbot has no template \"%s\"", path, name);
}

static gboolean
override(QbotTemplates *templates, const char *path, const char *name, GError **error)
{
    Entry *entry = g_hash_table_lookup(templates->entries, name);

    if (entry == NULL)
        return refuse_unknown(templates, path, name, error);

    g_autofree char *contents = qbot_file_read(path, MAX_TEMPLATE_BYTES, error);
    if (contents == NULL)
        return FALSE;

    g_autoptr(GString) source = g_string_new(contents);
    g_string_replace(source, "\r\n", "\n", 0);
    templates->checksum += g_str_hash(name) * 31 ^ g_str_hash(source->str);
    entry->parsed = parse(source->str, path, error);
    return entry->parsed != NULL;
}

/* Notes and backups may lie beside the templates, but a template with the wrong file extension is an error,
 * since the site would never learn why it had no effect. */
static gboolean
load_file(QbotTemplates *templates, const char *path, const char *relative, GError **error)
{
    g_autofree char *name = g_strdup(relative);
    char *ending = strstr(name, SUFFIX);

    if (ending != NULL && strcmp(ending, SUFFIX) == 0) {
        *ending = '\0';
        return override(templates, path, name, error);
    }
    if (ending != NULL && strcmp(ending, SUFFIX ".txt") != 0)
        return TRUE;

    while (!qbot_templates_has(templates, name)) {
        if ((ending = strrchr(name, '.')) == NULL)
            return TRUE;
        *ending = '\0';
    }
    return qbot_fail(error, QBOT_ERROR_CONFIG, "%s: to be used, it must be called %s" SUFFIX, path, name);
}

static gboolean
load_folder(QbotTemplates *templates, const char *root, const char *within, int depth, GError **error)
{
    g_autofree char *folder = g_build_filename(root, within, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
    const char *child = NULL;

    if (listing == NULL)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "cannot read the site's templates: %s", cause->message);
    if (depth > MAX_FOLDER_DEPTH)
        return qbot_fail(error, QBOT_ERROR_CONFIG,
                         "%s: folders are nested too deeply; is there a loop of links?", folder);

    while ((child = g_dir_read_name(listing)) != NULL) {
        g_autofree char *relative = g_build_filename(within, child, NULL);
        g_autofree char *path = g_build_filename(root, relative, NULL);

        if (*child == '.' || *child == '#')
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR) ? !load_folder(templates, root, relative, depth + 1, error)
                                                  : !load_file(templates, path, relative, error))
            return FALSE;
    }
    return TRUE;
}

gboolean
qbot_templates_check(const QbotTemplates *templates, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    GHashTableIter each;
    gpointer name = NULL;

    g_hash_table_iter_init(&each, templates->entries);
    while (g_hash_table_iter_next(&each, &name, NULL)) {
        QbotMustacheOptions options = options_for(templates, name);
        const QbotMustache *template = find(name, templates);

        /* Rendering finds a template that always includes itself. */
        if (!qbot_mustache_check_partials(template, &options, error) ||
            !qbot_mustache_render(template, NULL, &options, g_string_truncate(out, 0), error))
            return FALSE;
    }
    return TRUE;
}

QbotTemplates *
qbot_templates_load(const char *site_folder, GError **error)
{
    g_autoptr(QbotTemplates) templates = g_new0(QbotTemplates, 1);

    templates->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    add_built_in(templates, RESOURCES);
    if (site_folder != NULL &&
        (!load_folder(templates, site_folder, "", 0, error) || !qbot_templates_check(templates, error)))
        return NULL;
    return g_steal_pointer(&templates);
}

void
qbot_templates_free(QbotTemplates *templates)
{
    if (templates == NULL)
        return;
    g_hash_table_unref(templates->entries);
    g_free(templates);
}

guint32
qbot_templates_checksum(const QbotTemplates *templates)
{
    return templates->checksum;
}

gboolean
qbot_templates_has(const QbotTemplates *templates, const char *name)
{
    return g_hash_table_contains(templates->entries, name);
}

char *
qbot_templates_render(const QbotTemplates *templates, const char *name, const json_t *values)
{
    QbotMustacheOptions options = options_for(templates, name);
    const QbotMustache *template = find(name, templates);
    GString *out = g_string_sized_new(200);
    g_autoptr(GError) error = NULL;

    if (template == NULL)
        g_critical("there is no template \"%s\"", name);
    else if (!qbot_mustache_render(template, values, &options, out, &error))
        g_warning("a message was cut short: %s", error->message);
    return g_strstrip(g_string_free(out, FALSE));
}
