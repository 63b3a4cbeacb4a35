/* Thresholds, grouping, reminders and staleness, in simulated time. simulation.h explains the rows. */
#include "tests/unit/simulation.h"

#include "bot/message/compose_shared.h"

#define NO_REMINDERS "[watch]\nremind_after = off\n"

// clang-format off
static const Scenario thresholds[] = {
    SCENARIO("each-verdict-has-its-own", "",
        {"0s", "submit 1 too-long"}, {"0s", "submit 2 held"}, {"0s", "submit 3 waits"},
        {"0s", "submit 4 later"}, {"10m", "submit 5 blocked"},
        {"2m", "-> alert|[lab] Job 1 |scontrol update JobId=1 |qbot mute 1 |!Job 2 "},
        {"1h", "-> alert|Job 2 |scontrol release 2"},
        {"4h", "-> alert|Job 3 |in the queue for 4 hours"},
        {"4h10m", "-> alert|Job 5 "},
        {"23h", "end"}),
    SCENARIO("partition-then-person", "[partition gpu]\npending_after = 6h\n[partition batch]\npending_after = 5h\n",
        {"0s", "submit 1 waits gpu"},
        {"6h", "-> alert|Job 1 "},
        {"7h", "submit 2 blocked"}, {"7h", "set pending_after 30m"},
        {"7h30m", "-> alert|Job 2 "}),
    SCENARIO("several-partitions-take-the-shortest", "[partition gpu]\npending_after = 2h\n",
        {"0s", "submit 1 waits batch,gpu"},
        {"2h", "-> alert|Job 1 "}),
    SCENARIO("waiting-and-blocked-share-a-clock-and-never-has-its-own", "",
        {"0s", "submit 1 later"}, {"0s", "submit 2 blocked"},
        {"1h", "become 1 too-long"},
        {"1h2m", "-> alert|Job 1 "},
        {"3h", "become 2 waits"},
        {"4h", "-> alert|Job 2 "}),
    SCENARIO("fixed-in-time-is-never-told", "",
        {"0s", "submit 1 too-long"}, {"1m", "start 1"},
        {"1m", "submit 2 waits"}, {"4h", "cancel 2"},
        {"9h", "end"}),
    SCENARIO("a-new-subscriber-hears-what-is-stuck", "",
        {"0s", "unsubscribe"}, {"0s", "submit 1 too-long"}, {"0s", "submit 2 waits"},
        {"5h", "subscribe"},
        {"5h", "-> alert|Job 1 |Job 2 "}),
    SCENARIO("mutes-and-alerts-off", "",
        {"0s", "submit 1 too-long"}, {"0s", "submit 2 too-long"}, {"0s", "mute 1"},
        {"2m", "-> alert|Job 2 |!JobId=1"},
        {"1h", "mute all 2h"}, {"1h", "submit 3 too-wide"},
        {"3h", "-> alert|Job 3 "},
        {"4h", "set alerts off"}, {"4h", "submit 4 held"},
        {"8h", "set alerts on"},
        {"8h", "-> alert|Job 4 "}),
    SCENARIO("a-mute-silences-only-the-job-that-it-names", "",
        {"0s", "submit 1 too-long"}, {"0s", "submit 2 too-long"},
        {"2m", "-> alert|qbot mute 1 |--all"},
        {"1h", "mute 1"},
        {"1d2m", "-> reminder|Job 2 |!JobId=1|!--all"}),
    SCENARIO("a-mute-of-a-problem-needs-no-alert-and-outlasts-its-job", "",
        {"0s", "submit 1 too-long"}, {"0s", "submit 2 too-long"}, {"0s", "submit 3 too-wide"},
        {"1m", "mute 1 partition-time-limit:batch"},
        {"2m", "-> alert|Job 3 |!Job 2 "},
        {"1h", "cancel 1"},
        {"2h", "become 2 held"},
        {"2h", "-> alert|Job 2 "}),
    SCENARIO("a-mute-of-a-problem-covers-what-was-told-with-its-job", "",
        {"0s", "submit 1 too-long"}, {"0s", "submit 2 too-long"},
        {"2m", "-> alert|qbot mute 1 "},
        {"1h", "mute 1 unknown"},
        {"3d", "submit 3 too-long"},
        {"3d2m", "-> alert|Job 3 |!JobId=2"}),
    SCENARIO("quiet-hours-in-the-readers-zone", "",
        {"0s", "set timezone Asia/Kathmandu"}, {"0s", "set quiet_hours 22:00-07:00"},
        {"0s", "submit 1 too-long"}, {"10m", "submit 2 too-wide"}, {"10m", "submit 3 held"},
        {"1h", "cancel 1"},
        {"1h15m", "-> alert|Job 2 |Job 3 |!Job 1 "}),
    SCENARIO("pauses", "",
        {"0s", "pause 2h gpu"},
        {"0s", "submit 1 too-long gpu"}, {"0s", "submit 2 too-wide gpu"}, {"0s", "submit 3 too-long"},
        {"2m", "-> alert|Job 3 |!Job 1 "},
        {"1h", "cancel 1"},
        {"2h", "-> alert|Job 2 |!Job 1 "},
        {"3h", "pause 1d"}, {"3h", "submit 4 held"},
        {"5h", "resume"},
        {"5h", "-> alert|Job 4 "}),
};

static const Scenario news[] = {
    SCENARIO("one-poll-is-one-message-worst-first", "[watch]\npending_after = 2m\n",
        {"0s", "submit 1 waits"}, {"0s", "submit 2 blocked"}, {"0s", "submit 3 too-long"},
        {"2m", "-> alert|[lab] Job 3 |(and 2 more problems)|Job 2 |Job 1 "}),
    SCENARIO("a-job-that-joins-waits-for-the-reminder", "",
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert|Job 1 "},
        {"1h", "submit 2 too-long"},
        {"2h", "cancel 1"},
        {"1d2m", "-> reminder|under 2m|Job 2 "}),
    SCENARIO("with-no-reminder-to-come-it-is-news-after-a-day", NO_REMINDERS,
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert|Job 1 "},
        {"1h", "submit 2 too-long"},
        {"2d", "submit 3 too-long"},
        {"2d2m", "-> alert|2 more"},
        {"2d1h", "submit 4 too-long"},
        {"9d", "end"}),
    SCENARIO("a-problem-that-comes-again-is-news", "",
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert|Job 1 "},
        {"10m", "become 1 later"},
        {"10m", "-> edit|under 2m|Cleared: Job 1 |no longer stuck"},
        {"11m", "become 1 too-long"},
        {"11m", "-> alert|Job 1 "},
        {"20m", "cancel 1"}, {"20m", "submit 2 too-long"},
        {"20m", "-> edit|under 11m|left the queue"},
        {"22m", "-> alert|Job 2 "}),
    SCENARIO("young-jobs-do-not-keep-a-problem-alive", "",
        {"0s", "submit 1 waits"},
        {"4h", "-> alert|Job 1 "},
        {"5h", "submit 2 waits"}, {"6h", "start 1"},
        {"6h", "-> edit|Job 1 |has started"},
        {"9h", "-> alert|Job 2 "}),
    SCENARIO("a-flicker-is-no-news", "",
        {"0s", "submit 1 waits"}, {"1h", "become 1 capped"}, {"2h", "become 1 waits"},
        {"4h", "-> alert|Job 1 "},
        {"5h", "become 1 capped"}, {"10h", "become 1 waits"}, {"11h", "become 1 capped"},
        {"1d4h", "-> reminder|under 4h|Job 1 "}),
    SCENARIO("a-problem-that-splits-and-joins-is-still-one", "",
        {"0s", "submit 1 waits"}, {"0s", "submit 2 waits"},
        {"4h", "-> alert|Job 1 "},
        {"5h", "become 2 capped"},
        {"1d4h", "-> reminder|Job 1 |Job 2 "},
        {"2d", "become 2 waits"},
        {"3d4h", "-> reminder|Job 1 "}),
    SCENARIO("a-verdict-that-worsens-is-news", "",
        {"0s", "submit 1 waits"},
        {"4h", "-> alert|Job 1 "},
        {"5h", "become 1 blocked"},
        {"9h", "-> alert|Job 1 "},
        {"9h", "-> edit|under 4h|Out of date|!Cleared"},
        {"10h", "become 1 too-long"},
        {"10h2m", "-> alert|never"},
        {"10h2m", "-> edit|under 9h|Out of date"},
        {"11h", "become 1 too-wide"},
        {"11h", "-> alert|never"},
        {"11h", "-> edit|under 10h2m|Out of date"}),
    SCENARIO("a-burst-and-then-one-an-hour", "[watch]\nburst = 2\nnever_after = 0s\nheld_after = 0s\n",
        {"0s", "submit 1 too-long"}, {"0s", "-> alert|Job 1 "},
        {"1m", "submit 2 too-wide"}, {"1m", "-> alert|Job 2 "},
        {"2m", "submit 3 too-long gpu"}, {"3m", "submit 4 too-wide gpu"}, {"4m", "submit 5 held"},
        {"30m", "cancel 5"},
        {"1h", "-> alert|Job 3 |Job 4 |!Job 5 "},
        {"1h1m", "submit 6 held"},
        {"2h", "-> alert|Job 6 "}),
};

static const Scenario follow_through[] = {
    SCENARIO("reminders-back-off-and-end", "",
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert|!Reminder"},
        {"1d2m", "-> reminder|under 2m|[lab] Job 1 |Reminder: this job"},
        {"3d2m", "-> reminder|under 2m|!Last reminder"},
        {"7d2m", "-> reminder|under 2m|Last reminder"},
        {"25d", "start 1"},
        {"25d", "-> edit|under 2m|has started|!scontrol"}),
    SCENARIO("reminders-are-the-readers-to-set", "[watch]\nburst = 1\n",
        {"0s", "set remind_after 10m"}, {"0s", "submit 1 too-long"},
        {"2m", "-> alert"},
        {"12m", "-> reminder"},
        {"13m", "set remind_after off"},
        {"5h", "end"}),
    SCENARIO("a-reminder-that-is-due-rides-with-an-alert", "",
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert"},
        {"1d", "submit 2 too-wide"},
        {"1d2m", "-> alert|Job 1 |Job 2 "},
        {"2d2m", "-> reminder|under 1d2m|Job 2 |!Job 1 "},
        {"3d2m", "-> reminder|under 2m|Job 1 |!Job 2 "}),
    SCENARIO("the-edit-follows-each-problem", "",
        {"0s", "submit 1 too-long"}, {"0s", "submit 2 too-wide"},
        {"2m", "-> alert|Job 1 |Job 2 "},
        {"1h", "start 1"},
        {"1h", "-> edit|under 2m|[lab] Job 2 |has started|!JobId=1 "},
        {"2h", "cancel 2"},
        {"2h", "-> edit|under 2m|Cleared|has started|has left the queue"}),
    SCENARIO("an-unsent-alert-is-reworded", "",
        {"0s", "outage"},
        {"0s", "submit 1 too-long"}, {"0s", "submit 2 too-long"}, {"0s", "submit 3 too-wide"},
        {"0s", "submit 4 too-wide gpu"},
        {"10m", "start 1"}, {"20m", "cancel 3"}, {"30m", "mute 4 2h"},
        {"1h", "repair"},
        {"1h", "-> alert|Job 2 |!Job 1 |!Job 3 |!Job 4 "},
        {"2h30m", "-> alert|Job 4 "}),
    SCENARIO("or-withdrawn", "",
        {"0s", "outage"}, {"0s", "submit 1 too-long"},
        {"10m", "become 1 later"},
        {"20m", "submit 2 too-wide"}, {"30m", "set alerts off"},
        {"1h", "repair"},
        {"2h", "set alerts on"},
        {"2h", "-> alert|Job 2 "}),
    SCENARIO("or-held-through-quiet-hours-and-pauses", "",
        {"0s", "set quiet_hours 01:00-03:00"}, {"0s", "outage"}, {"0s", "submit 1 too-long"},
        {"2h", "repair"},
        {"3h", "-> alert|Job 1 "},
        {"4h", "outage"}, {"4h", "submit 2 too-wide"}, {"5h", "pause 1d"}, {"6h", "repair"},
        {"7h", "resume"},
        {"7h", "-> alert|Job 2 "}),
    SCENARIO("no-reminder-queues-behind-an-unsent-alert", "",
        {"0s", "outage"}, {"0s", "submit 1 too-long"},
        {"1d12h", "repair"},
        {"1d12h", "-> alert|for 1 day"},
        {"1d2m", "end"}, {"2d2m", "-> reminder|under 1d12h"}),
};

static const Scenario faults[] = {
    SCENARIO("a-long-stop-brings-one-reminder", "",
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert"},
        {"1h", "down"}, {"10d", "up"},
        {"10d", "-> reminder"},
        {"11d", "end"}),
    SCENARIO("jobs-that-are-hidden-have-not-left", "",
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert|Job 1 "},
        {"10m", "outage"}, {"10m", "submit 2 too-wide"},
        {"20m", "hide"}, {"21m", "repair"}, {"2h", "show"},
        {"2h", "-> alert|Job 2 |!Job 1 "},
        {"3h", "end"}),
    SCENARIO("a-reused-id-is-a-new-job", "",
        {"0s", "submit 1 too-long"}, {"0s", "submit 2 too-wide"}, {"0s", "mute 2"},
        {"2m", "-> alert|Job 1 "},
        {"10m", "down"}, {"20m", "submit 1 too-long"}, {"20m", "submit 2 too-wide"}, {"21m", "up"},
        {"21m", "-> edit|under 2m|left the queue"},
        {"22m", "-> alert|Job 1 |Job 2 "}),
    SCENARIO("a-clock-set-back-repeats-nothing-and-silences-nobody", "[watch]\nburst = 1\n",
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert|Job 1 "},
        {"30m", "submit 2 waits"},
        {"1h", "jump -300d"}, {"1h", "submit 3 too-wide"},
        {"2h2m", "-> alert|Job 3 "},
        {"5h", "-> alert|Job 2 "},
        {"1d1h", "-> reminder|Job 1 "}),
    SCENARIO("nor-does-it-stretch-a-pause", "",
        {"0s", "pause 2h"}, {"0s", "submit 1 too-long"},
        {"1h", "jump -300d"},
        {"3h", "-> alert|Job 1 "}),
    SCENARIO("a-clock-that-jumps-ahead-and-back", "",
        {"0s", "submit 1 too-long"},
        {"2m", "-> alert"},
        {"1h", "jump 300d"},
        {"1h", "-> reminder"},
        {"2h", "jump -300d"},
        {"2d2h", "-> reminder"}),
};
// clang-format on

static void
test_many_problems_are_counted(void)
{
    g_autoptr(Simulation) simulation = simulation_new("");

    for (int id = 1; id <= 45; id++) {
        g_autofree char *what = g_strdup_printf("submit %d orphan", id);

        simulation_act(simulation, 0, what);
    }

    g_autoptr(GPtrArray) letters = simulation_poll(simulation, 2 * QBOT_MINUTE);

    g_assert_cmpuint(letters->len, ==, 1);
    g_assert_true(g_pattern_match_simple("*(and 44 more problems)*You have 35 more problems (jobs *, …)*",
                                         letters->pdata[0]));
}

static void
test_commands_inside_advice_are_set_apart(void)
{
    g_autoptr(QbotMessage) message = qbot_message_new("subject", NULL);
    QbotSection *section = qbot_message_add_section(message, QBOT_TONE_BAD, NULL, NULL);
    g_autoptr(json_t) fix = json_pack("{s:s, s:[]}", "text", "Move it:\n    one\n    two", "commands");

    qbot_compose_fix(section, fix);
    g_assert_cmpuint(section->blocks->len, ==, 2);

    const QbotBlock *commands = section->blocks->pdata[1];

    g_assert_cmpint(commands->kind, ==, QBOT_BLOCK_COMMANDS);
    g_assert_cmpstr(commands->text, ==, "one\ntwo");
}

static void
change_the_queue(Simulation *simulation, GRand *random, int poll)
{
    static const char *const kinds[] = {"too-long", "too-wide", "held", "waits",
                                        "capped",   "blocked",  "later"};
    gint64 time = 5 * QBOT_MINUTE * poll;
    const int length = 60;
    g_autofree char *submit =
        g_strdup_printf("submit %d %s", poll + length, kinds[g_rand_int_range(random, 0, 7)]);
    g_autofree char *change = g_strdup_printf("become %d %s", poll + g_rand_int_range(random, 1, length),
                                              kinds[g_rand_int_range(random, 0, 7)]);
    g_autofree char *cancel = g_strdup_printf("cancel %d", poll);

    simulation_act(simulation, time, submit);
    if (poll > length) {
        simulation_act(simulation, time, change);
        simulation_act(simulation, time, cancel);
    }
}

static void
test_the_store_stays_flat(void)
{
    g_autoptr(Simulation) simulation = simulation_new("");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    gint64 most[2] = {0};
    guint letters = 0;

    simulation_act(simulation, 0, "set digest daily 08:00");
    for (int poll = 1; poll <= 10000; poll++) {
        change_the_queue(simulation, random, poll);

        g_autoptr(GPtrArray) arrived = simulation_poll(simulation, 5 * QBOT_MINUTE * poll);
        gint64 size = simulation_ask_store(
            simulation, "SELECT 100 * ((SELECT count(*) FROM problem) + (SELECT count(*) FROM draft))"
                        " + (SELECT total(length(sightings)) FROM recipient)");

        letters += arrived->len;
        most[poll > 5000] = MAX(most[poll > 5000], size);
    }
    g_assert_cmpuint(letters, >, 100);
    g_assert_cmpint(most[1], <, most[0] * 3 / 2);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    simulation_add_scenarios("/alerts/thresholds", thresholds, G_N_ELEMENTS(thresholds));
    simulation_add_scenarios("/alerts/news", news, G_N_ELEMENTS(news));
    simulation_add_scenarios("/alerts/follow-through", follow_through, G_N_ELEMENTS(follow_through));
    simulation_add_scenarios("/alerts/faults", faults, G_N_ELEMENTS(faults));
    g_test_add_func("/alerts/many-problems-are-counted", test_many_problems_are_counted);
    g_test_add_func("/alerts/commands-inside-advice-are-set-apart",
                    test_commands_inside_advice_are_set_apart);
    g_test_add_func("/alerts/the-store-stays-flat", test_the_store_stays_flat);
    return g_test_run();
}
