#include "bot/daemon/poll_backoff.h"

#define MS G_TIME_SPAN_MILLISECOND

static void
note_polls(QbotPollBackoff *backoff, guint count, GTimeSpan wait, guint records)
{
    for (guint i = 0; i < count; i++)
        qbot_poll_backoff_note(backoff, wait, records);
}

static void
test_small_cluster_is_not_slowed(void)
{
    QbotPollBackoff backoff = {0};

    note_polls(&backoff, 10, 900 * MS, 300);
    g_assert_cmpint(qbot_poll_backoff_gap(&backoff), ==, 0);
}

static void
test_large_reply_takes_a_fiftieth(void)
{
    QbotPollBackoff backoff = {0};

    note_polls(&backoff, 3, 300 * MS, 100000);
    g_assert_cmpint(300 * MS + qbot_poll_backoff_gap(&backoff), ==, 50 * (300 * MS));
}

static void
test_slow_controller_is_spared_until_it_recovers(void)
{
    QbotPollBackoff backoff = {0};

    note_polls(&backoff, 2, 4000 * MS, 10);
    g_assert_cmpint(qbot_poll_backoff_gap(&backoff), ==, 0);
    note_polls(&backoff, 1, 2000 * MS, 10);
    g_assert_cmpint(qbot_poll_backoff_gap(&backoff), ==, 98 * G_TIME_SPAN_SECOND);
    note_polls(&backoff, 1, 5 * MS, 10);
    g_assert_cmpint(qbot_poll_backoff_gap(&backoff), ==, 0);
}

static void
test_gap_has_a_limit(void)
{
    QbotPollBackoff backoff = {0};

    note_polls(&backoff, 3, G_TIME_SPAN_HOUR, 10);
    g_assert_cmpint(qbot_poll_backoff_gap(&backoff), ==, 30 * G_TIME_SPAN_MINUTE);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/poll-backoff/small-cluster", test_small_cluster_is_not_slowed);
    g_test_add_func("/poll-backoff/large-reply", test_large_reply_takes_a_fiftieth);
    g_test_add_func("/poll-backoff/slow-controller", test_slow_controller_is_spared_until_it_recovers);
    g_test_add_func("/poll-backoff/limit", test_gap_has_a_limit);
    return g_test_run();
}
