#include "bot/control/settings.h"

#include "bot/base/duration.h"
#include "bot/base/suggest.h"

#include <string.h>

/* value is NULL for the default. */
typedef gboolean Change(QbotPerson *person, const char *value, gint64 now, GError **error);

static gboolean
means_on(const char *value)
{
    static const char *const words[] = {"on", "yes", "true", "enable", "enabled", NULL};

    return g_strv_contains(words, value);
}

static gboolean
change_pending_after(QbotPerson *person, const char *value, G_GNUC_UNUSED gint64 now, GError **error)
{
    if (value == NULL)
        person->pending_after = QBOT_SITE_DEFAULT;
    else if (qbot_means_off(value))
        person->pending_after = QBOT_UNLIMITED;
    else
        return qbot_duration_parse(value, &person->pending_after, error);
    return TRUE;
}

static gboolean
change_remind_after(QbotPerson *person, const char *value, G_GNUC_UNUSED gint64 now, GError **error)
{
    gint64 seconds = value == NULL || means_on(value) ? QBOT_SITE_DEFAULT : QBOT_UNLIMITED;

    if (seconds == QBOT_UNLIMITED && !qbot_means_off(value) && !qbot_duration_parse(value, &seconds, error))
        return FALSE;
    person->remind_after = seconds == 0 ? QBOT_UNLIMITED : seconds;
    return TRUE;
}

static gboolean
change_alerts(QbotPerson *person, const char *value, G_GNUC_UNUSED gint64 now, GError **error)
{
    if (value != NULL && !means_on(value) && !qbot_means_off(value))
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "\"%.40s\" is neither on nor off. For example: qbot set alerts off", value);
    person->alerts = value == NULL || means_on(value);
    return TRUE;
}

static gboolean
change_digest(QbotPerson *person, const char *value, gint64 now, GError **error)
{
    QbotSchedule digest = {.kind = QBOT_SCHEDULE_OFF};

    if (value != NULL && !qbot_schedule_parse(means_on(value) ? "daily" : value, &digest, error))
        return FALSE;
    person->digest = digest;
    person->digest_set_at = now;
    return TRUE;
}

static gboolean
change_quiet_hours(QbotPerson *person, const char *value, G_GNUC_UNUSED gint64 now, GError **error)
{
    return qbot_quiet_hours_parse(value != NULL ? value : "off", &person->quiet_hours, error);
}

static gboolean
change_timezone(QbotPerson *person, const char *value, gint64 now, GError **error)
{
    GTimeZone *zone = value != NULL ? qbot_zone_parse(value, error) : g_time_zone_new_local();

    if (zone == NULL)
        return FALSE;
    g_time_zone_unref(person->zone);
    person->zone = zone;
    person->chose_zone = value != NULL;
    /* The digest's hour may have passed already in the new zone. */
    person->digest_set_at = now;
    return TRUE;
}

static const struct {
    const char *key;
    const char *other_names; /* between spaces */
    Change *change;
} settings[] = {
    {"pending_after", " threshold pending ", change_pending_after},
    {"remind_after", " remind reminder reminders ", change_remind_after},
    {"alerts", " alert ", change_alerts},
    {"digest", " digests ", change_digest},
    {"quiet_hours", " quiet ", change_quiet_hours},
    {"timezone", " time_zone tz zone ", change_timezone},
};

const char *
qbot_setting_find(const char *typed, GError **error)
{
    g_autofree char *key = g_strdelimit(g_ascii_strdown(typed, -1), "- ", '_');
    g_autofree char *spaced = g_strconcat(" ", key, " ", NULL);
    const char *keys[G_N_ELEMENTS(settings) + 1] = {NULL};

    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (g_str_equal(key, settings[i].key) || strstr(settings[i].other_names, spaced) != NULL)
            return settings[i].key;
        keys[i] = settings[i].key;
    }

    const char *meant = qbot_suggest(key, keys);
    g_autofree char *all = g_strjoinv(", ", (GStrv)keys);

    if (meant != NULL)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "there is no setting \"%.40s\". Did you mean %s?",
                    typed, meant);
    else
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                    "there is no setting \"%.40s\". The settings are: %s", typed, all);
    return NULL;
}

gboolean
qbot_setting_change(QbotPerson *person, const char *key, const char *value, gint64 now, GError **error)
{
    g_autofree char *clean = g_strstrip(g_ascii_strdown(value, -1));
    gsize i = 0;

    while (i + 1 < G_N_ELEMENTS(settings) && !g_str_equal(settings[i].key, key))
        i++;
    if (settings[i].change(person, g_str_equal(clean, "default") ? NULL : clean, now, error))
        return TRUE;
    g_prefix_error(error, "%s: ", key);
    return FALSE;
}

/* Takes value. */
static json_t *
setting(char *value, gboolean is_default)
{
    json_t *object = json_pack("{ss sb}", "value", value, "default", is_default);

    g_free(value);
    return object;
}

static json_t *
duration_setting(gint64 own, gint64 site)
{
    gint64 seconds = own == QBOT_SITE_DEFAULT ? site : own;

    return setting(seconds == QBOT_UNLIMITED ? g_strdup("off") : qbot_duration_format(seconds),
                   own == QBOT_SITE_DEFAULT);
}

json_t *
qbot_settings_to_json(const QbotPerson *person, const QbotConfig *config)
{
    const QbotQuietHours *quiet = &person->quiet_hours;
    json_t *object = json_object();

    json_object_set_new(object, "alerts", setting(g_strdup(person->alerts ? "on" : "off"), person->alerts));
    json_object_set_new(object, "pending_after",
                        duration_setting(person->pending_after, config->watch.pending_after));
    json_object_set_new(object, "remind_after",
                        duration_setting(person->remind_after, config->watch.remind_after));
    json_object_set_new(
        object, "digest",
        setting(qbot_schedule_format(&person->digest), person->digest.kind == QBOT_SCHEDULE_OFF));
    json_object_set_new(object, "quiet_hours",
                        setting(qbot_quiet_hours_format(quiet), quiet->from == quiet->until));
    json_object_set_new(
        object, "timezone",
        setting(g_utf8_make_valid(g_time_zone_get_identifier(person->zone), -1), !person->chose_zone));
    return object;
}
