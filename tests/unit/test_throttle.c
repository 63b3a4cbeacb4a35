/* When a worker may send, in simulated time. */
#include "bot/daemon/throttle.h"

#define SECONDS(count) ((gint64)(count)*G_USEC_PER_SEC)

static gboolean
note(QbotThrottle *throttle, QbotTry try, QbotSendResult result, gint64 now)
{
    return qbot_throttle_note(throttle, &try, &(QbotOutcome){.result = result}, now);
}

static QbotTry
alert_for(const char *user)
{
    return (QbotTry){.user = user, .turn = QBOT_TURN_URGENT, .first = TRUE};
}

static gint64
allowed(const QbotThrottle *throttle, QbotTry try)
{
    return qbot_throttle_allows_at(throttle, &try);
}

static void
test_outage(void)
{
    static const gint64 delays[] = {10, 20, 40, 80, 160, 320, 640, 900, 900};
    g_autoptr(QbotThrottle) throttle = qbot_throttle_new();
    gint64 now = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(delays); i++) {
        g_autofree char *user = g_strdup_printf("u%zu", i);

        g_assert_true(note(throttle, alert_for(user), i % 2 ? QBOT_SEND_OPERATOR : QBOT_SEND_RETRY, now));
        now += SECONDS(delays[i]);
        g_assert_cmpint(allowed(throttle, alert_for("ana")), ==, now);
    }
    g_assert_false(note(throttle, alert_for("ana"), QBOT_SEND_DELIVERED, now));
    g_assert_cmpint(allowed(throttle, alert_for("u1")), <=, now);
    note(throttle, alert_for("ana"), QBOT_SEND_RETRY, now);
    g_assert_cmpint(qbot_throttle_backoff_ends(throttle), ==, now + SECONDS(10));
    g_assert_cmpint(qbot_backoff(G_MAXINT64), ==, 900);
}

static void
test_retry_after(void)
{
    g_autoptr(QbotThrottle) throttle = qbot_throttle_new();
    const QbotTry again = {.user = "ana"};

    qbot_throttle_note(throttle, &again, &(QbotOutcome){.result = QBOT_SEND_RETRY, .retry_after = 1800}, 0);
    g_assert_cmpint(allowed(throttle, alert_for("ben")), ==, SECONDS(1800));
    qbot_throttle_end_backoff(throttle);
    g_assert_cmpint(qbot_throttle_earliest(throttle), ==, SECONDS(1800));
    g_assert_cmpint(qbot_retry_delay(1, &(QbotOutcome){.retry_after = G_MAXINT64}), ==, QBOT_DAY);
}

static void
test_bad_message_blocks_no_other(void)
{
    g_autoptr(QbotThrottle) throttle = qbot_throttle_new();

    for (int try = 0; try < 20; try++)
        note(throttle, (QbotTry){.user = "ana", .first = try % 2 == 0}, QBOT_SEND_RETRY, 0);
    g_assert_cmpint(allowed(throttle, alert_for("ana")), ==, SECONDS(900));
    g_assert_cmpint(allowed(throttle, alert_for("ben")), ==, SECONDS(10));
}

static void
test_bad_broadcast_blocks_no_alert(void)
{
    g_autoptr(QbotThrottle) throttle = qbot_throttle_new();
    QbotTry broadcast = {.turn = QBOT_TURN_BROADCAST, .first = TRUE};

    for (int i = 0; i < 20; i++) {
        g_autofree char *user = g_strdup_printf("u%d", i);

        broadcast.user = user;
        note(throttle, broadcast, QBOT_SEND_RETRY, 0);
    }
    broadcast.user = "ana";
    g_assert_cmpint(allowed(throttle, broadcast), ==, SECONDS(900));
    g_assert_cmpint(allowed(throttle, alert_for("ana")), ==, SECONDS(10));
}

static void
test_deferrals(void)
{
    g_autoptr(QbotThrottle) throttle = qbot_throttle_new();

    for (int i = 0; i < 10; i++)
        g_assert_false(note(throttle, alert_for("ana"), QBOT_SEND_RETRY_ONE, 0));
    g_assert_false(note(throttle, alert_for("ben"), QBOT_SEND_RETRY_ONE, 0));
    g_assert_cmpint(allowed(throttle, alert_for("cho")), ==, 0);
    g_assert_true(note(throttle, alert_for("cho"), QBOT_SEND_RETRY_ONE, 0));
    g_assert_cmpint(allowed(throttle, alert_for("dee")), ==, SECONDS(10));
}

static void
test_dead_addresses_hold_up_no_other(void)
{
    g_autoptr(QbotThrottle) throttle = qbot_throttle_new();
    const QbotOutcome for_a_day = {.result = QBOT_SEND_RETRY_ONE, .retry_after = QBOT_DAY};

    for (int i = 0; i < 20; i++) {
        g_autofree char *user = g_strdup_printf("u%d", i);
        QbotTry try = alert_for(user);

        qbot_throttle_note(throttle, &try, &for_a_day, 0);
    }
    g_assert_cmpint(allowed(throttle, alert_for("ana")), ==, SECONDS(10));
}

static void
test_sends_side_by_side(void)
{
    g_autoptr(QbotThrottle) throttle = qbot_throttle_new();
    QbotTry early = {.user = "ben", .first = TRUE, .began = SECONDS(1)};

    note(throttle, alert_for("ana"), QBOT_SEND_DELIVERED, SECONDS(2));
    g_assert_false(note(throttle, early, QBOT_SEND_RETRY, SECONDS(31)));
    g_assert_cmpint(allowed(throttle, alert_for("cho")), ==, 0);

    early.began = SECONDS(40);
    for (int i = 0; i < 8; i++)
        g_assert_true(note(throttle, early, QBOT_SEND_RETRY, SECONDS(70)));
    g_assert_cmpint(qbot_throttle_backoff_ends(throttle), ==, SECONDS(80));
    qbot_throttle_note(throttle, &early, &(QbotOutcome){.result = QBOT_SEND_RETRY, .retry_after = 60},
                       SECONDS(70));
    note(throttle, early, QBOT_SEND_DELIVERED, SECONDS(71));
    g_assert_cmpint(allowed(throttle, alert_for("cho")), ==, SECONDS(130));
}

static void
test_gaps(void)
{
    g_autoptr(QbotThrottle) throttle = qbot_throttle_new();

    qbot_throttle_keep_gaps(throttle, SECONDS(1), "shared", SECONDS(12), 0);
    qbot_throttle_keep_gaps(throttle, SECONDS(2), "own", SECONDS(13), SECONDS(1));
    g_assert_cmpint(allowed(throttle, (QbotTry){.user = "ana", .rate_key = "shared"}), ==, SECONDS(12));
    g_assert_cmpint(allowed(throttle, (QbotTry){.user = "ana", .rate_key = "other"}), ==, SECONDS(2));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/throttle/outage-holds-the-whole-channel", test_outage);
    g_test_add_func("/throttle/retry-after-is-obeyed", test_retry_after);
    g_test_add_func("/throttle/bad-message-blocks-no-other", test_bad_message_blocks_no_other);
    g_test_add_func("/throttle/bad-broadcast-blocks-no-alert", test_bad_broadcast_blocks_no_alert);
    g_test_add_func("/throttle/many-deferrals-are-an-outage", test_deferrals);
    g_test_add_func("/throttle/rate-keys-are-apart", test_gaps);
    g_test_add_func("/throttle/dead-addresses-hold-up-no-other", test_dead_addresses_hold_up_no_other);
    g_test_add_func("/throttle/sends-side-by-side-count-once", test_sends_side_by_side);
    return g_test_run();
}
