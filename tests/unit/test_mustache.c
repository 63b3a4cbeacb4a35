#include "bot/message/mustache.h"
#include "tests/unit/expect.h"

/* The official cases, https://github.com/mustache/spec, are run where they have been put here. */
#define SPEC_FOLDER "../shared/mustache-spec"

static const QbotMustache *
find_partial(const char *name, gconstpointer partials)
{
    return g_hash_table_lookup((GHashTable *)partials, name);
}

static char *
render(const char *source, const json_t *values, json_t *partials, GError **error)
{
    g_autoptr(GHashTable) parsed =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)qbot_mustache_free);
    QbotMustacheOptions options = {.find_partial = find_partial, .data = parsed, .escape_html = TRUE};
    g_autoptr(QbotMustache) template = qbot_mustache_parse(source, "main", error);
    g_autoptr(GString) out = g_string_new(NULL);
    const char *name = NULL;
    json_t *partial = NULL;

    json_object_foreach (partials, name, partial)
        g_hash_table_insert(parsed, g_strdup(name),
                            qbot_mustache_parse(json_string_value(partial), name, NULL));
    if (template == NULL || !qbot_mustache_render(template, values, &options, out, error))
        return NULL;
    return g_strdup(out->str);
}

static void
test_official_cases(void)
{
    const char *const files[] = {"comments", "delimiters", "interpolation",
                                 "inverted", "partials",   "sections"};
    guint count = 0;

    if (!g_file_test(SPEC_FOLDER, G_FILE_TEST_IS_DIR)) {
        g_test_skip("the specification is not in " SPEC_FOLDER);
        return;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_strdup_printf(SPEC_FOLDER "/%s.json", files[i]);
        g_autoptr(json_t) spec = json_load_file(path, 0, NULL);
        json_t *test = NULL;
        gsize index = 0;

        json_array_foreach (json_object_get(spec, "tests"), index, test) {
            assert_text(render(json_string_value(json_object_get(test, "template")),
                               json_object_get(test, "data"), json_object_get(test, "partials"), NULL),
                        json_string_value(json_object_get(test, "expected")));
            count++;
        }
    }
    g_assert_cmpuint(count, >=, 136);
}

static void
test_each_kind_of_tag(void)
{
    static const char *const cases[][2] = {
        {"{{name}} {{{name}}} {{& name }}", "&lt;a&#39;{{id}}&gt; <a'{{id}}> <a'{{id}}>"},
        {"{{id}} {{share}} {{held}} [{{missing}}{{jobs}}]", "4701 0.25 true []"},
        {"{{#jobs}}{{id}}/{{qos.name}} {{/jobs}}", "1/long 4701/long "},
        {"{{#zero}}a{{/zero}}{{#blank}}b{{/blank}}{{#none}}c{{/none}}{{^zero}}d{{/zero}}{{^jobs}}e{{/jobs}}",
         "d"},
        {"a\r\n  {{#id}} \r\n{{.}}\r\n{{/id}}\r\n{{! one\ntwo }}\nb", "a\r\n4701\r\nb"},
        {"{{=<% %>=}}{{id}} <%id%>", "{{id}} 4701"},
        {" {{>outer}}\nend", " top\n   4701\n   two\n bottom\nend"},
        {"[{{>inner}}{{>absent}}]", "[4701\ntwo\n]"},
    };
    g_autoptr(json_t) values =
        json_pack("{ss si sf sb si ss s[] s{ss} s[{si}{}]}", "name", "<a'{{id}}>", "id", 4701, "share", 0.25,
                  "held", TRUE, "zero", 0, "blank", "", "none", "qos", "name", "long", "jobs", "id", 1);
    g_autoptr(json_t) partials =
        json_pack("{ss ss}", "outer", "top\n  {{>inner}}\nbottom\n", "inner", "{{id}}\ntwo\n");

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_text(render(cases[i][0], values, partials, NULL), cases[i][1]);
}

static void
test_a_broken_template_is_refused_by_line(void)
{
    static const char *const cases[][2] = {
        {"a\n{{name", "main:2: a tag is not closed by }}"},
        {"a\n{{name} and\n{{id}}", "main:2: a tag must hold one name*"},
        {"{{{name}}", "main:1: a tag is not closed by }}}"},
        {"{{}}", "main:1: a tag must hold one name*"},
        {"{{#if held}}{{/if}}", "main:1: a tag must hold one name*"},
        {"{{!\n}}\n{{#jobs}}\n\n", "main:3: section \"jobs\" is not closed*"},
        {"{{#a}}\n{{#b}}\n{{/a}}", "main:3: {{/a}} comes while section \"b\" of line 2 is still open"},
        {"{{/a}}", "main:1: {{/a}} closes no section"},
        {"{{=|=}}", "main:1: give two delimiters*"},
        {"{{<base}}{{/base}}", "main:1: inheritance is not supported*"},
        {"a\ncaf\xe9", "main:2: this is not UTF-8*"},
    };
    g_autoptr(GError) error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_text(render(cases[i][0], NULL, NULL, &error), NULL);
        assert_complaint(&error, QBOT_ERROR_CONFIG, cases[i][1]);
    }
}

static char *
nest(int depth, const char *middle)
{
    GString *source = g_string_new(middle);

    for (int i = 0; i < depth; i++)
        g_string_append(g_string_prepend(source, "{{#a}}"), "{{/a}}");
    return g_string_free(source, FALSE);
}

static void
test_limits(void)
{
    g_autofree char *deepest = nest(QBOT_MUSTACHE_MAX_DEPTH, "x");
    g_autofree char *too_deep = nest(QBOT_MUSTACHE_MAX_DEPTH + 1, "x");
    g_autofree char *silent = nest(40, "");
    g_autofree char *loud = nest(40, "the same few words, again and again");
    g_autoptr(json_t) once = json_pack("{sb}", "a", TRUE);
    g_autoptr(json_t) twice = json_pack("{s[ii]}", "a", 1, 2);
    g_autoptr(json_t) partials = json_pack("{ss}", "self", "x\n{{>self}}");
    g_autoptr(GError) error = NULL;

    assert_text(render(deepest, once, NULL, NULL), "x");
    assert_text(render(too_deep, once, NULL, &error), NULL);
    assert_complaint(&error, QBOT_ERROR_CONFIG, "main:1: sections are nested more than 64 deep");
    assert_text(render("{{>self}}", NULL, partials, &error), NULL);
    assert_complaint(&error, QBOT_ERROR_CONFIG, "self:1: *does one include itself?");
    assert_text(render(silent, twice, NULL, &error), NULL);
    assert_complaint(&error, QBOT_ERROR_CONFIG, "main:1: rendering takes more than * steps");
    assert_text(render(loud, twice, NULL, &error), NULL);
    assert_complaint(&error, QBOT_ERROR_CONFIG, "main:1: the text grows beyond 4 MiB");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mustache/official-cases", test_official_cases);
    g_test_add_func("/mustache/tags", test_each_kind_of_tag);
    g_test_add_func("/mustache/broken", test_a_broken_template_is_refused_by_line);
    g_test_add_func("/mustache/limits", test_limits);
    return g_test_run();
}
