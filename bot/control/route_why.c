/* Explains the caller's own jobs. `qbot why` asks for this where Slurm's PrivateData setting hides from
 * ordinary users some of what the diagnosis needs. */
#include "bot/base/schedule.h"
#include "bot/control/protocol.h"
#include "bot/control/routes.h"
#include "bot/message/explain.h"

enum {
    MOST_JOBS = 1000
};

/* The poll is up to an interval old, and a job that has changed since must not be explained as it was. So the
 * caller sends a hash of what it sees, which must match. */
static gboolean
is_as_the_caller_sees_it(guint32 here, const json_t *asked)
{
    const json_t *fingerprint = json_object_get(asked, "fingerprint");

    return fingerprint == NULL || json_integer_value(fingerprint) == here;
}

static json_t *
explain_asked(const QbotRequest *request, const QbotRenderContext *context, const QbotSurvey *survey,
              const json_t *asked, QbotExplainFlags flags)
{
    const char *text = json_is_string(asked) ? json_string_value(asked) : qbot_json_text(asked, "job");
    QbotJobId id;
    const QbotJob *job = text != NULL && qbot_job_id_parse(text, &id) ? qbot_explain_find(survey, &id) : NULL;

    if (job == NULL || job->uid != request->uid ||
        !is_as_the_caller_sees_it(qbot_job_fingerprint(job), asked))
        return json_null();
    return qbot_explain_id(context, survey, &id, flags);
}

static QbotExplainFlags
flags_of(const json_t *body)
{
    return (json_is_true(json_object_get(body, "all")) ? QBOT_EXPLAIN_WHOLE_PROBLEM : 0) |
           (json_is_true(json_object_get(body, "no_shell")) ? QBOT_EXPLAIN_NO_SHELL : 0) |
           (json_is_true(json_object_get(body, "grouped")) ? QBOT_EXPLAIN_GROUPED : 0);
}

json_t *
qbot_route_why(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);
    const char *zone_name = qbot_json_text(request->body, "timezone");
    g_autoptr(GTimeZone) zone = zone_name != NULL ? qbot_zone_parse(zone_name, NULL) : NULL;
    const json_t *asked = json_object_get(request->body, "jobs"), *item = NULL;
    const QbotConfig *config = request->setup->config;
    gsize i = 0;

    if (survey == NULL || request->now - survey->snapshot->now > 3 * config->watch.interval + QBOT_MINUTE) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE, "the daemon has not heard from Slurm lately");
        return NULL;
    }
    if ((asked != NULL && !json_is_array(asked)) || json_array_size(asked) > MOST_JOBS) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "jobs must be a list of at most %d ids", MOST_JOBS);
        return NULL;
    }
    if (!is_as_the_caller_sees_it(qbot_snapshot_fingerprint(survey->snapshot, request->uid), request->body)) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE, "these jobs have changed since the last poll");
        return NULL;
    }
    if (zone == NULL)
        zone = g_time_zone_new_local();

    QbotRenderContext context = {.config = config, .templates = request->setup->templates, .zone = zone};
    json_t *entries = asked != NULL
                          ? json_array()
                          : qbot_explain_owner(&context, survey, request->uid, flags_of(request->body));

    json_array_foreach (asked, i, item)
        json_array_append_new(entries,
                              explain_asked(request, &context, survey, item, flags_of(request->body)));
    return json_pack("{s:i, s:o}", "version", 1, "jobs", entries);
}
