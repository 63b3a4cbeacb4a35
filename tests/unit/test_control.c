#include "bot/control/desk.h"
#include "bot/control/lobby.h"
#include "bot/control/protocol.h"
#include "bot/control/rate.h"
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
test_parcels(void)
{
    g_autoptr(GString) bytes = qbot_parcel_pack(QBOT_PARCEL_REQUEST, "n0nce", "POST /v1/x", "a\nb", 3);
    g_auto(QbotParcel) parcel = {0};
    GError *error = NULL;

    for (gsize length = 0; length < bytes->len - 3; length++)
        g_assert_false(qbot_parcel_unpack(QBOT_PARCEL_REQUEST, bytes->str, length, &parcel, NULL));
    g_assert_false(qbot_parcel_unpack(QBOT_PARCEL_ANSWER, bytes->str, bytes->len, &parcel, &error));
    assert_complaint(&error, QBOT_ERROR_DENIED, "*not made for qbot");

    g_assert_true(qbot_parcel_unpack(QBOT_PARCEL_REQUEST, bytes->str, bytes->len, &parcel, NULL));
    g_assert_cmpstr(parcel.nonce, ==, "n0nce");
    g_assert_cmpstr(parcel.heading, ==, "POST /v1/x");
    g_assert_cmpstr(parcel.body->str, ==, "a\nb");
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
    QbotRate rate = QBOT_RATE_INIT(3, 100);

    for (int i = 0; i < 3; i++)
        g_assert_cmpint(qbot_rate_take(&rate, "ana", 1000), ==, 0);
    g_assert_cmpint(qbot_rate_take(&rate, "ana", 1000), ==, 100);
    g_assert_cmpint(qbot_rate_take(&rate, "ben", 1000), ==, 0);
    g_assert_cmpint(qbot_rate_take(&rate, "ana", 1099), ==, 1);
    g_assert_cmpint(qbot_rate_take(&rate, "ana", 1100), ==, 0);
    g_assert_cmpint(qbot_rate_take(&rate, "ana", 1100), ==, 100);

    for (int i = 0; i < 10000; i++) {
        g_autofree char *passer_by = g_strdup_printf("%d", i);

        qbot_rate_take(&rate, passer_by, 2000 + 10 * i);
    }
    g_assert_cmpuint(g_hash_table_size(rate.rested_at), <, 200);
    qbot_rate_clear(&rate);
}

static void
test_a_full_lobby_turns_out_the_greediest(void)
{
    QbotLobby *lobby = qbot_lobby_new();
    char guests[2 * QBOT_LOBBY_SIZE];

    g_assert_null(qbot_lobby_enter(lobby, &guests[0], "ana"));
    for (int i = 1; i < QBOT_LOBBY_SIZE; i++)
        g_assert_null(qbot_lobby_enter(lobby, &guests[i], "ben"));
    for (int i = 0; i < QBOT_LOBBY_SIZE; i++)
        g_assert_true(qbot_lobby_enter(lobby, &guests[QBOT_LOBBY_SIZE + i], i == 0 ? "cho" : "ben") ==
                      &guests[i < QBOT_LOBBY_SIZE - 1 ? i + 1 : i + 2]);
    g_assert_true(qbot_lobby_leave(lobby, &guests[0], "ana"));
    g_assert_true(qbot_lobby_leave(lobby, &guests[QBOT_LOBBY_SIZE], "cho"));
    g_assert_false(qbot_lobby_leave(lobby, &guests[1], "ben"));
    qbot_lobby_free(lobby);
}

static void
test_the_desk_keeps_places_for_others(void)
{
    QbotDesk *desk = qbot_desk_new();
    int admitted = 0;

    for (int i = 0; i < QBOT_DESK_PLACES_EACH; i++)
        g_assert_true(qbot_desk_admit(desk, "ana", QBOT_CALLER_USER));
    g_assert_false(qbot_desk_admit(desk, "ana", QBOT_CALLER_USER));
    qbot_desk_release(desk, "ana");
    g_assert_true(qbot_desk_admit(desk, "ana", QBOT_CALLER_USER));

    for (int i = 0; i < 1000; i++) {
        g_autofree char *address = g_strdup_printf("address %d", i);

        admitted += qbot_desk_admit(desk, address, QBOT_CALLER_UNKNOWN);
    }
    g_assert_cmpint(admitted, ==, QBOT_DESK_PLACES / 2 - QBOT_DESK_PLACES_EACH);
    g_assert_true(qbot_desk_admit(desk, "ben", QBOT_CALLER_USER));

    for (int i = 0; i < 10 * QBOT_DESK_BURST; i++) {
        g_assert_true(qbot_desk_admit(desk, "root", QBOT_CALLER_TRUSTED));
        qbot_desk_release(desk, "root");
    }
    qbot_desk_free(desk);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/control/requests", test_requests);
    g_test_add_func("/control/parcels", test_parcels);
    g_test_add_func("/control/errors-keep-their-code", test_errors_keep_their_code);
    g_test_add_func("/control/rate", test_rate);
    g_test_add_func("/control/a-full-lobby-turns-out-the-greediest",
                    test_a_full_lobby_turns_out_the_greediest);
    g_test_add_func("/control/the-desk-keeps-places-for-others", test_the_desk_keeps_places_for_others);
    return g_test_run();
}
