/* Asks Slurm how things stand, and posts what follows from that. */
#pragma once

#include "bot/daemon/service.h"

/* Call qbot_poller_new() before any thread starts, and the rest on one thread. */
typedef struct QbotPoller QbotPoller;

QbotPoller *qbot_poller_new(QbotService *service);
void qbot_poller_free(QbotPoller *poller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotPoller, qbot_poller_free)

/* One poll. A failure is logged, and changes nothing but qbot_service_poll_error(). */
gboolean qbot_poller_poll(QbotPoller *poller);

/* Polls at each interval until the daemon stops. */
void qbot_poller_run(QbotPoller *poller);

/* Logs that PrivateData hides these things from this process. */
void qbot_warn_of_hidden(QbotHidden hidden);
