#include "bot/alert/period_report.h"
#include "bot/alert/report.h"
#include "bot/control/routes.h"
#include "bot/store/pauses.h"

static json_t *
report_on_period(const QbotRequest *request, const QbotSurvey *survey, gboolean with_job_ids, GError **error)
{
    gint64 period = json_integer_value(json_object_get(request->body, "since_seconds"));

    if (period <= 0) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "the period must be a number of seconds above 0");
        return NULL;
    }

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(json_t) report =
        qbot_period_report_build(transaction, MAX(request->now - period, 0), request->now, with_job_ids);

    json_object_set_new(report, "cluster",
                        json_pack("s?", survey != NULL ? survey->snapshot->cluster_name : NULL));
    return qbot_transaction_commit(transaction, error) ? g_steal_pointer(&report) : NULL;
}

json_t *
qbot_route_report(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);
    g_autofree char *poll_error = request->service->poll_error(request->service->daemon);
    gboolean with_job_ids = json_is_true(json_object_get(request->body, "jobs"));

    if (json_object_get(request->body, "since_seconds") != NULL)
        return report_on_period(request, survey, with_job_ids, error);
    if (survey == NULL) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE, "the daemon has yet to read the queue: %s",
                    poll_error != NULL ? poll_error : "try again in a moment");
        return NULL;
    }

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(QbotPeople) people = qbot_people_load(transaction, request->setup->config);
    g_autoptr(GPtrArray) pauses = qbot_pauses_load(transaction, request->now);

    if (!qbot_transaction_commit(transaction, error))
        return NULL;

    json_t *report = qbot_report_build(survey, people, pauses, survey->snapshot->now, with_job_ids);

    json_object_set_new(report, "poll_error", poll_error != NULL ? json_string(poll_error) : json_null());
    return report;
}
