#include "bot/message/templates.h"
#include "tests/unit/expect.h"
#include "tests/unit/scratch.h"

#include <glib/gstdio.h>

/* Returns: (transfer full): its path. */
static char *
write_file(const char *name, const char *contents)
{
    char *path = g_build_filename(scratch_folder(), name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(g_file_set_contents(path, contents, -1, NULL));
    return path;
}

static void
test_every_built_in_template_is_sound(void)
{
    g_autoptr(QbotTemplates) templates = qbot_templates_load(NULL, NULL);
    g_autoptr(GError) error = NULL;

    qbot_templates_check(templates, &error);
    g_assert_no_error(error);
    g_assert_true(qbot_templates_has(templates, "reasons/Priority"));
    g_assert_false(qbot_templates_has(templates, "reasons"));
}

static void
test_lines_are_short(gconstpointer folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    g_assert_nonnull(listing);
    for (const char *name = NULL; (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *source = NULL;

        if (!g_file_get_contents(path, &source, NULL, NULL))
            test_lines_are_short(path);
        else if (g_regex_match_simple(".{121}", source, 0, 0))
            g_error("%s has a line of over 120 characters; docs/templates.md says how to break one", path);
    }
}

static void
test_a_site_overrides_templates_and_partials(void)
{
    g_free(write_file("reasons/Priority.mustache",
                      "\xEF\xBB\xBF{{#job}}\r\nJob {{>reasons/None}} waits.\r\n{{/job}}\r\nSorry.\r\n\r\n"));
    g_free(write_file("reasons/None.mustache", "{{job}}\r\n"));

    const char *const ignored[] = {
        "README.md",           "reasons/None.mustache~",  "reasons/None.mustache.bak",
        ".git/stray.mustache", "reasons/.#None.mustache", "reasons/#None.mustache#"};
    for (gsize i = 0; i < G_N_ELEMENTS(ignored); i++)
        g_free(write_file(ignored[i], "{{broken"));

    g_autoptr(GError) error = NULL;
    g_autoptr(QbotTemplates) built_in = qbot_templates_load(NULL, NULL);
    g_autoptr(QbotTemplates) templates = qbot_templates_load(scratch_folder(), &error);
    g_autoptr(json_t) values = json_pack("{ss}", "job", "<a&b>");
    g_autofree char *untouched = qbot_templates_render(built_in, "reasons/Resources", values);

    g_assert_no_error(error);
    assert_text(qbot_templates_render(templates, "reasons/Priority", values), "Job <a&b> waits.\nSorry.");
    assert_text(qbot_templates_render(templates, "reasons/Resources", values), untouched);
}

static void
test_a_bad_site_template_is_refused_by_file(void)
{
    static const char *const cases[][3] = {
        {"reasons/None.mustache", "a\r\n{{#job}}\r\n",
         "*/reasons/None.mustache:2: section \"job\" is not closed*"},
        {"reasons/None.mustache", "a\n{{#no}}{{>nope}}{{/no}}",
         "*/None.mustache:2: there is no template \"nope\"*"},
        {"reasons/None.mustache", "{{>reasons/None}}", "*/None.mustache:1: *include itself?"},
        {"reasons/Priorty.mustache", "", "*/Priorty.mustache: *did you mean \"reasons/Priority\"?"},
        {"reasons/None.mustache.txt", "", "*/None.mustache.txt: *must be called reasons/None.mustache"},
        {"reasons/None.moustache", "", "*/None.moustache: *must be called reasons/None.mustache"},
    };
    g_autoptr(GError) error = NULL;

    g_assert_null(qbot_templates_load("/nonexistent", &error));
    assert_complaint(&error, QBOT_ERROR_CONFIG, "cannot read the site's templates: */nonexistent*");

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = write_file(cases[i][0], cases[i][1]);

        g_assert_null(qbot_templates_load(scratch_folder(), &error));
        assert_complaint(&error, QBOT_ERROR_CONFIG, cases[i][2]);
        g_assert_cmpint(g_unlink(path), ==, 0);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/templates/built-in", test_every_built_in_template_is_sound);
    g_test_add_data_func("/templates/lines-are-short", "templates", test_lines_are_short);
    g_test_add_func("/templates/site", test_a_site_overrides_templates_and_partials);
    g_test_add_func("/templates/refused", test_a_bad_site_template_is_refused_by_file);
    return g_test_run();
}
