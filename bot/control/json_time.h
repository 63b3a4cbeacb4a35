/* The store keeps times as Unix seconds, and the API speaks RFC 3339. */
#pragma once

#include "bot/base/base.h"

/* RFC 3339; null for 0 and QBOT_UNLIMITED. */
json_t *qbot_json_time(gint64 time, GTimeZone *zone);

/* In each object of the array, turns the numbers under these keys into times in the daemon's zone. */
void qbot_json_convert_times(json_t *array, const char *const *keys);

/* Returns: (transfer full): that time in the daemon's zone; null for 0. */
json_t *qbot_json_local_time(gint64 time);

/* Returns the Unix time of the RFC 3339 text under key, or 0 where there is none. */
gint64 qbot_json_read_time(const json_t *object, const char *key);
