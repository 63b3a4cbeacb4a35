#include "bot/web/visit.h"

#include "bot/base/schedule.h"
#include "bot/message/quantity.h"
#include "bot/message/values.h"

json_t *
qbot_web_call(const QbotVisit *visit, QbotRoute *route, json_t *body, GError **error)
{
    g_autoptr(json_t) taken = body;
    const QbotRequest request = {
        .service = visit->service,
        .setup = visit->setup,
        .caller = visit->link.user,
        .user = visit->link.user,
        .uid = visit->uid,
        .body = taken,
        .now = visit->now,
    };

    return route(&request, error);
}

/* Sets the value to a template's text. Returns the hash by which the policy allows that text alone. */
static char *
add_inline(const QbotTemplates *templates, json_t *values, const char *name, const char *template)
{
    g_autofree char *text = qbot_templates_render(templates, template, NULL);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize length = sizeof digest;

    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &length);
    json_object_set_new(values, name, json_string(text));
    return g_base64_encode(digest, length);
}

QbotWebResponse
qbot_web_render(const QbotVisit *visit, guint status, const char *name, json_t *values)
{
    const QbotTemplates *templates = visit->setup->templates;
    g_autoptr(json_t) taken = values;
    g_autofree char *template = g_strconcat("web/", name, ".html", NULL);
    g_autofree char *style = add_inline(templates, values, "style", "web/style.css");
    g_autofree char *script = add_inline(templates, values, "script", "web/script.js");

    qbot_values_set_text(values, "support", visit->setup->config->site.support);
    return (QbotWebResponse){
        .status = status,
        .html = qbot_templates_render(templates, template, taken),
        .policy =
            g_strdup_printf("default-src 'none'; style-src 'sha256-%s'; script-src 'sha256-%s'; "
                            "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
                            style, script),
    };
}

QbotWebResponse
qbot_web_notice(const QbotVisit *visit, guint status, const char *flag)
{
    return qbot_web_render(visit, status, "notice",
                           json_pack("{sb sb sb}", flag, TRUE, "for_staff",
                                     visit->link.kind == QBOT_LINK_REPORT, "for_leaving",
                                     visit->link.kind == QBOT_LINK_LEAVE));
}

/* Slurm's error stays out, because it may name hosts and paths. */
json_t *
qbot_web_describe_poll(const QbotVisit *visit, const QbotSurvey *survey, GTimeZone *zone)
{
    const QbotSnapshot *snapshot = survey->snapshot;
    g_autofree char *failure = visit->service->poll_error(visit->service->daemon);
    gint64 age = MAX(visit->now - snapshot->now, 0);
    json_t *values = json_object();

    qbot_values_set_text(values, "cluster", snapshot->cluster_name);
    qbot_values_take(values, "poll_time", qbot_time_format(snapshot->now, zone));
    if (age > 0)
        qbot_values_take(values, "poll_age",
                         qbot_say_duration(age < QBOT_MINUTE ? age : age - age % QBOT_MINUTE));
    qbot_values_set_flag(values, "stale",
                         failure != NULL ||
                             age > 3 * visit->service->poll_gap(visit->service->daemon) + QBOT_MINUTE);
    qbot_values_set_flag(values, "jobs_hidden", (snapshot->hidden & QBOT_HIDDEN_JOBS) != 0);
    return values;
}
