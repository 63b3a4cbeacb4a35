#include "bot/control/protocol.h"

#include <string.h>

#define TARGET_PREFIX "POST /v1/"

enum {
    MAX_LINE = 100
};

static const char *const tags[] = {
    [QBOT_PAYLOAD_REQUEST] = "qbot request 1",
    [QBOT_PAYLOAD_ANSWER] = "qbot answer 1",
};

static const struct {
    const char *name;
    guint status;
} errors[] = {
    [QBOT_ERROR_FAILED] = {"failed", 500},       [QBOT_ERROR_USAGE] = {"usage", 400},
    [QBOT_ERROR_CONFIG] = {"config", 500},       [QBOT_ERROR_DENIED] = {"denied", 403},
    [QBOT_ERROR_NOT_FOUND] = {"not-found", 404}, [QBOT_ERROR_UNAVAILABLE] = {"unavailable", 503},
    [QBOT_ERROR_CONFLICT] = {"conflict", 409},
};

void
qbot_call_clear(QbotCall *call)
{
    g_clear_pointer(&call->route, g_free);
    g_clear_pointer(&call->body, json_decref);
}

static gboolean
nests_too_deeply(const char *json, gsize length)
{
    gboolean in_string = FALSE;
    int depth = 0;

    for (gsize i = 0; i < length && depth <= QBOT_MAX_NESTING; i++) {
        if (json[i] == '"')
            in_string = !in_string;
        else if (in_string)
            i += json[i] == '\\';
        else
            depth += (json[i] == '[' || json[i] == '{') - (json[i] == ']' || json[i] == '}');
    }
    return depth > QBOT_MAX_NESTING;
}

gboolean
qbot_call_parse(const char *target, const char *body, gsize length, QbotCall *call, GError **error)
{
    json_error_t problem = {0};

    if (!g_str_has_prefix(target, TARGET_PREFIX))
        return qbot_fail(error, QBOT_ERROR_NOT_FOUND, "the API has GET /metrics and " TARGET_PREFIX "NAME");
    if (length > QBOT_MAX_REQUEST)
        return qbot_fail(error, QBOT_ERROR_USAGE, "a request may hold at most %d bytes", QBOT_MAX_REQUEST);
    if (nests_too_deeply(body, length))
        return qbot_fail(error, QBOT_ERROR_USAGE, "a request may nest at most %d deep", QBOT_MAX_NESTING);

    g_autoptr(json_t) value =
        length > 0 ? json_loadb(body, length, JSON_REJECT_DUPLICATES, &problem) : json_object();

    /* Jansson's own text quotes the input, which may be a secret. */
    if (!json_is_object(value))
        return qbot_fail(error, QBOT_ERROR_USAGE, "the request is not a JSON object (at byte %d)",
                         problem.position);
    *call = (QbotCall){g_strdup(target + strlen(TARGET_PREFIX)), g_steal_pointer(&value)};
    return TRUE;
}

GString *
qbot_payload_pack(QbotPayloadKind kind, const char *nonce, const char *heading, const char *body,
                  gsize length)
{
    GString *bytes = g_string_new(NULL);

    g_string_printf(bytes, "%s\n%s\n%s\n", tags[kind], nonce, heading);
    return g_string_append_len(bytes, body, (gssize)length);
}

/* A short line of printable ASCII, or NULL. */
static char *
take_line(const char **bytes, gsize *length)
{
    gsize end = 0;

    while (end < MIN(*length, MAX_LINE) && g_ascii_isprint((*bytes)[end]))
        end++;
    if (end == 0 || end == *length || (*bytes)[end] != '\n')
        return NULL;

    char *line = g_strndup(*bytes, end);

    *bytes += end + 1;
    *length -= end + 1;
    return line;
}

gboolean
qbot_payload_unpack(QbotPayloadKind kind, const char *bytes, gsize length, QbotPayload *payload,
                    GError **error)
{
    g_autofree char *tag = take_line(&bytes, &length);
    g_autofree char *nonce = take_line(&bytes, &length);
    g_autofree char *heading = take_line(&bytes, &length);

    if (heading == NULL || g_strcmp0(tag, tags[kind]) != 0)
        return qbot_fail(error, QBOT_ERROR_DENIED, "the credential was not made for qbot");
    *payload = (QbotPayload){g_steal_pointer(&nonce), g_steal_pointer(&heading),
                             g_string_new_len(bytes, (gssize)length)};
    return TRUE;
}

void
qbot_payload_clear(QbotPayload *payload)
{
    g_clear_pointer(&payload->nonce, g_free);
    g_clear_pointer(&payload->heading, g_free);
    if (payload->body != NULL)
        g_string_free(g_steal_pointer(&payload->body), TRUE);
}

void
qbot_reply_clear(QbotReply *reply)
{
    g_clear_pointer(&reply->body, g_free);
}

QbotReply
qbot_reply_from_json(guint status, const json_t *value)
{
    char *body = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY);

    if (body == NULL)
        return (QbotReply){
            500, g_strdup("{\"error\":{\"code\":\"failed\",\"message\":\"cannot write the answer\"}}")};
    return (QbotReply){status, body};
}

QbotReply
qbot_reply_refusal(guint status, const char *code, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_autoptr(json_t) value = json_pack("{s{ssss}}", "error", "code", code, "message", valid);

    return qbot_reply_from_json(status, value);
}

QbotReply
qbot_reply_from_error(const GError *error)
{
    gboolean is_ours = error->domain == QBOT_ERROR && (gsize)error->code < G_N_ELEMENTS(errors);
    int code = is_ours ? error->code : QBOT_ERROR_FAILED;

    return qbot_reply_refusal(errors[code].status, errors[code].name, error->message);
}

json_t *
qbot_reply_read(const QbotReply *reply, GError **error)
{
    g_autoptr(json_t) value = json_loads(reply->body, JSON_DECODE_ANY, NULL);
    const json_t *failure = json_object_get(value, "error");
    const char *message = qbot_json_text(failure, "message");
    int code = QBOT_ERROR_FAILED;

    if (reply->status == 200 && value != NULL)
        return g_steal_pointer(&value);
    for (gsize i = 0; i < G_N_ELEMENTS(errors); i++) {
        if (g_strcmp0(errors[i].name, qbot_json_text(failure, "code")) == 0)
            code = (int)i;
    }
    if (message != NULL)
        g_set_error_literal(error, QBOT_ERROR, code, message);
    else
        g_set_error(error, QBOT_ERROR, code, "the daemon's answer makes no sense (HTTP %u)", reply->status);
    return NULL;
}

const char *
qbot_json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

gint64
qbot_json_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}
