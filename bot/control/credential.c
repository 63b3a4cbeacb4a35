#include "bot/control/credential.h"

#include <munge.h>
#include <string.h>

enum {
    LIFETIME_SECONDS = 60,  /* also how far two hosts' clocks may differ */
    PART_SIZE = 512 * 1024, /* MUNGE 0.5.15 cannot decode much more than 700,000 bytes */
};

static gboolean
fail_munge(munge_err_t result, munge_ctx_t context, GError **error)
{
    const char *detail = context != NULL ? munge_ctx_strerror(context) : NULL;

    return qbot_fail(error, result == EMUNGE_SOCKET ? QBOT_ERROR_UNAVAILABLE : QBOT_ERROR_DENIED, "MUNGE: %s",
                     detail != NULL ? detail : munge_strerror(result));
}

/* Frees bytes. */
static char *
encode(guint32 reader, GString *bytes, GError **error)
{
    munge_ctx_t context = munge_ctx_create();
    char *credential = NULL;
    munge_err_t result =
        context != NULL ? munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, (uid_t)reader) : EMUNGE_NO_MEMORY;

    if (result == EMUNGE_SUCCESS)
        result = munge_ctx_set(context, MUNGE_OPT_TTL, LIFETIME_SECONDS);
    if (result == EMUNGE_SUCCESS)
        result = munge_encode(&credential, context, bytes->str, (int)bytes->len);
    if (result != EMUNGE_SUCCESS)
        fail_munge(result, context, error);
    munge_ctx_destroy(context);
    g_string_free(bytes, TRUE);
    return credential;
}

static gboolean
decode(const char *credential, QbotPayloadKind kind, guint32 *writer, QbotPayload *payload, GError **error)
{
    munge_ctx_t context = munge_ctx_create();
    g_autofree void *bytes = NULL;
    int length = 0;
    uid_t uid = (uid_t)-1;
    munge_err_t result = munge_decode(credential, context, &bytes, &length, &uid, NULL);
    /* MUNGE gives the uid and the contents even of a replayed or expired credential, so the result must be
     * checked first. */
    gboolean is_good = result == EMUNGE_SUCCESS ? qbot_payload_unpack(kind, bytes, length, payload, error)
                                                : fail_munge(result, context, error);

    munge_ctx_destroy(context);
    if (is_good)
        *writer = uid;
    return is_good;
}

char *
qbot_credential_encode_request(guint32 daemon_uid, const char *nonce, const char *target, const char *body,
                               GError **error)
{
    return encode(daemon_uid, qbot_payload_pack(QBOT_PAYLOAD_REQUEST, nonce, target, body, strlen(body)),
                  error);
}

gboolean
qbot_credential_decode_request(const char *credential, guint32 *caller, QbotPayload *payload, GError **error)
{
    return decode(credential, QBOT_PAYLOAD_REQUEST, caller, payload, error);
}

char *
qbot_credential_encode_reply(guint32 caller, const char *nonce, const QbotReply *reply, GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    gsize length = strlen(reply->body);
    gsize parts = length / PART_SIZE + 1;

    for (gsize part = 0; part < parts; part++) {
        gsize start = part * PART_SIZE;
        g_autofree char *heading = g_strdup_printf("%zu/%zu %u", part + 1, parts, reply->status);
        GString *bytes = qbot_payload_pack(QBOT_PAYLOAD_ANSWER, nonce, heading, reply->body + start,
                                           MIN(length - start, PART_SIZE));
        g_autofree char *credential = encode(caller, bytes, error);

        if (credential == NULL)
            return NULL;
        g_string_append_printf(lines, "%s%s", part > 0 ? "\n" : "", credential);
    }
    return g_string_free(g_steal_pointer(&lines), FALSE);
}

gboolean
qbot_credential_decode_reply(const char *credentials, guint32 daemon_uid, const char *nonce, QbotReply *reply,
                             GError **error)
{
    g_auto(GStrv) lines = g_strsplit(credentials, "\n", QBOT_MAX_ANSWER / PART_SIZE);
    g_autoptr(GString) body = g_string_new(NULL);
    guint parts = g_strv_length(lines);
    guint status = 0;

    if (parts == 0)
        return qbot_fail(error, QBOT_ERROR_DENIED, "it is empty");
    for (guint part = 0; part < parts; part++) {
        g_autofree char *place = g_strdup_printf("%u/%u ", part + 1, parts);
        g_auto(QbotPayload) payload = {0};
        guint32 writer = 0;

        if (!decode(lines[part], QBOT_PAYLOAD_ANSWER, &writer, &payload, error))
            return FALSE;
        if (writer != daemon_uid)
            return qbot_fail(error, QBOT_ERROR_DENIED, "user %u wrote it, and the daemon is user %u", writer,
                             daemon_uid);
        if (!g_str_equal(payload.nonce, nonce) || !g_str_has_prefix(payload.heading, place))
            return qbot_fail(error, QBOT_ERROR_DENIED, "it is not the whole answer to this request");
        status = (guint)g_ascii_strtoull(payload.heading + strlen(place), NULL, 10);
        g_string_append_len(body, payload.body->str, (gssize)payload.body->len);
    }
    *reply = (QbotReply){status, g_string_free(g_steal_pointer(&body), FALSE)};
    return TRUE;
}
