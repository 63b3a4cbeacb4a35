/* Fills the history with jobs that staff send, and scores the forecasts on it. */
#include "bot/control/json_time.h"
#include "bot/control/routes.h"
#include "bot/forecast/score.h"
#include "bot/forecast/source.h"
#include "bot/store/past_jobs.h"

static gboolean
read_job(json_t *row, QbotLoggedJob *job)
{
    guint32 *numbers[] = {&job->id,         &job->eligible, &job->start, &job->end,
                          &job->time_limit, &job->cpus,     &job->gpus,  &job->tasks};

    *job = (QbotLoggedJob){.user = json_string_value(json_array_get(row, 0)),
                           .partition = json_string_value(json_array_get(row, 1))};
    for (guint i = 0; i < G_N_ELEMENTS(numbers); i++) {
        const json_t *value = json_array_get(row, 2 + i);

        if (!json_is_integer(value) || json_integer_value(value) < 0 ||
            json_integer_value(value) > G_MAXUINT32)
            return FALSE;
        *numbers[i] = (guint32)json_integer_value(value);
    }
    return job->user != NULL && job->partition != NULL && job->eligible > 0 && job->tasks > 0 &&
           qbot_wait_ended_at(job) >= job->eligible && (job->end == 0 || job->end >= job->start);
}

static QbotJobLog *
read_jobs(const json_t *rows, GError **error)
{
    g_autoptr(QbotJobLog) log = qbot_job_log_new();
    json_t *row = NULL;
    gsize i = 0;

    json_array_foreach (rows, i, row) {
        QbotLoggedJob job;

        if (!read_job(row, &job)) {
            g_set_error(
                error, QBOT_ERROR, QBOT_ERROR_USAGE,
                "job %zu must be [user, partition, id, eligible, start, end, time limit, CPUs, GPUs, tasks], "
                "with its times in order",
                i + 1);
            return NULL;
        }
        qbot_job_log_add(log, &job);
    }
    return g_steal_pointer(&log);
}

json_t *
qbot_route_history_import(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotJobLog) log = read_jobs(json_object_get(request->body, "jobs"), error);
    gboolean is_last = json_is_true(json_object_get(request->body, "last"));

    if (log == NULL)
        return NULL;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    gint64 added = qbot_past_jobs_save(transaction, log);

    if (is_last)
        qbot_past_jobs_prune(transaction, request->now);
    if (!qbot_transaction_commit(transaction, error) ||
        (is_last && !request->service->relearn(request->service->daemon, error)))
        return NULL;
    return json_pack("{s:i, s:I}", "version", 1, "added", (json_int_t)added);
}

/* The same events always give the same forecasts, so a replay finds again what the daemon said. The jobs that
 * wait now are not stored yet, but they were part of the queue that the others met. */
static void
add_waiting_jobs(QbotJobLog *log, const QbotSurvey *survey)
{
    QBOT_EACH (const QbotJob, job, survey->snapshot->jobs) {
        if (job->state == QBOT_JOB_PENDING && qbot_job_waits_its_turn(survey, job)) {
            QbotLoggedJob waiting = qbot_describe_pending(survey, job);

            qbot_job_log_add(log, &waiting);
        }
    }
}

json_t *
qbot_route_history_score(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(QbotJobLog) log = qbot_past_jobs_load(transaction, 0);
    gint64 oldest = qbot_past_jobs_oldest(transaction), stored = log->jobs->len;
    gint64 period = json_integer_value(json_object_get(request->body, "since_seconds"));
    gint64 since = period > 0 && period < request->now ? request->now - period : 0;
    QbotScore scores[] = {{.after = 0, .since = since}, {.after = QBOT_HOUR, .since = since}};
    const QbotReplayQuestion questions[] = {{scores[0].after, qbot_score_add, &scores[0]},
                                            {scores[1].after, qbot_score_add, &scores[1]}};

    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    if (survey != NULL)
        add_waiting_jobs(log, survey);
    qbot_job_log_sort(log);
    qbot_replay(log, questions, G_N_ELEMENTS(questions));
    return json_pack("{s:i, s:I, s:o, s:o, s:[o, o]}", "version", 1, "jobs", (json_int_t)stored, "oldest",
                     qbot_json_local_time(oldest), "since", qbot_json_local_time(since), "scores",
                     qbot_score_to_json(&scores[0]), qbot_score_to_json(&scores[1]));
}
