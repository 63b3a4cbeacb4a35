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

/* The first time later than after; QBOT_UNLIMITED when off. */
gint64 qbot_schedule_next(const QbotSchedule *schedule, GTimeZone *zone, gint64 after);

gboolean qbot_quiet_hours_parse(const char *text, QbotQuietHours *hours, GError **error);
char *qbot_quiet_hours_format(const QbotQuietHours *hours);

/* When the quiet hours that hold now end; now itself outside them. */
gint64 qbot_quiet_hours_end(const QbotQuietHours *hours, GTimeZone *zone, gint64 now);

/* "pacific/auckland", "UTC", "+05:45". */
GTimeZone *qbot_zone_parse(const char *text, GError **error);

/* A moment: "14:00" (the next one), "2027-01-05 14:00", RFC 3339, "now+2h". */
gboolean qbot_time_parse(const char *text, GTimeZone *zone, gint64 now, gint64 *time, GError **error);

/* The date that the zone's calendars show, in days since 1970. */
gint64 qbot_time_day(gint64 time, GTimeZone *zone);

/* When the zone's clocks show reading, given in seconds as if it were UTC. Where they show it twice, the
 * first time; where they skip it, as long after the change as it would have been. */
gint64 qbot_time_from_clock(gint64 reading, GTimeZone *zone);

/* "off", "Never", "none". */
gboolean qbot_means_off(const char *text);

/* "Tue 5 Jan 14:00 NZDT". */
char *qbot_time_format(gint64 time, GTimeZone *zone);

char *qbot_time_rfc3339(gint64 time, GTimeZone *zone);
