#include "bot/control/json_time.h"

#include "bot/base/schedule.h"
#include "bot/control/protocol.h"

json_t *
qbot_json_time(gint64 time, GTimeZone *zone)
{
    g_autofree char *text = time != 0 && time != QBOT_UNLIMITED ? qbot_time_rfc3339(time, zone) : NULL;

    return text != NULL ? json_string(text) : json_null();
}

json_t *
qbot_json_local_time(gint64 time)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();

    return qbot_json_time(time, zone);
}

void
qbot_json_convert_times(json_t *array, const char *const *keys)
{
    for (gsize i = 0; i < json_array_size(array); i++) {
        json_t *object = json_array_get(array, i);

        for (const char *const *key = keys; *key != NULL; key++)
            json_object_set_new(object, *key, qbot_json_local_time(qbot_json_number(object, *key)));
    }
}

gint64
qbot_json_read_time(const json_t *object, const char *key)
{
    const char *text = qbot_json_text(object, key);
    g_autoptr(GDateTime) time = text != NULL ? g_date_time_new_from_iso8601(text, NULL) : NULL;

    return time != NULL ? g_date_time_to_unix(time) : 0;
}
