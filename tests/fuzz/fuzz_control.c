/* The bytes of the API, as the daemon and the client each read them. */
#include "bot/control/protocol.h"
#include "tests/fuzz/fuzz.h"

static void
try_call(const char *target, const char *body, gsize length)
{
    g_autoptr(GError) error = NULL;
    g_auto(QbotCall) call = {0};

    if (qbot_call_parse(target, body, length, &call, &error)) {
        g_assert_true(json_is_object(call.body));
    } else {
        g_auto(QbotReply) refusal = qbot_reply_from_error(error);

        g_assert_cmpuint(refusal.status, >=, 400);
        g_assert_nonnull(refusal.body);
    }
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_string(data, size);
    g_autoptr(GError) error = NULL;
    g_auto(QbotPayload) payload = {0};

    try_call("POST /v1/set", (const char *)data, size);
    if (fuzz_outcome(qbot_payload_unpack(QBOT_PAYLOAD_REQUEST, (const char *)data, size, &payload, &error),
                     &error))
        try_call(payload.heading, payload.body->str, payload.body->len);

    QbotReply reply = {.status = size % 2 == 0 ? 200 : 400, .body = text};
    g_autoptr(json_t) answer = qbot_reply_read(&reply, &error);
    fuzz_outcome(answer != NULL, &error);
    return 0;
}
