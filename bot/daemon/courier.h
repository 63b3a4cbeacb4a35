/* Drains one channel of the outbox, at that channel's pace. */
#pragma once

#include "bot/daemon/service.h"

/* Runs until the daemon stops. With once, it ends as soon as nothing is due or the channel is down. */
void qbot_courier_run(QbotService *service, QbotChannel channel, gboolean once);
