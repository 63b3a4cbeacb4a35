#include "bot/daemon/service.h"

#include "bot/daemon/delivery.h"
#include "bot/daemon/history.h"
#include "bot/daemon/metrics.h"
#include "bot/daemon/state.h"
#include "bot/doctor/doctor.h"

static json_t *
run_doctor(QbotDaemon *daemon, const QbotSetup *setup)
{
    const QbotService service = qbot_daemon_service(daemon);

    return qbot_doctor_in_daemon(&service, setup);
}

static gboolean
is_in_first_poll(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    return locked->poll.good == 0 && locked->poll.under_way_since != 0;
}

/* The first poll learns from the store by itself, but one that is under way may have read it already. */
static gboolean
relearn(QbotDaemon *daemon, GError **error)
{
    guint64 wakeups_seen = 0;
    gboolean is_running = TRUE;

    while (is_running && is_in_first_poll(daemon))
        is_running = qbot_daemon_sleep(daemon, g_get_monotonic_time() + G_USEC_PER_SEC, &wakeups_seen);

    g_autoptr(QbotSurvey) survey = qbot_daemon_survey(daemon);

    return survey == NULL || qbot_history_relearn(survey, error);
}

QbotService
qbot_daemon_service(QbotDaemon *daemon)
{
    return (QbotService){
        .daemon = daemon,
        .store = daemon->store,
        .setup = qbot_daemon_setup,
        .survey = qbot_daemon_survey,
        .poll_error = qbot_daemon_poll_error,
        .knows_queue = qbot_daemon_knows_queue,
        .poll_gap = qbot_daemon_poll_gap,
        .channel_trouble = qbot_daemon_channel_trouble,
        .wake = qbot_daemon_wake,
        .end_backoff = qbot_daemon_end_backoff,
        .poll_again = qbot_daemon_poll_again,
        .relearn = relearn,
        .send_now = qbot_delivery_send_now,
        .metrics = qbot_daemon_metrics,
        .doctor = run_doctor,
    };
}
