/* When a courier may send, in simulated time. */
#include "bot/daemon/pace.h"

#define SECONDS(count) ((gint64)(count)*G_USEC_PER_SEC)

static gboolean
note(QbotPace *pace, QbotTry try, QbotSendResult result, gint64 now)
{
    return qbot_pace_note(pace, &try, &(QbotOutcome){.result = result}, now);
}

static QbotTry
alert_for(const char *user)
{
    return (QbotTry){.user = user, .turn = QBOT_TURN_URGENT, .first = TRUE};
}

static gint64
allowed(const QbotPace *pace, QbotTry try)
{
    return qbot_pace_allows_at(pace, &try);
}

static void
test_outage(void)
{
    static const gint64 rests[] = {10, 20, 40, 80, 160, 320, 640, 900, 900};
    g_autoptr(QbotPace) pace = qbot_pace_new();
    gint64 now = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(rests); i++) {
        g_autofree char *user = g_strdup_printf("u%zu", i);

        g_assert_true(note(pace, alert_for(user), i % 2 ? QBOT_SEND_OPERATOR : QBOT_SEND_RETRY, now));
        now += SECONDS(rests[i]);
        g_assert_cmpint(allowed(pace, alert_for("ana")), ==, now);
    }
    g_assert_false(note(pace, alert_for("ana"), QBOT_SEND_DELIVERED, now));
    g_assert_cmpint(allowed(pace, alert_for("u1")), <=, now);
    note(pace, alert_for("ana"), QBOT_SEND_RETRY, now);
    g_assert_cmpint(qbot_pace_rest_ends(pace), ==, now + SECONDS(10));
    g_assert_cmpint(qbot_backoff(G_MAXINT64), ==, 900);
}

static void
test_retry_after(void)
{
    g_autoptr(QbotPace) pace = qbot_pace_new();
    const QbotTry again = {.user = "ana"};

    qbot_pace_note(pace, &again, &(QbotOutcome){.result = QBOT_SEND_RETRY, .retry_after = 1800}, 0);
    g_assert_cmpint(allowed(pace, alert_for("ben")), ==, SECONDS(1800));
    qbot_pace_end_rest(pace);
    g_assert_cmpint(qbot_pace_earliest(pace), ==, SECONDS(1800));
    g_assert_cmpint(qbot_retry_delay(1, &(QbotOutcome){.retry_after = G_MAXINT64}), ==, QBOT_DAY);
}

static void
test_bad_message_blocks_no_other(void)
{
    g_autoptr(QbotPace) pace = qbot_pace_new();

    for (int try = 0; try < 20; try++)
        note(pace, (QbotTry){.user = "ana", .first = try % 2 == 0}, QBOT_SEND_RETRY, 0);
    g_assert_cmpint(allowed(pace, alert_for("ana")), ==, SECONDS(900));
    g_assert_cmpint(allowed(pace, alert_for("ben")), ==, SECONDS(10));
}

static void
test_bad_broadcast_blocks_no_alert(void)
{
    g_autoptr(QbotPace) pace = qbot_pace_new();
    QbotTry broadcast = {.turn = QBOT_TURN_BROADCAST, .first = TRUE};

    for (int i = 0; i < 20; i++) {
        g_autofree char *user = g_strdup_printf("u%d", i);

        broadcast.user = user;
        note(pace, broadcast, QBOT_SEND_RETRY, 0);
    }
    broadcast.user = "ana";
    g_assert_cmpint(allowed(pace, broadcast), ==, SECONDS(900));
    g_assert_cmpint(allowed(pace, alert_for("ana")), ==, SECONDS(10));
}

static void
test_deferrals(void)
{
    g_autoptr(QbotPace) pace = qbot_pace_new();

    for (int i = 0; i < 10; i++)
        g_assert_false(note(pace, alert_for("ana"), QBOT_SEND_RETRY_ONE, 0));
    g_assert_false(note(pace, alert_for("ben"), QBOT_SEND_RETRY_ONE, 0));
    g_assert_cmpint(allowed(pace, alert_for("cho")), ==, 0);
    g_assert_true(note(pace, alert_for("cho"), QBOT_SEND_RETRY_ONE, 0));
    g_assert_cmpint(allowed(pace, alert_for("dee")), ==, SECONDS(10));
}

static void
test_gaps(void)
{
    g_autoptr(QbotPace) pace = qbot_pace_new();

    qbot_pace_keep_gaps(pace, SECONDS(1), "shared", SECONDS(12), 0);
    qbot_pace_keep_gaps(pace, SECONDS(2), "own", SECONDS(13), SECONDS(1));
    g_assert_cmpint(allowed(pace, (QbotTry){.user = "ana", .lane = "shared"}), ==, SECONDS(12));
    g_assert_cmpint(allowed(pace, (QbotTry){.user = "ana", .lane = "other"}), ==, SECONDS(2));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pace/outage-rests-the-whole-channel", test_outage);
    g_test_add_func("/pace/retry-after-is-obeyed", test_retry_after);
    g_test_add_func("/pace/bad-message-blocks-no-other", test_bad_message_blocks_no_other);
    g_test_add_func("/pace/bad-broadcast-blocks-no-alert", test_bad_broadcast_blocks_no_alert);
    g_test_add_func("/pace/many-deferrals-are-an-outage", test_deferrals);
    g_test_add_func("/pace/lanes-are-apart", test_gaps);
    return g_test_run();
}
