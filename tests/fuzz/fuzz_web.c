/* What a stranger can send to the web page: the first line is a path, the second a content type, and the rest
 * a form. */
#include "bot/web/http.h"
#include "tests/fuzz/fuzz.h"

#include <gmime/gmime.h>

static const QbotLinkKey key = {{1, 2, 3}};

static void
check_field(gpointer name, gpointer value, G_GNUC_UNUSED gpointer data)
{
    g_assert_true(g_utf8_validate(name, -1, NULL) && g_utf8_validate(value, -1, NULL));
}

static void
try_form(const char *content_type, const char *body, gsize length)
{
    const QbotWebRequest request = {.content_type = content_type, .body = body, .body_length = length};
    g_autoptr(GHashTable) form = qbot_web_parse_form(&request);

    g_hash_table_foreach(form, check_field, NULL);
}

/* Whatever the user's name, a link reads back as it was made, and none of it survives redaction. */
static void
try_round_trip(const char *user)
{
    QbotLink made = {.kind = QBOT_LINK_PAGE, .expires = 1}, read;

    g_strlcpy(made.user, user, sizeof made.user);

    g_autofree char *path = qbot_link_sign(&made, &key);
    g_autofree char *redacted = qbot_link_redact(path);

    g_assert_true(qbot_link_verify(path, &key, &read) == (*user != '\0'));
    g_assert_true(*user == '\0' || g_str_equal(read.user, made.user));
    g_assert_cmpstr(redacted, ==, "/me/…");
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static gboolean is_ready = FALSE;
    g_autofree char *text = fuzz_string(data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 3);
    QbotLink link;

    if (!is_ready)
        g_mime_init();
    is_ready = TRUE;
    if (g_strv_length(lines) < 3 || size > QBOT_WEB_MAX_BODY)
        return 0;

    gsize skipped = strlen(lines[0]) + strlen(lines[1]) + 2;

    g_assert_false(qbot_web_find_link(lines[0], "https://example.edu/qbot", &key, &link));
    try_round_trip(lines[0]);
    try_form(lines[1], (const char *)data + skipped, size - skipped);
    return 0;
}
