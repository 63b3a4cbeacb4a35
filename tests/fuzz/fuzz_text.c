#include "bot/base/text.h"
#include "tests/fuzz/fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *bytes = fuzz_string(data, size);
    g_autofree char *line = qbot_text_line(bytes, 30);
    g_autofree char *again = qbot_text_line(line, 30);
    g_autofree char *paragraphs = qbot_text_paragraphs(bytes, G_MAXSIZE);
    g_autofree char *wrapped = qbot_text_wrap(paragraphs, 2, 20);

    g_assert_true(g_utf8_validate(line, -1, NULL) && g_utf8_validate(wrapped, -1, NULL));
    g_assert_cmpint(g_utf8_strlen(line, -1), <=, 30);
    g_assert_cmpstr(again, ==, line);
    for (const char *at = line; *at != '\0'; at = g_utf8_next_char(at))
        g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
    return 0;
}
