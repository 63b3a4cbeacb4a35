/* Plays the rows of a scenario, and compares the messages that arrive with those that it expects. */
#include "tests/unit/simulation.h"

#include "bot/base/duration.h"

#include <string.h>

gint64
simulation_duration(const char *text)
{
    gint64 seconds = 0;

    g_assert_true(qbot_duration_parse(text + (*text == '-'), &seconds, NULL));
    return *text == '-' ? -seconds : seconds;
}

static gboolean
is_expectation(const Row *row)
{
    return g_str_has_prefix(row->what, "-> ");
}

static gboolean
matches(const char *message, const Row *row)
{
    g_auto(GStrv) words = g_strsplit(row->what + strlen("-> "), "|", -1);
    gboolean all = g_str_has_prefix(message, words[0]);

    for (char **word = words + 1; *word != NULL; word++) {
        g_autofree char *line = g_strconcat(
            *word, g_str_has_prefix(*word, "under ") && g_ascii_isdigit((*word)[6]) ? "\n" : "", NULL);

        all = all && (**word == '!' ? strstr(message, *word + 1) == NULL : strstr(message, line) != NULL);
    }
    return all;
}

static void
check_arrivals(const Scenario *scenario, gint64 time, GPtrArray *arrived)
{
    g_autofree char *when = qbot_duration_format(time);

    QBOT_EACH (const char, message, arrived)
        g_test_message("at %s: %s", when, message);
    for (const Row *row = scenario->rows; row->time != NULL; row++) {
        if (!is_expectation(row) || simulation_duration(row->time) != time)
            continue;
        if (arrived->len == 0 || !matches(arrived->pdata[0], row))
            g_error("%s: at %s, expected %s\nbut got %s", scenario->name, when, row->what,
                    arrived->len > 0 ? (const char *)arrived->pdata[0] : "nothing");
        g_ptr_array_remove_index(arrived, 0);
    }
    if (arrived->len > 0)
        g_error("%s: at %s, expected nothing more but got %s", scenario->name, when,
                (const char *)arrived->pdata[0]);
}

/* A second poll at the same time records which letters were sent. A third must have nothing left to write. */
static void
check_that_polls_settle(Simulation *simulation, gint64 time)
{
    g_autoptr(GPtrArray) second = simulation_poll(simulation, time);
    gint64 changes = simulation_ask_store(simulation, "SELECT total_changes()");
    g_autoptr(GPtrArray) third = simulation_poll(simulation, time);

    g_assert_cmpuint(second->len + third->len, ==, 0);
    g_assert_cmpint(simulation_ask_store(simulation, "SELECT total_changes()"), ==, changes);
}

/* The time of the first row after this one; 0 where there is none. */
static gint64
next_row(const Scenario *scenario, gint64 time)
{
    gint64 next = 0;

    for (const Row *row = scenario->rows; row->time != NULL; row++) {
        gint64 at = simulation_duration(row->time);

        if (at > time && (next == 0 || at < next))
            next = at;
    }
    return next;
}

static void
play_rows(Simulation *simulation, const Scenario *scenario, gint64 time)
{
    for (const Row *row = scenario->rows; row->time != NULL; row++) {
        if (!is_expectation(row) && simulation_duration(row->time) == time)
            simulation_act(simulation, time, row->what);
    }

    g_autoptr(GPtrArray) arrived = simulation_poll(simulation, time);

    check_arrivals(scenario, time, arrived);
    check_that_polls_settle(simulation, time);
}

/* Polls come each minute near a row, where a message could be early or late, and less often between. */
static void
play(gconstpointer data)
{
    const Scenario *scenario = data;
    g_autoptr(Simulation) simulation = simulation_new(scenario->config);

    play_rows(simulation, scenario, 0);
    for (gint64 last = 0, next = 0; (next = next_row(scenario, last)) != 0; last = next) {
        for (gint64 time = last + QBOT_MINUTE; time < next; time += QBOT_MINUTE) {
            if (MIN(time - last, next - time) > 3 * QBOT_MINUTE && time % QBOT_HOUR != 0)
                continue;

            g_autoptr(GPtrArray) arrived = simulation_poll(simulation, time);

            check_arrivals(scenario, time, arrived);
        }
        play_rows(simulation, scenario, next);
    }
}

void
simulation_add_scenarios(const char *path, const Scenario *scenarios, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("%s/%s", path, scenarios[i].name);

        g_test_add_data_func(name, &scenarios[i], play);
    }
}
