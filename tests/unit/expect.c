#include "tests/unit/expect.h"

void
assert_text(char *taken, const char *expected)
{
    g_autofree char *text = taken;

    g_assert_cmpstr(text, ==, expected);
}

void
assert_complaint(GError **error, int code, const char *pattern)
{
    g_assert_error(*error, QBOT_ERROR, code);
    if (!g_pattern_match_simple(pattern, (*error)->message))
        g_error("\"%s\" does not match \"%s\"", (*error)->message, pattern);
    g_clear_error(error);
}
