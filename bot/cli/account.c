#include "bot/cli/account.h"

#include "bot/base/duration.h"
#include "bot/base/schedule.h"
#include "bot/message/quantity.h"
#include "bot/store/settings.h"

json_t *
qbot_account_call(const QbotInvocation *invocation, const char *route, const char *user, json_t *body,
                  GError **error)
{
    g_autoptr(json_t) request = body;

    if (user != NULL)
        json_object_set_new(request, "user", json_string(user));
    return qbot_cli_call(invocation, route, request, error);
}

gboolean
qbot_json_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

char *
qbot_account_time(const json_t *object, const char *key, const char *zone_name)
{
    const char *text = qbot_json_text(object, key);
    g_autoptr(GDateTime) time = text != NULL ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zone_name);

    if (time == NULL)
        return NULL;
    return qbot_time_format(g_date_time_to_unix(time), zone != NULL ? zone : g_date_time_get_timezone(time));
}

const char *
qbot_account_setting(const json_t *answer, const char *key)
{
    const char *value = qbot_json_text(json_object_get(json_object_get(answer, "settings"), key), "value");

    return value != NULL ? value : "";
}

static char *
in_words(const char *duration)
{
    gint64 seconds = 0;

    return qbot_duration_parse(duration, &seconds, NULL) ? qbot_say_duration(seconds) : g_strdup(duration);
}

char *
qbot_account_explain_setting(const json_t *answer, const char *key)
{
    const QbotSetting *setting = qbot_setting_find(key, NULL);
    const char *value = qbot_account_setting(answer, key);

    /* The daemon may be of a later release, with settings that this program lacks. */
    if (setting == NULL)
        return g_strdup("");
    if (setting->when_off != NULL && g_str_equal(value, "off"))
        return g_strdup(setting->when_off);

    GString *meaning = g_string_new(setting->meaning);
    g_autofree char *words = in_words(value);
    g_autofree char *next_digest =
        qbot_account_time(answer, "next_digest", qbot_account_setting(answer, "timezone"));

    g_string_replace(meaning, "{value}", words, 0);
    g_string_replace(meaning, "{next_digest}", next_digest != NULL ? next_digest : "", 0);
    return g_string_free(meaning, FALSE);
}

void
qbot_account_note_trial(const json_t *answer)
{
    if (qbot_json_flag(answer, "trial"))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                          "qbot is on trial at this site: for now, every message goes to staff instead.");
}

json_t *
qbot_account_split_jobs(GStrv words)
{
    json_t *jobs = json_array();

    for (; *words != NULL; words++) {
        /* The commas in "4701_[1,5]" separate array tasks, not jobs. */
        g_auto(GStrv) pieces = g_regex_split_simple(",(?![^\\[]*\\])", *words, 0, 0);

        for (char **piece = pieces; *piece != NULL; piece++) {
            if (**piece != '\0')
                json_array_append_new(jobs, json_string(*piece));
        }
    }
    return jobs;
}

char *
qbot_account_list_jobs(const json_t *jobs, gsize most)
{
    GString *text = g_string_new(NULL);

    for (gsize i = 0; i < MIN(json_array_size(jobs), most); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", json_string_value(json_array_get(jobs, i)));
    if (json_array_size(jobs) > most)
        g_string_append_printf(text, ", and %zu more", json_array_size(jobs) - most);
    return g_string_free(text, FALSE);
}
