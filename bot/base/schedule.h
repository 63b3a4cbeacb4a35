/* Times of day and of the week, in a person's own zone and across clock changes. */
#pragma once

#include "bot/base/base.h"

typedef enum {
    QBOT_SCHEDULE_OFF,
    QBOT_SCHEDULE_DAILY,
    QBOT_SCHEDULE_WEEKLY,
} QbotScheduleKind;

typedef struct {
    QbotScheduleKind kind;
    int weekday; /* 1 is Monday */
    int minute;  /* after midnight */
} QbotSchedule;

/* Minutes after midnight; equal values mean that there are none. */
typedef struct {
    int from, until;
} QbotQuietHours;

/* The parsers take what people type ("Weekly Monday 8am"); errors are QBOT_ERROR_USAGE, with an example.
 * What the format functions write parses back. */
gboolean qbot_schedule_parse(const char *text, QbotSchedule *schedule, GError **error);
char *qbot_schedule_format(const QbotSchedule *schedule);

/* Returns the first scheduled time later than after, or QBOT_UNLIMITED if the schedule is off. */
gint64 qbot_schedule_next(const QbotSchedule *schedule, GTimeZone *zone, gint64 after);

gboolean qbot_quiet_hours_parse(const char *text, QbotQuietHours *hours, GError **error);
char *qbot_quiet_hours_format(const QbotQuietHours *hours);

/* Returns when the present quiet hours end, or now itself if it is outside them. */
gint64 qbot_quiet_hours_end(const QbotQuietHours *hours, GTimeZone *zone, gint64 now);

/* "pacific/auckland", "UTC", "+05:45". */
GTimeZone *qbot_zone_parse(const char *text, GError **error);

/* A moment: "14:00" (the next one), "2027-01-05 14:00", RFC 3339, "now+2h". */
gboolean qbot_time_parse(const char *text, GTimeZone *zone, gint64 now, gint64 *time, GError **error);

/* The date that the zone's calendars show, in days since 1970. */
gint64 qbot_time_day(gint64 time, GTimeZone *zone);

/* Converts a local date and time, given in seconds as if it were UTC, to a Unix time. A local time that
 * occurs twice gives the first. One that summer time skips is moved forward by the length of the skip. */
gint64 qbot_time_from_clock(gint64 reading, GTimeZone *zone);

/* "off", "Never", "none". */
gboolean qbot_means_off(const char *text);

/* "Tue 5 Jan 14:00 NZDT". */
char *qbot_time_format(gint64 time, GTimeZone *zone);

char *qbot_time_rfc3339(gint64 time, GTimeZone *zone);
