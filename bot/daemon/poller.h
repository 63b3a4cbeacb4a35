/* The thread that reads the cluster from Slurm, diagnoses the queue, and puts the resulting alerts in the
 * outbox. */
#pragma once

#include "bot/daemon/state.h"

/* Call qbot_poller_new() before any thread starts, and the rest on one thread. */
typedef struct QbotPoller QbotPoller;

QbotPoller *qbot_poller_new(QbotDaemon *daemon);
void qbot_poller_free(QbotPoller *poller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotPoller, qbot_poller_free)

/* One poll. A failure is logged, and changes nothing but qbot_daemon_poll_error(). */
gboolean qbot_poller_poll(QbotPoller *poller);

/* Polls at each interval until the daemon stops. */
void qbot_poller_run(QbotPoller *poller);

/* Logs that Slurm's PrivateData setting hides these things from this process. */
void qbot_warn_of_hidden(QbotHidden hidden);
