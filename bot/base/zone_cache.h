/* Converts millions of times to and from one zone. GLib searches all of a zone's changes of offset for each
 * time, so this remembers the offset of the days on which it does not change. */
#pragma once

#include "bot/base/base.h"

/* Set zone, and leave the rest zero. One thread may use it at a time. */
typedef struct {
    GTimeZone *zone;
    struct QbotZoneDay {
        gint64 number;
        gint32 offset;
        gboolean is_steady;
    } days[64];
} QbotZoneCache;

/* The same as qbot_time_from_clock(). */
gint64 qbot_zone_cache_from_clock(QbotZoneCache *cache, gint64 reading);

/* Appends what qbot_time_rfc3339() returns, for a time from 1970 to 9999. */
void qbot_zone_cache_append_rfc3339(QbotZoneCache *cache, GString *text, gint64 time);
