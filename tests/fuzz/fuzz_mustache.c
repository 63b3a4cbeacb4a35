#include "bot/message/mustache.h"
#include "tests/fuzz/fuzz.h"

/* The input is its own partial, so that recursion and indentation are tried. */
static const QbotMustache *
find_partial(const char *name, gconstpointer template)
{
    return *name == 'p' ? template : NULL;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *source = fuzz_string(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(QbotMustache) template = qbot_mustache_parse(source, "input", &error);

    if (!fuzz_outcome(template != NULL, &error))
        return 0;

    g_autoptr(json_t) values =
        json_pack("{ss si sf sb s[{sn}s[i]]}", "s", "<é>\n", "i", 1, "r", 0.5, "f", FALSE, "a", "a", "x", 2);
    g_autoptr(GString) out = g_string_new(NULL);
    QbotMustacheOptions options = {
        .find_partial = find_partial, .data = template, .escape_html = TRUE, .chomp_inline_partials = TRUE};

    fuzz_outcome(qbot_mustache_check_partials(template, &options, &error), &error);
    fuzz_outcome(qbot_mustache_render(template, values, &options, out, &error), &error);
    g_assert_true(g_utf8_validate_len(out->str, out->len, NULL));
    g_assert_cmpuint(out->len, <, 2 * QBOT_MUSTACHE_MAX_OUTPUT);
    return 0;
}
