/* Durations, schedules and times. Whatever is accepted must be read back from how it is shown. */
#include "bot/base/duration.h"
#include "bot/base/schedule.h"
#include "tests/fuzz/fuzz.h"

#define NOW 1800000000

static void
try_duration(const char *text)
{
    g_autoptr(GError) error = NULL;
    gint64 seconds = 0;
    gint64 again = 0;

    if (!fuzz_outcome(qbot_duration_parse(text, &seconds, &error), &error))
        return;

    g_autofree char *shown = qbot_duration_format(seconds);
    g_assert_true(qbot_duration_parse(shown, &again, NULL));
    g_assert_cmpint(again, ==, seconds);
}

static void
try_schedule(const char *text, GTimeZone *zone)
{
    g_autoptr(GError) error = NULL;
    QbotSchedule schedule;
    QbotSchedule again;

    if (!fuzz_outcome(qbot_schedule_parse(text, &schedule, &error), &error))
        return;

    g_autofree char *shown = qbot_schedule_format(&schedule);
    g_assert_true(qbot_schedule_parse(shown, &again, NULL));
    g_assert_cmpint(qbot_schedule_next(&schedule, zone, NOW), >, NOW);
    g_assert_cmpint(qbot_schedule_next(&schedule, zone, NOW), ==, qbot_schedule_next(&again, zone, NOW));
}

static void
try_quiet_hours(const char *text, GTimeZone *zone)
{
    g_autoptr(GError) error = NULL;
    QbotQuietHours hours;
    QbotQuietHours again;

    if (!fuzz_outcome(qbot_quiet_hours_parse(text, &hours, &error), &error))
        return;

    g_autofree char *shown = qbot_quiet_hours_format(&hours);
    g_assert_true(qbot_quiet_hours_parse(shown, &again, NULL));
    g_assert_cmpint(qbot_quiet_hours_end(&hours, zone, NOW), >=, NOW);
    g_assert_cmpint(qbot_quiet_hours_end(&hours, zone, NOW), ==, qbot_quiet_hours_end(&again, zone, NOW));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static GTimeZone *zone;
    g_autofree char *text = fuzz_string(data, size);
    g_autoptr(GError) error = NULL;
    gint64 time = 0;

    if (zone == NULL)
        zone = g_time_zone_new_identifier("Pacific/Auckland");
    try_duration(text);
    try_schedule(text, zone);
    try_quiet_hours(text, zone);
    if (fuzz_outcome(qbot_time_parse(text, zone, NOW, &time, &error), &error))
        g_free(qbot_time_format(time, zone));

    g_autoptr(GTimeZone) named = qbot_zone_parse(text, &error);
    if (fuzz_outcome(named != NULL, &error))
        g_free(qbot_time_rfc3339(NOW, named));
    return 0;
}
