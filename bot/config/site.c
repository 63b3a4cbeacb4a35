#include "bot/config/site.h"

#include "bot/base/suggest.h"

/* In the order of QbotChangeKind's bits. */
static const char *const kind_names[] = {"partition", "qos", "account", "dependency", "time", "size", NULL};

gboolean
qbot_site_may_suggest(const QbotSite *site, const char *name)
{
    for (char **ruled_out = site->never_suggest; *ruled_out != NULL; ruled_out++) {
        if (g_ascii_strcasecmp(*ruled_out, name) == 0)
            return FALSE;
    }
    return TRUE;
}

gboolean
qbot_change_kind_parse(const char *word, guint *kinds, GError **error)
{
    for (guint i = 0; kind_names[i] != NULL; i++) {
        if (g_ascii_strcasecmp(word, kind_names[i]) == 0) {
            *kinds |= 1U << i;
            return TRUE;
        }
    }

    const char *meant = qbot_suggest(word, kind_names);
    g_autofree char *all = g_strjoinv(", ", (GStrv)kind_names);

    if (meant != NULL)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "\"%.40s\" is not a kind of change; did you mean %s?",
                         word, meant);
    return qbot_fail(error, QBOT_ERROR_CONFIG, "\"%.40s\" is not a kind of change; the kinds are %s", word,
                     all);
}

json_t *
qbot_site_to_json(const QbotSite *site)
{
    json_t *names = json_array(), *kinds = json_array();

    for (char **name = site->never_suggest; *name != NULL; name++)
        json_array_append_new(names, json_string(*name));
    for (guint i = 0; kind_names[i] != NULL; i++) {
        if (site->never_change & (1U << i))
            json_array_append_new(kinds, json_string(kind_names[i]));
    }
    return json_pack("{ss? so so}", "support", site->support, "never_suggest", names, "never_change", kinds);
}

gboolean
qbot_site_is_complete(const QbotSite *site)
{
    return site->support != NULL && *site->never_suggest != NULL && site->never_change != 0;
}

static GStrv
read_words(const json_t *array)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    for (gsize i = 0; i < json_array_size(array); i++) {
        if (json_is_string(json_array_get(array, i)))
            g_strv_builder_add(words, json_string_value(json_array_get(array, i)));
    }
    return g_strv_builder_end(words);
}

void
qbot_site_fill_in(QbotSite *site, const json_t *from)
{
    if (site->support == NULL)
        site->support = g_strdup(json_string_value(json_object_get(from, "support")));
    if (*site->never_suggest == NULL) {
        g_strfreev(site->never_suggest);
        site->never_suggest = read_words(json_object_get(from, "never_suggest"));
    }
    if (site->never_change == 0) {
        g_auto(GStrv) kinds = read_words(json_object_get(from, "never_change"));

        /* A newer daemon may name a kind that this release lacks. */
        for (char **kind = kinds; *kind != NULL; kind++)
            qbot_change_kind_parse(*kind, &site->never_change, NULL);
    }
}
