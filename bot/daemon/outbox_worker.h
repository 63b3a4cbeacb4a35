/* The thread that takes one channel's messages from the outbox as fast as the channel's throttle allows,
 * starts their sends, and records what came of them. */
#pragma once

#include "bot/daemon/state.h"

/* Runs until the daemon stops. With once, it ends as soon as nothing is due or the channel is down. */
void qbot_outbox_worker_run(QbotDaemon *daemon, const QbotNotifier *notifier, gboolean once);
