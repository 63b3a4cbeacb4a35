/* Arithmetic on clocks, and the written forms. schedule_parse.c reads what people type. */
#include "bot/base/schedule.h"

#include <time.h>

static const char *const weekdays[] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

/* Keeps a time within the years 1970 to 9999 in every zone, which is all that GLib handles. */
static gint64
clamp_time(gint64 time)
{
    return CLAMP(time, 0, G_GINT64_CONSTANT(253402214399));
}

static int
interval_at(GTimeZone *zone, gint64 time)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time);
}

static gint64
offset_at(GTimeZone *zone, gint64 time)
{
    return g_time_zone_get_offset(zone, interval_at(zone, time));
}

gint64
qbot_time_day(gint64 time, GTimeZone *zone)
{
    return (clamp_time(time) + offset_at(zone, time)) / QBOT_DAY;
}

gint64
qbot_time_from_clock(gint64 reading, GTimeZone *zone)
{
    gint64 by_old_offset = reading - offset_at(zone, reading - QBOT_DAY);
    gint64 by_new_offset = reading - offset_at(zone, reading + QBOT_DAY);

    if (by_old_offset + offset_at(zone, by_old_offset) == reading)
        return by_old_offset;
    return by_new_offset + offset_at(zone, by_new_offset) == reading ? by_new_offset : by_old_offset;
}

gint64
qbot_schedule_next(const QbotSchedule *schedule, GTimeZone *zone, gint64 after)
{
    if (schedule->kind == QBOT_SCHEDULE_OFF || after > clamp_time(after))
        return QBOT_UNLIMITED;
    after = clamp_time(after);

    /* The search starts at yesterday, since a change to summer time can push its hour past midnight. */
    for (gint64 day = qbot_time_day(after, zone) - 1;; day++) {
        gint64 weekday = (day + 3) % 7 + 1; /* day 0 was a Thursday */

        if (schedule->kind == QBOT_SCHEDULE_WEEKLY && weekday != schedule->weekday)
            continue;

        gint64 time = qbot_time_from_clock(day * QBOT_DAY + schedule->minute * QBOT_MINUTE, zone);

        if (time > after)
            return time;
    }
}

char *
qbot_schedule_format(const QbotSchedule *schedule)
{
    int hour = schedule->minute / 60;
    int minute = schedule->minute % 60;

    if (schedule->kind == QBOT_SCHEDULE_OFF)
        return g_strdup("off");
    if (schedule->kind == QBOT_SCHEDULE_DAILY)
        return g_strdup_printf("daily %02d:%02d", hour, minute);

    g_autofree char *weekday = g_ascii_strdown(weekdays[schedule->weekday % 7], -1);

    return g_strdup_printf("weekly %s %02d:%02d", weekday, hour, minute);
}

char *
qbot_quiet_hours_format(const QbotQuietHours *hours)
{
    if (hours->from == hours->until)
        return g_strdup("off");
    return g_strdup_printf("%02d:%02d-%02d:%02d", hours->from / 60, hours->from % 60, hours->until / 60,
                           hours->until % 60);
}

gint64
qbot_quiet_hours_end(const QbotQuietHours *hours, GTimeZone *zone, gint64 now)
{
    gint64 length = (hours->until - hours->from + 24 * 60) % (24 * 60) * QBOT_MINUTE;
    gint64 today = qbot_time_day(now, zone);

    for (gint64 day = today - 1; day <= today && length > 0; day++) {
        gint64 start = day * QBOT_DAY + hours->from * QBOT_MINUTE;
        gint64 end = qbot_time_from_clock(start + length, zone);

        if (qbot_time_from_clock(start, zone) <= now && now < end)
            return end;
    }
    return now;
}

/* This avoids GDateTime, which allocates for each field that it formats, because a message holds many times.
 */
char *
qbot_time_format(gint64 time, GTimeZone *zone)
{
    int interval = interval_at(zone, clamp_time(time));
    time_t reading = clamp_time(time) + g_time_zone_get_offset(zone, interval);
    struct tm clock;

    gmtime_r(&reading, &clock);
    return g_strdup_printf("%s %d %s %02d:%02d %s", weekdays[clock.tm_wday], clock.tm_mday,
                           months[clock.tm_mon], clock.tm_hour, clock.tm_min,
                           g_time_zone_get_abbreviation(zone, interval));
}

char *
qbot_time_rfc3339(gint64 time, GTimeZone *zone)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(clamp_time(time));
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);

    return g_date_time_format(local, "%Y-%m-%dT%H:%M:%S%:z");
}
