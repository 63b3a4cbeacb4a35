#include "bot/control/admission.h"
#include "bot/control/idle_connections.h"
#include "bot/control/protocol.h"
#include "bot/control/rate_limit.h"
#include "tests/unit/expect.h"

#include <string.h>

static gboolean
parses(const char *target, const char *body, GError **error)
{
    g_auto(QbotCall) call = {0};

    return qbot_call_parse(target, body, strlen(body), &call, error);
}

static void
test_requests(void)
{
    static const char *const bad[] = {
        "[]", "7", "{", "{\"a\":1,\"a\":2}", "{\"a\":\"\xff\"}", "{\"a\":\"\\u0000\"}", "{}x"};
    g_autofree char *huge = g_strnfill(QBOT_MAX_REQUEST + 1, ' ');
    g_auto(QbotCall) call = {0};
    GError *error = NULL;

    g_assert_true(qbot_call_parse("POST /v1/set", "{\"key\":\"alerts\"}junk", 16, &call, NULL));
    g_assert_cmpstr(call.route, ==, "set");
    g_assert_cmpstr(qbot_json_text(call.body, "key"), ==, "alerts");
    g_assert_true(parses("POST /v1/status", "", NULL));
    g_assert_true(parses("POST /v1/x", "{\"a\":[[[[[[[1]]]]]]],\"b\":\"\\\"[[[[[[[[[[\"}", NULL));

    g_assert_false(parses("POST /v1/x", "{\"a\":[[[[[[[[1]]]]]]]]}", &error));
    assert_complaint(&error, QBOT_ERROR_USAGE, "*at most 8 deep");
    g_assert_false(parses("POST /v1/x", huge, &error));
    assert_complaint(&error, QBOT_ERROR_USAGE, "*at most 65536 bytes");
    g_assert_false(parses("GET /v1/status", "", &error));
    assert_complaint(&error, QBOT_ERROR_NOT_FOUND, "*POST /v1/NAME");
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_assert_false(parses("POST /v1/x", bad[i], &error));
        assert_complaint(&error, QBOT_ERROR_USAGE, "*not a JSON object*");
    }
}

static void
test_payloads(void)
{
    g_autoptr(GString) bytes = qbot_payload_pack(QBOT_PAYLOAD_REQUEST, "n0nce", "POST /v1/x", "a\nb", 3);
    g_auto(QbotPayload) payload = {0};
    GError *error = NULL;

    for (gsize length = 0; length < bytes->len - 3; length++)
        g_assert_false(qbot_payload_unpack(QBOT_PAYLOAD_REQUEST, bytes->str, length, &payload, NULL));
    g_assert_false(qbot_payload_unpack(QBOT_PAYLOAD_ANSWER, bytes->str, bytes->len, &payload, &error));
    assert_complaint(&error, QBOT_ERROR_DENIED, "*not made for qbot");

    g_assert_true(qbot_payload_unpack(QBOT_PAYLOAD_REQUEST, bytes->str, bytes->len, &payload, NULL));
    g_assert_cmpstr(payload.nonce, ==, "n0nce");
    g_assert_cmpstr(payload.heading, ==, "POST /v1/x");
    g_assert_cmpstr(payload.body->str, ==, "a\nb");
}

static void
test_errors_keep_their_code(void)
{
    GError *error = NULL;

    for (int code = QBOT_ERROR_FAILED; code <= QBOT_ERROR_UNAVAILABLE; code++) {
        g_autoptr(GError) sent = g_error_new(QBOT_ERROR, code, "cut \xc3");
        g_auto(QbotReply) reply = qbot_reply_from_error(sent);

        g_assert_null(qbot_reply_read(&reply, &error));
        assert_complaint(&error, code, "cut \ufffd");
    }
    g_assert_null(qbot_reply_read(&(QbotReply){200, "<html>"}, &error));
    assert_complaint(&error, QBOT_ERROR_FAILED, "*makes no sense*");
}

static void
test_rate(void)
{
    QbotRateLimit rate = QBOT_RATE_LIMIT_INIT(3, 100);

    for (int i = 0; i < 3; i++)
        g_assert_cmpint(qbot_rate_limit_take(&rate, "ana", 1000), ==, 0);
    g_assert_cmpint(qbot_rate_limit_take(&rate, "ana", 1000), ==, 100);
    g_assert_cmpint(qbot_rate_limit_take(&rate, "ben", 1000), ==, 0);
    g_assert_cmpint(qbot_rate_limit_take(&rate, "ana", 1099), ==, 1);
    g_assert_cmpint(qbot_rate_limit_take(&rate, "ana", 1100), ==, 0);
    g_assert_cmpint(qbot_rate_limit_take(&rate, "ana", 1100), ==, 100);

    for (int i = 0; i < 10000; i++) {
        g_autofree char *passer_by = g_strdup_printf("%d", i);

        qbot_rate_limit_take(&rate, passer_by, 2000 + 10 * i);
    }
    g_assert_cmpuint(g_hash_table_size(rate.refilled_at), <, 200);
    qbot_rate_limit_clear(&rate);
}

static void
test_the_peer_with_most_idle_connections_loses_one(void)
{
    QbotIdleConnections *idle = qbot_idle_connections_new();
    char connections[2 * QBOT_MAX_IDLE_CONNECTIONS];

    g_assert_null(qbot_idle_connections_add(idle, &connections[0], "ana"));
    for (int i = 1; i < QBOT_MAX_IDLE_CONNECTIONS; i++)
        g_assert_null(qbot_idle_connections_add(idle, &connections[i], "ben"));
    for (int i = 0; i < QBOT_MAX_IDLE_CONNECTIONS; i++)
        g_assert_true(qbot_idle_connections_add(idle, &connections[QBOT_MAX_IDLE_CONNECTIONS + i],
                                                i == 0 ? "cho" : "ben") ==
                      &connections[i < QBOT_MAX_IDLE_CONNECTIONS - 1 ? i + 1 : i + 2]);
    g_assert_true(qbot_idle_connections_remove(idle, &connections[0], "ana"));
    g_assert_true(qbot_idle_connections_remove(idle, &connections[QBOT_MAX_IDLE_CONNECTIONS], "cho"));
    g_assert_false(qbot_idle_connections_remove(idle, &connections[1], "ben"));
    qbot_idle_connections_free(idle);
}

static void
test_admission_keeps_room_for_others(void)
{
    QbotAdmission *admission = qbot_admission_new();
    int admitted = 0;

    for (int i = 0; i < QBOT_ADMIT_EACH; i++)
        g_assert_true(qbot_admission_acquire(admission, "ana", QBOT_CALLER_USER));
    g_assert_false(qbot_admission_acquire(admission, "ana", QBOT_CALLER_USER));
    qbot_admission_release(admission, "ana");
    g_assert_true(qbot_admission_acquire(admission, "ana", QBOT_CALLER_USER));

    for (int i = 0; i < 1000; i++) {
        g_autofree char *address = g_strdup_printf("address %d", i);

        admitted += qbot_admission_acquire(admission, address, QBOT_CALLER_UNKNOWN);
    }
    g_assert_cmpint(admitted, ==, QBOT_ADMIT_TOTAL / 2 - QBOT_ADMIT_EACH);
    g_assert_true(qbot_admission_acquire(admission, "ben", QBOT_CALLER_USER));

    for (int i = 0; i < 10 * QBOT_ADMIT_BURST; i++) {
        g_assert_true(qbot_admission_acquire(admission, "root", QBOT_CALLER_TRUSTED));
        qbot_admission_release(admission, "root");
    }
    qbot_admission_free(admission);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/control/requests", test_requests);
    g_test_add_func("/control/payloads", test_payloads);
    g_test_add_func("/control/errors-keep-their-code", test_errors_keep_their_code);
    g_test_add_func("/control/rate", test_rate);
    g_test_add_func("/control/the-peer-with-most-idle-connections-loses-one",
                    test_the_peer_with_most_idle_connections_loses_one);
    g_test_add_func("/control/admission-keeps-room-for-others", test_admission_keeps_room_for_others);
    return g_test_run();
}
