#include "bot/store/settings.h"

#include "bot/base/suggest.h"
#include "bot/store/setting_kinds.h"

#define IN(member, kind_) .offset = offsetof(QbotPerson, member), .kind = &qbot_setting_##kind_
#define SITE_DEFAULT(member) .site_offset = offsetof(QbotConfig, member)

const QbotSetting qbot_settings[] = {
    {"alerts",
     {"alert"},
     IN(alerts, usually_on),
     .example = "on|off",
     .help = "off stops alerts and maintenance notices",
     .meaning = "a message when a job is stuck",
     .when_off = "no message when a job is stuck"},
    {"failures",
     {"failure", "failed"},
     IN(failures, usually_off),
     .example = "on|off",
     .help = "tell me of any job of mine that fails",
     .meaning = "a message when a job fails",
     .when_off = "no message when a job fails"},
    {"pending_after",
     {"threshold", "pending"},
     IN(pending_after, delay),
     SITE_DEFAULT(watch.pending_after),
     .example = "2h|off",
     .help = "tell me of a job that has waited this long",
     .meaning = "when a job has waited {value}",
     .when_off = "only about jobs that will never start"},
    {"remind_after",
     {"remind", "reminder", "reminders"},
     IN(remind_after, interval),
     SITE_DEFAULT(watch.remind_after),
     .example = "2d|off",
     .help = "remind me of a problem that is still there",
     .meaning = "first reminder after {value}",
     .when_off = "no reminders"},
    {"digest",
     {"digests"},
     IN(digest, schedule),
     .restarts_digest = TRUE,
     .example = "daily 08:00",
     .help = "a summary by email; also: weekly mon 08:00, off",
     .meaning = "the next is due {next_digest}",
     .when_off = "no summary by email"},
    {"quiet_hours",
     {"quiet"},
     IN(quiet_hours, hours),
     .example = "22:00-07:00",
     .help = "hold messages back between these times; also: off",
     .meaning = "alerts wait until these are over",
     .when_off = "messages come at any hour"},
    /* In the new zone the digest's hour may have passed already, and that must not bring one at once. */
    {"timezone",
     {"time_zone", "tz", "zone"},
     IN(chosen_zone, zone),
     .restarts_digest = TRUE,
     .example = "Pacific/Auckland",
     .help = "for these times, and for those in my messages",
     .meaning = "for the times here and in messages"},
    {0},
};

const QbotSetting *
qbot_setting_find(const char *typed, GError **error)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(typed, -1), "- ", '_');
    const char *names[G_N_ELEMENTS(qbot_settings)] = {NULL};

    for (const QbotSetting *setting = qbot_settings; setting->name != NULL; setting++) {
        if (g_str_equal(name, setting->name) || g_strv_contains(setting->other_names, name))
            return setting;
        names[setting - qbot_settings] = setting->name;
    }

    const char *meant = qbot_suggest(name, names);
    g_autofree char *all = g_strjoinv(", ", (GStrv)names);

    if (meant != NULL)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "there is no setting \"%.40s\". Did you mean %s?",
                    typed, meant);
    else
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                    "there is no setting \"%.40s\". The settings are: %s", typed, all);
    return NULL;
}

gboolean
qbot_setting_change(QbotPerson *person, const QbotSetting *setting, const char *value, gint64 now,
                    GError **error)
{
    g_autofree char *text = g_strstrip(g_ascii_strdown(value, -1));
    gpointer field = G_STRUCT_MEMBER_P(person, setting->offset);

    if (g_str_equal(text, "default")) {
        setting->kind->decode(NULL, field);
    } else if (!setting->kind->parse(text, field, error)) {
        g_prefix_error(error, "%s: ", setting->name);
        return FALSE;
    }
    if (setting->restarts_digest)
        person->digest_set_at = now;
    person->zone = person->chosen_zone != NULL ? person->chosen_zone : person->site_zone;
    return TRUE;
}

json_t *
qbot_settings_to_json(const QbotPerson *person, const QbotConfig *config)
{
    json_t *object = json_object();

    for (const QbotSetting *setting = qbot_settings; setting->name != NULL; setting++) {
        gconstpointer field = G_STRUCT_MEMBER_P(person, setting->offset);
        g_autofree char *value = setting->kind->show(setting, field, config);
        g_autofree char *stored = setting->kind->encode(field);

        json_object_set_new(object, setting->name,
                            json_pack("{ss sb}", "value", value, "default", stored == NULL));
    }
    return object;
}
