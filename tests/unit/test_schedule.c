#include "bot/base/schedule.h"
#include "tests/unit/expect.h"

static gint64
at(const char *rfc3339)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(rfc3339, NULL);

    return g_date_time_to_unix(time);
}

static void
test_schedules_as_typed(void)
{
    static const char *const good[][2] = {
        {"daily 08:00", "daily 08:00"},
        {"Daily 8AM", "daily 08:00"},
        {"daily", "daily 08:00"},
        {"every day at 5:30 p.m.", "daily 17:30"},
        {"daily 12am", "daily 00:00"},
        {"daily 12pm", "daily 12:00"},
        {"daily noon", "daily 12:00"},
        {"daily 0730", "daily 07:30"},
        {"daily 730", "daily 07:30"},
        {"daily 7h30", "daily 07:30"},
        {"  daily\t18.45\r\n", "daily 18:45"},
        {"Weekly Monday 8am", "weekly mon 08:00"},
        {"weekly on Thurs, 9", "weekly thu 09:00"},
        {"sundays 23:59", "weekly sun 23:59"},
        {"weekly 09:00 fri", "weekly fri 09:00"},
        {"weekly", "weekly mon 08:00"},
        {"OFF", "off"},
    };
    static const char *const bad[] = {"",           "hourly",     "daily 25:00",     "daily 8:60",
                                      "daily 13pm", "daily 8 9",  "daily mon 08:00", "weekly mon tue",
                                      "weekly s 8", "daily 8:5",  "08:00",           "weekly funday 8",
                                      "daily \xff", "daily 24:01"};
    QbotSchedule schedule;
    GError *error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(good); i++) {
        for (int form = 0; form < 2; form++) {
            qbot_schedule_parse(good[i][form], &schedule, &error);
            g_assert_no_error(error);
            assert_text(qbot_schedule_format(&schedule), good[i][1]);
        }
    }
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_assert_false(qbot_schedule_parse(bad[i], &schedule, &error));
        assert_complaint(&error, QBOT_ERROR_USAGE, "*For example: daily 08:00*");
    }
}

static void
test_quiet_hours_as_typed(void)
{
    static const char *const good[][2] = {
        {"22:00-07:00", "22:00-07:00"},
        {"10pm - 7am", "22:00-07:00"},
        {"22:00\u201307:00", "22:00-07:00"},
        {"22-7", "22:00-07:00"},
        {"22:00 07:00", "22:00-07:00"},
        {"from 10 PM to 6:30 AM", "22:00-06:30"},
        {"18:00-24:00", "18:00-00:00"},
        {"midnight-noon", "00:00-12:00"},
        {"none", "off"},
    };
    static const char *const bad[] = {"", "22:00", "22:00-", "8-8", "22-31", "night", "1-2-3"};
    QbotQuietHours hours;
    GError *error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(good); i++) {
        qbot_quiet_hours_parse(good[i][0], &hours, &error);
        g_assert_no_error(error);
        assert_text(qbot_quiet_hours_format(&hours), good[i][1]);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_assert_false(qbot_quiet_hours_parse(bad[i], &hours, &error));
        assert_complaint(&error, QBOT_ERROR_USAGE, "*For example: 22:00-07:00*");
    }
}

static void
test_zones_as_typed(void)
{
    static const char *const good[][2] = {
        {"pacific/auckland", "Pacific/Auckland"},
        {"America/New York", "America/New_York"},
        {"america/port-au-prince", "America/Port-au-Prince"},
        {"America/Argentina/Buenos_Aires", "America/Argentina/Buenos_Aires"},
        {"BERLIN", "Europe/Berlin"},
        {"utc", "UTC"},
        {"+05:45", "+05:45"},
        {"UTC+2", "+02:00"},
        {"gmt-0330", "-03:30"},
    };
    static const char *const bad[] = {
        "",         "Mars/Olympus", "Europe", "/etc/passwd", "../../../etc/passwd",
        "zone.tab", "leapseconds",  "+15",    "EST",         "XYZ5"};
    GError *error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(good); i++) {
        g_autoptr(GTimeZone) zone = qbot_zone_parse(good[i][0], &error);

        g_assert_no_error(error);
        g_assert_cmpstr(g_time_zone_get_identifier(zone), ==, good[i][1]);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_assert_null(qbot_zone_parse(bad[i], &error));
        assert_complaint(&error, QBOT_ERROR_USAGE, "*For example: Europe/Berlin*");
    }
}

/* Lord Howe moves by half an hour; Santiago and Havana change at midnight, and Nuuk just before it. */
static void
test_a_year_has_one_occurrence_a_day(void)
{
    static const char *const zones[] = {"Europe/Berlin",  "Australia/Lord_Howe", "America/Santiago",
                                        "America/Havana", "America/Nuuk",        "Asia/Kathmandu"};

    for (gsize i = 0; i < G_N_ELEMENTS(zones); i++) {
        g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zones[i]);

        for (int minute = 0; minute < 24 * 60; minute += 15) {
            QbotSchedule daily = {QBOT_SCHEDULE_DAILY, .minute = minute};
            gint64 first = qbot_schedule_next(&daily, zone, at("2025-01-01T00:00:00Z"));
            gint64 time = first;

            for (int day = 0; day < 365; day++) {
                gint64 next = qbot_schedule_next(&daily, zone, time);

                g_assert_cmpint(ABS(next - time - QBOT_DAY), <=, QBOT_HOUR);
                g_assert_cmpint(qbot_schedule_next(&daily, zone, next - 1), ==, next);
                time = next;
            }
            g_assert_cmpint(time - first, ==, 365 * QBOT_DAY);
        }
    }
}

static void
test_next_occurrence(void)
{
    static const char *const cases[][3] = {
        {"daily 02:30", "2027-03-28T00:00:00+01:00", "2027-03-28T03:30:00+02:00"},
        {"daily 02:30", "2027-10-31T00:00:00+02:00", "2027-10-31T02:30:00+02:00"},
        {"daily 02:30", "2027-10-31T02:10:00+01:00", "2027-11-01T02:30:00+01:00"},
        {"weekly mon 08:00", "2027-03-22T08:00:00+01:00", "2027-03-29T08:00:00+02:00"},
        {"weekly sun 00:00", "2027-01-02T23:59:59+01:00", "2027-01-03T00:00:00+01:00"},
    };
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("Europe/Berlin");
    QbotSchedule schedule = {.kind = QBOT_SCHEDULE_OFF};

    g_assert_cmpint(qbot_schedule_next(&schedule, zone, 0), ==, QBOT_UNLIMITED);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_true(qbot_schedule_parse(cases[i][0], &schedule, NULL));
        assert_text(qbot_time_rfc3339(qbot_schedule_next(&schedule, zone, at(cases[i][1])), zone),
                    cases[i][2]);
    }
}

static void
test_end_of_quiet_hours(void)
{
    static const char *const cases[][3] = {
        {"22:00-07:00", "2027-01-05T21:59:59+01:00", "2027-01-05T21:59:59+01:00"},
        {"22:00-07:00", "2027-01-05T22:00:00+01:00", "2027-01-06T07:00:00+01:00"},
        {"22:00-07:00", "2027-01-06T06:59:59+01:00", "2027-01-06T07:00:00+01:00"},
        {"22:00-07:00", "2027-01-06T07:00:01+01:00", "2027-01-06T07:00:01+01:00"},
        {"22:00-07:00", "2027-03-27T23:00:00+01:00", "2027-03-28T07:00:00+02:00"},
        {"22:00-07:00", "2027-10-30T23:00:00+02:00", "2027-10-31T07:00:00+01:00"},
        {"12:00-13:00", "2027-01-05T12:30:00+01:00", "2027-01-05T13:00:00+01:00"},
        {"02:30-03:00", "2027-03-28T01:30:00+01:00", "2027-03-28T01:30:00+01:00"},
        {"off", "2027-01-05T00:00:00+01:00", "2027-01-05T00:00:00+01:00"},
    };
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("Europe/Berlin");
    QbotQuietHours hours;

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_true(qbot_quiet_hours_parse(cases[i][0], &hours, NULL));
        assert_text(qbot_time_rfc3339(qbot_quiet_hours_end(&hours, zone, at(cases[i][1])), zone),
                    cases[i][2]);
    }
}

static void
test_moments(void)
{
    static const char *const good[][2] = {
        {"14:00", "Tue 5 Jan 14:00 NZDT"},
        {"9am", "Wed 6 Jan 09:00 NZDT"},
        {"at noon", "Tue 5 Jan 12:00 NZDT"},
        {"Tomorrow at 14:00", "Wed 6 Jan 14:00 NZDT"},
        {"fri 17:00", "Fri 8 Jan 17:00 NZDT"},
        {"2027-07-05 14:00", "Mon 5 Jul 14:00 NZST"},
        {"2027-07-05T14:00:00", "Mon 5 Jul 14:00 NZST"},
        {"2027-07-05 24:00", "Tue 6 Jul 00:00 NZST"},
        {"2027-07-05T14:00:00Z", "Tue 6 Jul 02:00 NZST"},
        {"2027-07-05T14:00:00+02:00", "Tue 6 Jul 00:00 NZST"},
        {"now", "Tue 5 Jan 10:00 NZDT"},
        {"now+2h", "Tue 5 Jan 12:00 NZDT"},
        {"in 90 minutes", "Tue 5 Jan 11:30 NZDT"},
    };
    static const char *const bad[] = {"", "soon", "2027-02-30 10:00", "01/02/2027", "now+", "someday 10:00"};
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("Pacific/Auckland");
    gint64 now = at("2027-01-05T10:00:00+13:00");
    gint64 time = 0;
    GError *error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(good); i++) {
        qbot_time_parse(good[i][0], zone, now, &time, &error);
        g_assert_no_error(error);
        assert_text(qbot_time_format(time, zone), good[i][1]);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_assert_false(qbot_time_parse(bad[i], zone, now, &time, &error));
        assert_complaint(&error, QBOT_ERROR_USAGE, "*For example: 14:00*");
    }

    g_autoptr(GTimeZone) east = g_time_zone_new_identifier("+14:00");

    assert_text(qbot_time_rfc3339(QBOT_UNLIMITED, east), "9999-12-31T13:59:59+14:00");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/schedule/schedules-as-typed", test_schedules_as_typed);
    g_test_add_func("/schedule/quiet-hours-as-typed", test_quiet_hours_as_typed);
    g_test_add_func("/schedule/zones-as-typed", test_zones_as_typed);
    g_test_add_func("/schedule/a-year-has-one-occurrence-a-day", test_a_year_has_one_occurrence_a_day);
    g_test_add_func("/schedule/next-occurrence", test_next_occurrence);
    g_test_add_func("/schedule/end-of-quiet-hours", test_end_of_quiet_hours);
    g_test_add_func("/schedule/moments", test_moments);
    return g_test_run();
}
