/* Jobs that keep changing, in simulated time. simulation.h explains the rows. */
#include "tests/unit/simulation.h"

#include "bot/store/seen_jobs.h"

#include <string.h>

#define AT_ONCE "[watch]\nburst = 2\nnever_after = 0s\nheld_after = 0s\npending_after = 0s\n"

// clang-format off
static const Scenario changes[] = {
    SCENARIO("a-fix-starts-a-new-wait", "",
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert|Job 1 "},
        {"5h", "become 1 waits"},
        {"5h", "-> edit|Cleared"},
        {"9h", "-> alert|Job 1 |is waiting"}),
    SCENARIO("a-second-hold-gets-its-whole-threshold", "",
        {"0s", "submit 1 held"}, {"50m", "become 1 waits"}, {"55m", "become 1 held"},
        {"1h55m", "-> alert|Job 1 "}),
    SCENARIO("a-later-change-is-told-once-it-lasts", "",
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert|more time"},
        {"10m", "become 1 too-wide"},
        {"10m", "-> alert|more nodes"}, {"10m", "-> edit|under 2m"},
        {"20m", "become 1 too-long"},
        {"30m", "submit 2 too-long"},
        {"32m", "-> alert|Job 2 "},
        {"40m", "cancel 2"},
        {"40m", "-> edit|under 32m"},
        {"1h20m", "-> alert|Job 1 |more time"}, {"1h20m", "-> edit|under 10m"}),
    SCENARIO("requeues-do-not-restart-the-clock", "",
        {"0s", "submit 1 waits"},
        {"1h", "boot 1"}, {"1h30m", "requeue 1"},
        {"2h", "start 1"}, {"2h1m", "requeue 1"},
        {"3h", "requeue 1"},
        {"4h", "-> alert|Job 1 |for 4 hours"},
        {"5h", "boot 1"}, {"5h30m", "requeue 1"},
        {"6h", "start 1"}, {"6h1m", "requeue 1"},
        {"1d4h", "-> reminder|under 4h"},
        {"1d5h", "start 1"},
        {"1d5h10m", "-> edit|has started"}),
    SCENARIO("nor-if-no-poll-saw-the-job-pending", "[watch]\npending_after = 1h\n",
        {"0s", "submit 1 waits"}, {"0s", "boot 1"}, {"40m", "requeue 1"},
        {"1h", "-> alert|Job 1 "}),
    SCENARIO("a-job-that-really-ran-waits-anew", "",
        {"0s", "submit 1 waits"}, {"0s", "submit 2 waits"}, {"0s", "submit 3 waits"},
        {"1h", "start 2"}, {"3h", "requeue 2"},
        {"3h30m", "cancel 1"}, {"3h30m", "cancel 3"},
        {"7h", "-> alert|Job 2 "}),
};
// clang-format on

static guint
count_alerts(Simulation *simulation, gint64 time, const char *words)
{
    g_autoptr(GPtrArray) arrived = simulation_poll(simulation, time);
    guint alerts = 0;

    QBOT_EACH (const char, message, arrived)
        alerts += g_str_has_prefix(message, "alert") && strstr(message, words) != NULL;
    return alerts;
}

/* Returns how many alerts job 1 brings while it changes between two kinds at every poll. */
static guint
flip(Simulation *simulation, const char *one, const char *other, int polls, gint64 interval)
{
    guint alerts = 0;

    for (int poll = 0; poll < polls; poll++) {
        g_autofree char *change =
            g_strdup_printf("%s 1 %s", poll == 0 ? "submit" : "become", poll % 2 == 0 ? one : other);

        simulation_act(simulation, poll * interval, change);
        alerts += count_alerts(simulation, poll * interval, "");
    }
    return alerts;
}

static const char *const kinds[] = {"waits", "capped", "blocked", "too-long", "too-wide", "later"};

static void
test_the_owner_hears_once_or_twice(void)
{
    for (guint pair = 0; pair < G_N_ELEMENTS(kinds) * G_N_ELEMENTS(kinds) - 1; pair++) {
        const char *one = kinds[pair / G_N_ELEMENTS(kinds)], *other = kinds[pair % G_N_ELEMENTS(kinds)];
        g_autoptr(Simulation) simulation = simulation_new("");
        guint alerts = flip(simulation, one, other, 60, 10 * QBOT_MINUTE);

        g_test_message("%s and %s: %u alerts", one, other, alerts);
        g_assert_cmpuint(alerts, >=, 1);
        g_assert_cmpuint(alerts, <=, 2);
    }
}

static void
test_a_new_problem_is_still_told(void)
{
    for (guint pair = 0; pair < G_N_ELEMENTS(kinds) * G_N_ELEMENTS(kinds); pair++) {
        const char *one = kinds[pair / G_N_ELEMENTS(kinds)], *other = kinds[pair % G_N_ELEMENTS(kinds)];
        gboolean gets_worse = pair / G_N_ELEMENTS(kinds) < 3 && g_str_has_prefix(other, "too-");
        /* That a waiting job can never start is news of its own, which takes an alert of the burst. */
        g_autoptr(Simulation) simulation = simulation_new(
            gets_worse ? "[watch]\nburst = 3\nnever_after = 0s\npending_after = 0s\n" : AT_ONCE);

        g_test_message("%s and %s", one, other);
        flip(simulation, one, other, 20, QBOT_MINUTE);
        simulation_act(simulation, 20 * QBOT_MINUTE, "submit 2 too-long gpu");
        g_assert_cmpuint(count_alerts(simulation, 20 * QBOT_MINUTE, "Job 2 "), ==, 1);
    }
}

static void
test_slow_flips_die_down(void)
{
    g_autoptr(Simulation) simulation = simulation_new("");
    guint alerts = 0;

    simulation_act(simulation, 0, "submit 1 too-long");
    for (gint64 hour = 1; hour < 240; hour++) {
        simulation_act(simulation, hour * QBOT_HOUR,
                       hour % 6 < 3 ? "become 1 too-long" : "become 1 too-wide");
        alerts += count_alerts(simulation, hour * QBOT_HOUR, "");
    }
    g_assert_cmpuint(alerts, ==, 4);
}

static void
test_the_released_form_keeps_its_clocks(void)
{
    g_autoptr(GArray) old = g_array_new(FALSE, FALSE, sizeof(QbotSeenJobs));
    g_autoptr(GArray) again = g_array_new(FALSE, FALSE, sizeof(QbotSeenJobs));

    qbot_seen_jobs_parse(old, "10 19 1 7 500 20 20 3 8 600 ");
    g_assert_cmpint(qbot_seen_jobs_find(old, 15)->record, ==, 7);
    g_assert_cmpint(qbot_seen_jobs_find(old, 15)->waiting_clock, ==, 500);
    g_assert_cmpint(qbot_seen_jobs_find(old, 20)->never_clock, ==, 600);

    g_autofree char *stored = qbot_seen_jobs_format(old);

    qbot_seen_jobs_parse(again, stored);
    g_assert_true(qbot_seen_jobs_equal(old, again));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    simulation_add_scenarios("/flapping", changes, G_N_ELEMENTS(changes));
    g_test_add_func("/flapping/the-owner-hears-once-or-twice", test_the_owner_hears_once_or_twice);
    g_test_add_func("/flapping/a-new-problem-is-still-told", test_a_new_problem_is_still_told);
    g_test_add_func("/flapping/slow-flips-die-down", test_slow_flips_die_down);
    g_test_add_func("/flapping/the-released-form-keeps-its-clocks", test_the_released_form_keeps_its_clocks);
    return g_test_run();
}
