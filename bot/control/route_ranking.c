/* Gives a command that has read only its own jobs what it needs to count those ahead of them. */
#include "bot/control/last_poll.h"
#include "bot/diagnose/queue/ranking_summary.h"

/* A shorter queue costs the controller little, so the command may as well read it fresh. */
enum {
    FEWEST_JOBS = 1000
};

json_t *
qbot_route_ranking(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotSurvey) survey = qbot_request_last_poll(request, error);
    const json_t *jobs = json_object_get(request->body, "jobs");

    if (survey == NULL)
        return NULL;
    if (!json_is_array(jobs) || json_array_size(jobs) > QBOT_MOST_RANKED) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "jobs must be a list of at most %d",
                    QBOT_MOST_RANKED);
        return NULL;
    }

    const QbotSnapshot *snapshot = survey->snapshot;
    gboolean declines =
        snapshot->jobs->len < FEWEST_JOBS ||
        snapshot->hidden_from_users & (QBOT_HIDDEN_JOBS | QBOT_HIDDEN_NODES | QBOT_HIDDEN_PARTITIONS);

    return json_pack("{si sI so?}", "version", 1, "age_seconds",
                     (json_int_t)MAX(request->now - snapshot->now, 0), "ranking",
                     declines ? NULL : qbot_ranking_summarise(survey->queue, jobs));
}
