#include "bot/store/setting_kinds.h"

#include "bot/base/duration.h"

static gboolean
means_on(const char *text)
{
    static const char *const words[] = {"on", "yes", "true", "enable", "enabled", NULL};

    return g_strv_contains(words, text);
}

/* Reads the two numbers of "60 420". */
static void
read_pair(const char *stored, int *first, int *second)
{
    char *rest = NULL;

    *first = (int)g_ascii_strtoll(stored, &rest, 10);
    *second = (int)g_ascii_strtoll(rest, NULL, 10);
}

static gboolean
parse_switch(const char *text, gpointer field, GError **error)
{
    if (!means_on(text) && !qbot_means_off(text))
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "\"%.40s\" is neither on nor off. For example: qbot set alerts off", text);
    *(gboolean *)field = means_on(text);
    return TRUE;
}

static char *
show_switch(G_GNUC_UNUSED const QbotSetting *setting, gconstpointer field,
            G_GNUC_UNUSED const QbotConfig *config)
{
    return g_strdup(*(const gboolean *)field ? "on" : "off");
}

static char *
encode_usually_on(gconstpointer field)
{
    return *(const gboolean *)field ? NULL : g_strdup("off");
}

static void
decode_usually_on(const char *stored, gpointer field)
{
    *(gboolean *)field = g_strcmp0(stored, "off") != 0;
}

static char *
encode_usually_off(gconstpointer field)
{
    return *(const gboolean *)field ? g_strdup("on") : NULL;
}

static void
decode_usually_off(const char *stored, gpointer field)
{
    *(gboolean *)field = g_strcmp0(stored, "on") == 0;
}

const QbotSettingKind qbot_setting_usually_on = {parse_switch, show_switch, encode_usually_on,
                                                 decode_usually_on};
const QbotSettingKind qbot_setting_usually_off = {parse_switch, show_switch, encode_usually_off,
                                                  decode_usually_off};

static gboolean
parse_delay(const char *text, gpointer field, GError **error)
{
    if (!qbot_means_off(text))
        return qbot_duration_parse(text, field, error);
    *(gint64 *)field = QBOT_UNLIMITED;
    return TRUE;
}

static gboolean
parse_interval(const char *text, gpointer field, GError **error)
{
    gint64 seconds = QBOT_SITE_DEFAULT;

    if (!means_on(text) && !parse_delay(text, &seconds, error))
        return FALSE;
    *(gint64 *)field = seconds == 0 ? QBOT_UNLIMITED : seconds;
    return TRUE;
}

static char *
show_duration(const QbotSetting *setting, gconstpointer field, const QbotConfig *config)
{
    gint64 seconds = *(const gint64 *)field;

    if (seconds == QBOT_SITE_DEFAULT)
        seconds = G_STRUCT_MEMBER(gint64, config, setting->site_offset);
    return seconds == QBOT_UNLIMITED ? g_strdup("off") : qbot_duration_format(seconds);
}

static char *
encode_duration(gconstpointer field)
{
    gint64 seconds = *(const gint64 *)field;

    return seconds != QBOT_SITE_DEFAULT ? g_strdup_printf("%" G_GINT64_FORMAT, seconds) : NULL;
}

static void
decode_duration(const char *stored, gpointer field)
{
    *(gint64 *)field = stored != NULL ? g_ascii_strtoll(stored, NULL, 10) : QBOT_SITE_DEFAULT;
}

const QbotSettingKind qbot_setting_delay = {parse_delay, show_duration, encode_duration, decode_duration};
const QbotSettingKind qbot_setting_interval = {parse_interval, show_duration, encode_duration,
                                               decode_duration};

static gboolean
parse_schedule(const char *text, gpointer field, GError **error)
{
    return qbot_schedule_parse(means_on(text) ? "daily" : text, field, error);
}

static char *
show_schedule(G_GNUC_UNUSED const QbotSetting *setting, gconstpointer field,
              G_GNUC_UNUSED const QbotConfig *config)
{
    return qbot_schedule_format(field);
}

/* "WEEKDAY MINUTE", where weekday 0 is every day. */
static char *
encode_schedule(gconstpointer field)
{
    const QbotSchedule *schedule = field;

    if (schedule->kind == QBOT_SCHEDULE_OFF)
        return NULL;
    return g_strdup_printf("%d %d", schedule->kind == QBOT_SCHEDULE_WEEKLY ? schedule->weekday : 0,
                           schedule->minute);
}

static void
decode_schedule(const char *stored, gpointer field)
{
    QbotSchedule *schedule = field;

    *schedule = (QbotSchedule){.kind = QBOT_SCHEDULE_OFF};
    if (stored == NULL)
        return;
    read_pair(stored, &schedule->weekday, &schedule->minute);
    schedule->weekday = CLAMP(schedule->weekday, 0, 7);
    schedule->kind = schedule->weekday > 0 ? QBOT_SCHEDULE_WEEKLY : QBOT_SCHEDULE_DAILY;
}

const QbotSettingKind qbot_setting_schedule = {parse_schedule, show_schedule, encode_schedule,
                                               decode_schedule};

static gboolean
parse_hours(const char *text, gpointer field, GError **error)
{
    return qbot_quiet_hours_parse(text, field, error);
}

static char *
show_hours(G_GNUC_UNUSED const QbotSetting *setting, gconstpointer field,
           G_GNUC_UNUSED const QbotConfig *config)
{
    return qbot_quiet_hours_format(field);
}

static char *
encode_hours(gconstpointer field)
{
    const QbotQuietHours *hours = field;

    return hours->from != hours->until ? g_strdup_printf("%d %d", hours->from, hours->until) : NULL;
}

static void
decode_hours(const char *stored, gpointer field)
{
    QbotQuietHours *hours = field;

    read_pair(stored != NULL ? stored : "0 0", &hours->from, &hours->until);
}

const QbotSettingKind qbot_setting_hours = {parse_hours, show_hours, encode_hours, decode_hours};

static void
replace_zone(GTimeZone **field, GTimeZone *zone)
{
    g_clear_pointer(field, g_time_zone_unref);
    *field = zone;
}

static gboolean
parse_zone(const char *text, gpointer field, GError **error)
{
    GTimeZone *zone = qbot_zone_parse(text, error);

    if (zone != NULL)
        replace_zone(field, zone);
    return zone != NULL;
}

static char *
show_zone(G_GNUC_UNUSED const QbotSetting *setting, gconstpointer field,
          G_GNUC_UNUSED const QbotConfig *config)
{
    GTimeZone *chosen = *(GTimeZone *const *)field;
    g_autoptr(GTimeZone) zone = chosen != NULL ? g_time_zone_ref(chosen) : g_time_zone_new_local();

    return g_utf8_make_valid(g_time_zone_get_identifier(zone), -1);
}

static char *
encode_zone(gconstpointer field)
{
    GTimeZone *zone = *(GTimeZone *const *)field;

    return zone != NULL ? g_strdup(g_time_zone_get_identifier(zone)) : NULL;
}

/* GLib shares a zone for as long as someone holds it, so each is read from disk once. */
static void
decode_zone(const char *stored, gpointer field)
{
    replace_zone(field, stored != NULL ? g_time_zone_new_identifier(stored) : NULL);
}

const QbotSettingKind qbot_setting_zone = {parse_zone, show_zone, encode_zone, decode_zone};
