#include "bot/control/last_poll.h"

QbotSurvey *
qbot_request_last_poll(const QbotRequest *request, GError **error)
{
    const QbotService *service = request->service;
    g_autoptr(QbotSurvey) survey = service->survey(service->daemon);

    if (survey != NULL &&
        request->now - survey->snapshot->now <= 3 * service->poll_gap(service->daemon) + QBOT_MINUTE)
        return g_steal_pointer(&survey);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE, "the daemon has not heard from Slurm lately");
    return NULL;
}
