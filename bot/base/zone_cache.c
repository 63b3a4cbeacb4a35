#include "bot/base/zone_cache.h"

#include "bot/base/schedule.h"

#include <time.h>

static gint32
offset_at(GTimeZone *zone, gint64 time)
{
    return g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time));
}

/* A day is steady if the days on either side have its offset too, so it may be a local day or one of UTC. */
static const struct QbotZoneDay *
find_day(QbotZoneCache *cache, gint64 time)
{
    gint64 number = time / QBOT_DAY;
    struct QbotZoneDay *day = &cache->days[(guint64)number % G_N_ELEMENTS(cache->days)];

    if (day->number != number) {
        day->number = number;
        day->offset = offset_at(cache->zone, (number - 1) * QBOT_DAY);
        day->is_steady = day->offset == offset_at(cache->zone, (number + 2) * QBOT_DAY);
    }
    return day;
}

gint64
qbot_zone_cache_from_clock(QbotZoneCache *cache, gint64 reading)
{
    const struct QbotZoneDay *day = find_day(cache, reading);

    return day->is_steady ? reading - day->offset : qbot_time_from_clock(reading, cache->zone);
}

void
qbot_zone_cache_append_rfc3339(QbotZoneCache *cache, GString *text, gint64 time)
{
    const struct QbotZoneDay *day = find_day(cache, time);
    gint32 offset = day->is_steady ? day->offset : offset_at(cache->zone, time);
    time_t reading = time + offset;
    struct tm clock;

    gmtime_r(&reading, &clock);

    /* Each part is two digits, after the character that goes before it, if any. */
    const int year = clock.tm_year + 1900, minutes = ABS(offset) / 60;
    const int parts[][2] = {{0, year / 100},         {0, year % 100},
                            {'-', clock.tm_mon + 1}, {'-', clock.tm_mday},
                            {'T', clock.tm_hour},    {':', clock.tm_min},
                            {':', clock.tm_sec},     {offset < 0 ? '-' : '+', minutes / 60},
                            {':', minutes % 60}};

    for (guint i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i][0] != 0)
            g_string_append_c(text, (char)parts[i][0]);
        g_string_append_c(text, (char)('0' + parts[i][1] / 10));
        g_string_append_c(text, (char)('0' + parts[i][1] % 10));
    }
}
