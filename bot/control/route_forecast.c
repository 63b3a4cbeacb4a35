/* Forecasts the waits of the caller's jobs, or of requests that are not jobs yet. */
#include "bot/control/json_time.h"
#include "bot/control/protocol.h"
#include "bot/control/routes.h"
#include "bot/forecast/calibration.h"
#include "bot/forecast/source.h"

enum {
    MOST_REQUESTS = 1000
};

static gboolean
read_count(const json_t *item, const char *key, guint32 *count, GError **error)
{
    const json_t *value = json_object_get(item, key);
    json_int_t number = json_integer_value(value);

    if (value != NULL && (!json_is_integer(value) || number < 0 || number > G_MAXUINT32))
        return qbot_fail(error, QBOT_ERROR_USAGE, "\"%s\" must be a whole number from 0 to %u", key,
                         G_MAXUINT32);
    *count = (guint32)number;
    return TRUE;
}

static gboolean
read_request(const QbotRequest *request, const json_t *item, QbotLoggedJob *job, GError **error)
{
    guint32 waited = 0;

    *job = (QbotLoggedJob){.user = request->user, .partition = qbot_json_text(item, "partition")};
    if (job->partition == NULL)
        return qbot_fail(error, QBOT_ERROR_USAGE, "each request needs a \"partition\"");
    if (!read_count(item, "job", &job->id, error) || !read_count(item, "cpus", &job->cpus, error) ||
        !read_count(item, "gpus", &job->gpus, error) || !read_count(item, "waited_seconds", &waited, error) ||
        !read_count(item, "time_limit_seconds", &job->time_limit, error))
        return FALSE;
    job->eligible = (guint32)MAX(request->now - waited, 0);
    return TRUE;
}

static json_t *
forecast(QbotForecastSource *source, const QbotLoggedJob *job, gint64 now, GTimeZone *zone)
{
    QbotWaitForecast wait;

    if (source->predict(source, job, now, &wait) != QBOT_FORECAST_GIVEN)
        return json_null();
    return json_pack("{s:o, s:o, s:o, s:f, s:i}", "likely", qbot_json_time(now + wait.likely, zone),
                     "earliest", qbot_json_time(now + wait.earliest, zone), "latest",
                     qbot_json_time(now + wait.latest, zone), "confidence", QBOT_CONFIDENCE, "basis",
                     (int)wait.basis);
}

json_t *
qbot_route_forecast(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(json_t) forecasts = json_array();
    const json_t *items = json_object_get(request->body, "requests"), *item = NULL;
    gsize i = 0;

    if (!json_is_array(items) || json_array_size(items) > MOST_REQUESTS) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "\"requests\" must be a list of at most %d",
                    MOST_REQUESTS);
        return NULL;
    }
    if (survey == NULL || survey->forecasts == NULL ||
        request->now - survey->snapshot->now >
            3 * request->service->poll_gap(request->service->daemon) + QBOT_MINUTE) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE,
                    "the daemon has not seen the whole queue lately");
        return NULL;
    }
    json_array_foreach (items, i, item) {
        QbotLoggedJob job;

        if (!read_request(request, item, &job, error))
            return NULL;
        json_array_append_new(forecasts, forecast(survey->forecasts, &job, request->now, zone));
    }
    return json_pack("{s:i, s:o, s:O}", "version", 1, "time", qbot_json_time(request->now, zone), "forecasts",
                     forecasts);
}
