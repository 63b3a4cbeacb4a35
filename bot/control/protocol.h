/* The formats of requests and answers, for client and server alike. There is no I/O here, so a fuzzer can
 * call all of it. */
#pragma once

#include "bot/base/base.h"

enum {
    QBOT_MAX_REQUEST = 64 * 1024,
    QBOT_MAX_ENCODED_REQUEST = 96 * 1024, /* the same in base64, with room for MUNGE's own fields */
    QBOT_MAX_NESTING = 8,
    QBOT_MAX_ANSWER = 256 * 1024 * 1024,
    QBOT_HTTP_BUSY = 429, /* nothing was done, so the request may be made again */
};

/* What a caller asks for. */
typedef struct {
    char *route; /* the NAME of /v1/NAME */
    json_t *body;
} QbotCall;

void qbot_call_clear(QbotCall *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotCall, qbot_call_clear)

/* target is "POST /v1/NAME"; body is a JSON object, or empty. */
gboolean qbot_call_parse(const char *target, const char *body, gsize length, QbotCall *call, GError **error);

/* What travels inside a MUNGE credential: a line each for a tag, a nonce and a heading, and then the body.
 * The nonce is a random word that ties an answer to its request. */
typedef enum {
    QBOT_PAYLOAD_REQUEST, /* its heading is the target */
    QBOT_PAYLOAD_ANSWER,  /* its heading is "PART/PARTS STATUS" */
} QbotPayloadKind;

typedef struct {
    char *nonce, *heading;
    GString *body;
} QbotPayload;

GString *qbot_payload_pack(QbotPayloadKind kind, const char *nonce, const char *heading, const char *body,
                           gsize length);
gboolean qbot_payload_unpack(QbotPayloadKind kind, const char *bytes, gsize length, QbotPayload *payload,
                             GError **error);
void qbot_payload_clear(QbotPayload *payload);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotPayload, qbot_payload_clear)

/* An HTTP answer. */
typedef struct {
    guint status;
    char *body;
} QbotReply;

void qbot_reply_clear(QbotReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotReply, qbot_reply_clear)

QbotReply qbot_reply_from_json(guint status, const json_t *value);
QbotReply qbot_reply_from_error(const GError *error);

/* For the server's own refusals, such as "busy", whose status and code no route uses. */
QbotReply qbot_reply_refusal(guint status, const char *code, const char *message);

/* The answer, or the error that it carries. */
json_t *qbot_reply_read(const QbotReply *reply, GError **error);

/* A request's string field; NULL where it is absent or no string. */
const char *qbot_json_text(const json_t *object, const char *key);

/* The same for a whole number, which is then 0. */
gint64 qbot_json_number(const json_t *object, const char *key);
