#include "bot/base/file.h"

#include "bot/base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static gboolean
read_text(const char *path, gsize max_bytes, GString *text, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    char block[4096];
    gsize length = 0;

    /* g_file_get_contents() has no size limit, and a wrong path may name a file of any size. */
    while (file != NULL && text->len <= max_bytes && (length = fread(block, 1, sizeof block, file)) > 0)
        g_string_append_len(text, block, (gssize)length);

    if (file == NULL || ferror(file))
        return qbot_fail(error, QBOT_ERROR_CONFIG, "cannot read %s: %s", path, g_strerror(errno));
    if (text->len > max_bytes)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "%s is larger than the %" G_GSIZE_FORMAT " KiB allowed",
                         path, max_bytes / 1024);
    if (strlen(text->str) != text->len)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "%s is binary or UTF-16; save it as UTF-8 text", path);
    return TRUE;
}

char *
qbot_file_read(const char *path, gsize max_bytes, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    return read_text(path, max_bytes, text, error) ? g_strdup(qbot_text_skip_bom(text->str)) : NULL;
}
