#include "bot/web/http.h"

#include <gmime/gmime.h>
#include <string.h>

void
qbot_web_response_clear(QbotWebResponse *response)
{
    g_clear_pointer(&response->html, g_free);
    g_clear_pointer(&response->policy, g_free);
    g_clear_pointer(&response->location, g_free);
}

gboolean
qbot_web_find_link(const char *path, const char *url, const QbotLinkKey *key, QbotLink *link)
{
    g_autofree char *prefix = NULL;

    g_uri_split(url, G_URI_FLAGS_ENCODED, NULL, NULL, NULL, NULL, &prefix, NULL, NULL, NULL);
    return (prefix != NULL && *prefix != '\0' && g_str_has_prefix(path, prefix) &&
            qbot_link_verify(path + strlen(prefix), key, link)) ||
           qbot_link_verify(path, key, link);
}

static void
add_field(gpointer name, gpointer value, gpointer fields)
{
    g_hash_table_insert(fields, g_utf8_make_valid(name, -1), g_strstrip(g_utf8_make_valid(value, -1)));
}

static void
parse_urlencoded(const QbotWebRequest *request, GHashTable *fields)
{
    g_autofree char *body = g_strndup(request->body, request->body_length);
    g_autoptr(GHashTable) parsed = g_uri_parse_params(body, -1, "&", G_URI_PARAMS_WWW_FORM, NULL);

    if (parsed != NULL)
        g_hash_table_foreach(parsed, add_field, fields);
}

static void
add_part(G_GNUC_UNUSED GMimeObject *parent, GMimeObject *part, gpointer fields)
{
    const char *name = g_mime_object_get_content_disposition_parameter(part, "name");
    g_autofree char *value =
        GMIME_IS_TEXT_PART(part) ? g_mime_text_part_get_text(GMIME_TEXT_PART(part)) : NULL;

    if (name != NULL && value != NULL)
        add_field((gpointer)name, value, fields);
}

/* Mail providers may send a one-click unsubscribe in this encoding, which is that of a mail's parts. */
static void
parse_multipart(const QbotWebRequest *request, GHashTable *fields)
{
    GMimeStream *stream = g_mime_stream_mem_new();

    g_mime_stream_printf(stream, "Content-Type: %s\r\n\r\n", request->content_type);
    g_mime_stream_write(stream, request->body, request->body_length);
    g_mime_stream_reset(stream);

    GMimeParser *parser = g_mime_parser_new_with_stream(stream);
    GMimeObject *form = g_mime_parser_construct_part(parser, NULL);

    if (GMIME_IS_MULTIPART(form))
        g_mime_multipart_foreach(GMIME_MULTIPART(form), add_part, fields);
    g_clear_object(&form);
    g_object_unref(parser);
    g_object_unref(stream);
}

GHashTable *
qbot_web_parse_form(const QbotWebRequest *request)
{
    static const char multipart[] = "multipart/form-data";
    GHashTable *fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    if (request->content_type != NULL &&
        g_ascii_strncasecmp(request->content_type, multipart, strlen(multipart)) == 0)
        parse_multipart(request, fields);
    else
        parse_urlencoded(request, fields);
    return fields;
}
