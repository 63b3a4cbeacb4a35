/* What a POST can do. Each change is one call of a route that a command also uses, with a body that is built
 * here. So the table below is all that a link allows. */
#include "bot/web/visit.h"

#include <string.h>

/* Returns: (transfer full): the route's body. */
typedef json_t *ReadForm(GHashTable *form);

static const char *
field(GHashTable *form, const char *name)
{
    const char *value = g_hash_table_lookup(form, name);

    return value != NULL ? value : "";
}

static json_t *
read_jobs(GHashTable *form)
{
    g_auto(GStrv) ids = g_strsplit(field(form, "jobs"), " ", -1);
    const char *length = field(form, "for");
    json_t *jobs = json_array();

    for (char **id = ids; *id != NULL; id++)
        json_array_append_new(jobs, json_string(*id));
    /* The page's button stands under a whole problem, and says how many jobs that is. */
    return json_pack("{so ss* sb}", "jobs", jobs, "for", *length != '\0' ? length : NULL, "whole_problem",
                     TRUE);
}

static json_t *
setting(const char *key, const char *value)
{
    return json_pack("{ss ss}", "key", key, "value", value);
}

static json_t *
read_digest(GHashTable *form)
{
    const char *days = field(form, "days");
    g_autofree char *schedule = g_strconcat(days, " ", field(form, "time"), NULL);

    return setting("digest", g_str_equal(days, "off") ? days : schedule);
}

static json_t *
read_quiet_hours(GHashTable *form)
{
    g_autofree char *hours = g_strconcat(field(form, "from"), "-", field(form, "until"), NULL);

    return setting("quiet_hours", g_hash_table_contains(form, "off") ? "off" : hours);
}

static json_t *
read_timezone(GHashTable *form)
{
    const char *zone = field(form, "zone");

    return setting("timezone", *zone != '\0' ? zone : "default");
}

static json_t *
read_alerts_on(G_GNUC_UNUSED GHashTable *form)
{
    return setting("alerts", "on");
}

static json_t *
read_nothing(G_GNUC_UNUSED GHashTable *form)
{
    return json_object();
}

static const struct {
    const char *name;
    QbotRoute *route;
    ReadForm *read;
} changes[] = {
    {"mute", qbot_route_mute, read_jobs},
    {"unmute", qbot_route_unmute, read_jobs},
    {"digest", qbot_route_set, read_digest},
    {"quiet_hours", qbot_route_set, read_quiet_hours},
    {"timezone", qbot_route_set, read_timezone},
    {"alerts_on", qbot_route_set, read_alerts_on},
    {"leave", qbot_route_unsubscribe, read_nothing},
    {"revoke", qbot_route_revoke, read_nothing},
};

/* The browser then fetches the page anew, so that reloading it repeats nothing. The location is relative,
 * and so holds behind any proxy. */
static QbotWebResponse
return_to_page(const QbotVisit *visit, const char *done)
{
    const char *token = strrchr(visit->request->path, '/') + 1;

    return (QbotWebResponse){.status = 303, .location = g_strconcat(token, "?done=", done, "#top", NULL)};
}

QbotWebResponse
qbot_web_change(const QbotVisit *visit)
{
    g_autoptr(GHashTable) form = qbot_web_parse_form(visit->request);
    g_autoptr(GError) error = NULL;
    gsize i = 0;

    while (i < G_N_ELEMENTS(changes) && !g_str_equal(changes[i].name, field(form, "change")))
        i++;
    if (i == G_N_ELEMENTS(changes))
        return qbot_web_notice(visit, 400, "bad_request");

    g_autoptr(json_t) answer = qbot_web_call(visit, changes[i].route, changes[i].read(form), &error);

    /* A failure of the store names its file, which is no business of a visitor's. */
    if (g_error_matches(error, QBOT_ERROR, QBOT_ERROR_FAILED))
        return qbot_web_notice(visit, 503, "unavailable");
    if (answer == NULL)
        return qbot_web_show_refusal(visit, error);
    /* Whoever revokes may be the one who should not have had the link, so they get no new one. */
    if (changes[i].route == qbot_route_revoke)
        return qbot_web_notice(visit, 200, "just_revoked");
    return return_to_page(visit, changes[i].name);
}

/* Mail scanners follow the link, so a GET only asks. */
QbotWebResponse
qbot_web_offer_to_leave(const QbotVisit *visit)
{
    return qbot_web_notice(visit, 200, "offer_to_leave");
}

/* RFC 8058 gives the form, and forbids a redirect. */
QbotWebResponse
qbot_web_leave(const QbotVisit *visit)
{
    g_autoptr(GHashTable) form = qbot_web_parse_form(visit->request);

    if (g_ascii_strcasecmp(field(form, "List-Unsubscribe"), "One-Click") != 0)
        return qbot_web_notice(visit, 400, "bad_request");

    g_autoptr(json_t) answer = qbot_web_call(
        visit, qbot_route_unsubscribe, json_pack("{ss}", "channel", qbot_mail_notifier->channel.name), NULL);

    return answer != NULL ? qbot_web_notice(visit, 200, "left") : qbot_web_notice(visit, 503, "unavailable");
}
