/* A person's settings, as the page's forms show them. No address is among them, since a link can be passed
 * on. */
#include "bot/web/views.h"

#include "bot/message/values.h"
#include "notifiers/notifier.h"

/* The forms offer these times to someone who has chosen none. */
enum {
    USUAL_DIGEST = 8 * 60,
    USUAL_QUIET_FROM = 22 * 60,
    USUAL_QUIET_UNTIL = 7 * 60,
};

static void
set_clock_time(json_t *values, const char *name, int minute)
{
    qbot_values_take(values, name, g_strdup_printf("%02d:%02d", minute / 60, minute % 60));
}

static void
add_channels(json_t *values, const QbotPerson *person)
{
    json_t *channels = json_array();

    QBOT_EACH_NOTIFIER (notifier) {
        if (qbot_person_address(person, notifier->channel.name) == NULL)
            continue;
        json_array_append_new(channels, json_pack("{ss sb}", "title", notifier->title, "first",
                                                  json_array_size(channels) == 0));
        qbot_values_set_flag(values, "takes_digests", notifier->takes_digests);
    }
    if (json_array_size(channels) > 0) {
        qbot_values_set_flag(values, "reachable", TRUE);
        qbot_values_set_flag(json_array_get(channels, json_array_size(channels) - 1), "last", TRUE);
    }
    json_object_set_new(values, "channels", channels);
}

static void
add_digest(json_t *values, const QbotPerson *person, gint64 now)
{
    static const char *const weekdays[] = {"sun", "mon", "tue", "wed", "thu", "fri", "sat"};
    const QbotSchedule *digest = &person->digest;
    gboolean is_off = digest->kind == QBOT_SCHEDULE_OFF;
    const char *days = digest->kind == QBOT_SCHEDULE_DAILY ? "daily" : weekdays[digest->weekday % 7];

    json_object_set_new(values, "digest_days", json_pack("{sb}", is_off ? "off" : days, TRUE));
    set_clock_time(values, "digest_time", is_off ? USUAL_DIGEST : digest->minute);
    if (!is_off)
        qbot_values_take(values, "next_digest",
                         qbot_time_format(qbot_schedule_next(digest, person->zone, now), person->zone));
}

static void
add_quiet_hours(json_t *values, const QbotQuietHours *hours)
{
    gboolean has_some = hours->from != hours->until;

    qbot_values_set_flag(values, "has_quiet_hours", has_some);
    set_clock_time(values, "quiet_from", has_some ? hours->from : USUAL_QUIET_FROM);
    set_clock_time(values, "quiet_until", has_some ? hours->until : USUAL_QUIET_UNTIL);
}

static void
add_mute_of_all(json_t *values, const GArray *mutes, GTimeZone *zone)
{
    for (guint i = 0; i < mutes->len; i++) {
        const QbotMute *mute = &g_array_index(mutes, QbotMute, i);

        qbot_values_set_flag(values, "all_muted", mute->job == 0);
        if (mute->job == 0 && mute->until != QBOT_UNLIMITED)
            qbot_values_take(values, "all_muted_until", qbot_time_format(mute->until, zone));
    }
}

json_t *
qbot_view_settings(const QbotPerson *person, const GArray *mutes, gint64 now)
{
    json_t *values = json_object();

    add_channels(values, person);
    add_digest(values, person, now);
    add_quiet_hours(values, &person->quiet_hours);
    add_mute_of_all(values, mutes, person->zone);
    qbot_values_set_flag(values, "alerts_off", !person->alerts);
    qbot_values_set_text(values, "timezone", g_time_zone_get_identifier(person->zone));
    return values;
}
