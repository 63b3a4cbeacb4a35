/* The forms in which sacct prints a value. Each function returns FALSE for text that has no such form. */
#pragma once

#include "bot/base/zone_cache.h"

/* "2027-01-12T14:10:00", with or without an offset, or Unix seconds. "Unknown", "None" and "" give 0. */
gboolean qbot_sacct_parse_time(const char *text, QbotZoneCache *zone, guint32 *time);

/* "2-00:00:00", "04:00:00", "30:00", "2-12" or minutes. "UNLIMITED", "Partition_Limit" and the like give 0.
 */
gboolean qbot_sacct_parse_time_limit(const char *text, guint32 *seconds);

/* "16", or "1.50K" as sacct shortens large counts. */
gboolean qbot_sacct_parse_count(const char *text, guint32 *count);
