#include "bot/cli/daemon_forecasts.h"

#include "bot/control/client.h"
#include "bot/control/json_time.h"
#include "bot/control/protocol.h"

/* So many fit in one request. */
enum {
    JOBS_A_CALL = 300
};

typedef struct {
    QbotForecastResult result;
    QbotWaitForecast wait;
} Answer;

typedef struct {
    QbotForecastSource source; /* first, so that a pointer to it is one to the whole */
    const QbotConfig *config;
    const QbotSurvey *survey;
    GHashTable *answers; /* job id → Answer */
    gboolean has_failed;
} Forecasts;

static json_t *
describe(const QbotLoggedJob *job, gint64 now)
{
    return json_pack("{s:I, s:s, s:I, s:I, s:I, s:I}", "job", (json_int_t)job->id, "partition",
                     job->partition, "cpus", (json_int_t)job->cpus, "gpus", (json_int_t)job->gpus,
                     "time_limit_seconds", (json_int_t)job->time_limit, "waited_seconds",
                     (json_int_t)MAX(now - job->eligible, 0));
}

/* `qbot why` may go on to thousands of the owner's jobs, so those that follow are asked about at once. */
static json_t *
list_requests(const Forecasts *forecasts, const QbotLoggedJob *first, gint64 now)
{
    const QbotJob *job = qbot_snapshot_job(forecasts->survey->snapshot, first->id);
    json_t *requests = json_array();

    json_array_append_new(requests, describe(first, now));
    while (job != NULL && (job = job->next_of_user) != NULL && json_array_size(requests) < JOBS_A_CALL) {
        if (job->state == QBOT_JOB_PENDING &&
            !g_hash_table_contains(forecasts->answers, GUINT_TO_POINTER(job->id))) {
            QbotLoggedJob request = qbot_describe_pending(forecasts->survey, job);

            json_array_append_new(requests, describe(&request, now));
        }
    }
    return requests;
}

static Answer *
read_answer(const json_t *forecast, gint64 asked_at)
{
    Answer *answer = g_new(Answer, 1);

    answer->result = json_is_object(forecast) ? QBOT_FORECAST_GIVEN : QBOT_FORECAST_TOO_LITTLE;
    answer->wait = (QbotWaitForecast){
        .earliest = qbot_json_read_time(forecast, "earliest") - asked_at,
        .likely = qbot_json_read_time(forecast, "likely") - asked_at,
        .latest = qbot_json_read_time(forecast, "latest") - asked_at,
        .basis = (guint)qbot_json_number(forecast, "basis"),
    };
    return answer;
}

static void
ask(Forecasts *forecasts, const QbotLoggedJob *job, gint64 now)
{
    g_autoptr(json_t) requests = list_requests(forecasts, job, now);
    g_autoptr(json_t) body = json_pack("{s:s, s:O}", "user", job->user, "requests", requests);
    g_autoptr(json_t) reply = qbot_client_try(forecasts->config, "forecast", body);
    const json_t *forecast = NULL;
    gsize i = 0;

    forecasts->has_failed = reply == NULL;
    json_array_foreach (json_object_get(reply, "forecasts"), i, forecast)
        g_hash_table_insert(forecasts->answers,
                            GUINT_TO_POINTER(qbot_json_number(json_array_get(requests, i), "job")),
                            read_answer(forecast, qbot_json_read_time(reply, "time")));
}

static QbotForecastResult
predict(QbotForecastSource *source, const QbotLoggedJob *job, gint64 now, QbotWaitForecast *forecast)
{
    Forecasts *forecasts = (Forecasts *)source;

    if (!forecasts->has_failed &&
        (job->id == 0 || !g_hash_table_contains(forecasts->answers, GUINT_TO_POINTER(job->id))))
        ask(forecasts, job, now);

    const Answer *answer = g_hash_table_lookup(forecasts->answers, GUINT_TO_POINTER(job->id));

    if (answer == NULL)
        return QBOT_FORECAST_NONE;
    *forecast = answer->wait;
    return answer->result;
}

QbotForecastSource *
qbot_daemon_forecasts_attach(QbotSurvey *survey, const QbotConfig *config)
{
    Forecasts *forecasts = g_new(Forecasts, 1);

    *forecasts = (Forecasts){.source = {.predict = predict},
                             .config = config,
                             .survey = survey,
                             .answers = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    survey->forecasts = &forecasts->source;
    return survey->forecasts;
}

void
qbot_daemon_forecasts_free(QbotForecastSource *source)
{
    if (source != NULL)
        g_hash_table_unref(((Forecasts *)source)->answers);
    g_free(source);
}
