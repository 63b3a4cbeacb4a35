/* Trial mode uses up nothing that people would get. simulation.h explains the rows. */
#include "tests/unit/simulation.h"

// clang-format off
static const Scenario trials[] = {
    SCENARIO("alerts-and-reminders", "",
        {"0s", "trial"}, {"0s", "submit 1 too-long"},
        {"2m", "-> alert|Job 1 "}, {"1d2m", "-> reminder"}, {"3d2m", "-> reminder"}, {"7d2m", "-> reminder"},
        {"40d", "live"},
        {"40d", "-> alert|Job 1 |!Reminder"},
        {"41d", "-> reminder|under 40d"}, {"43d", "-> reminder"}, {"47d", "-> reminder|Last reminder"}),
    SCENARIO("the-burst", "[watch]\nburst = 1\n",
        {"0s", "trial"}, {"0s", "submit 1 too-long"},
        {"2m", "-> alert|Job 1 "},
        {"3m", "live"},
        {"3m", "-> alert|Job 1 "}),
    SCENARIO("notices-and-digests", "[maintenance]\nannounce = 7d\n",
        {"0s", "set digest weekly mon 08:00"}, {"1h", "trial"}, {"1h", "submit 1 waits"}, {"1h", "set pending_after 99d"},
        {"1h", "reserve firmware 5d 2h"},
        {"1h", "-> notice|firmware"}, {"8h", "-> digest"},
        {"1d", "live"},
        {"1d", "-> notice|firmware"}, {"1d", "-> digest|Job 1 "}),
    SCENARIO("what-was-really-told-stays-told", "",
        {"0s", "submit 1 too-long"}, {"0s", "reserve firmware 6d 2h"},
        {"0s", "-> notice"}, {"2m", "-> alert|Job 1 "},
        {"1h", "trial"}, {"2h", "unreserve firmware"},
        {"2h", "-> notice|called off"}, {"1d2m", "-> reminder"},
        {"2d", "live"},
        {"2d", "-> reminder|under 2m"}, {"2d", "-> notice|called off"}),
    SCENARIO("letters-in-the-outbox-at-either-end", "",
        {"0s", "outage"}, {"0s", "submit 1 too-long"},
        {"10m", "trial"}, {"10m", "repair"},
        {"10m", "-> alert|Job 1 "},
        {"20m", "outage"}, {"20m", "submit 2 too-wide"},
        {"30m", "live"}, {"30m", "repair"},
        {"30m", "-> alert|Job 1 |Job 2 "},
        {"1h", "trial"}, {"2h", "live"}, {"3h", "end"}),
};
// clang-format on

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    simulation_add_scenarios("/trial", trials, G_N_ELEMENTS(trials));
    return g_test_run();
}
