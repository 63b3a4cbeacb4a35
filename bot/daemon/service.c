#include "bot/daemon/service.h"

#include "bot/daemon/delivery.h"
#include "bot/daemon/metrics.h"
#include "bot/daemon/state.h"
#include "bot/doctor/doctor.h"

static json_t *
run_doctor(QbotDaemon *daemon, const QbotSetup *setup)
{
    const QbotService service = qbot_daemon_service(daemon);

    return qbot_doctor_in_daemon(&service, setup);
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
        .channel_trouble = qbot_daemon_channel_trouble,
        .wake = qbot_daemon_wake,
        .end_backoff = qbot_daemon_end_backoff,
        .poll_again = qbot_daemon_poll_again,
        .send_now = qbot_delivery_send_now,
        .metrics = qbot_daemon_metrics,
        .doctor = run_doctor,
    };
}
