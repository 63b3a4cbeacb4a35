#include "bot/alert/report.h"
#include "bot/control/routes.h"
#include "bot/store/pauses.h"

json_t *
qbot_route_report(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);
    g_autofree char *poll_error = request->service->poll_error(request->service->daemon);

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

    json_t *report = qbot_report_build(survey, people, pauses, survey->snapshot->now);

    json_object_set_new(report, "poll_error", poll_error != NULL ? json_string(poll_error) : json_null());
    return report;
}
