/* One try of one delivery, from its stored form to the record of what came of it. */
#pragma once

#include "bot/daemon/service.h"
#include "bot/store/outbox_delivery.h"

/* sender is the channel's, or in a trial email's. *asked says whether the outcome is the service's own word.
 */
QbotOutcome qbot_dispatch_send(const QbotSetup *setup, QbotSender *sender, const QbotDelivery *delivery,
                               gboolean *asked);

void qbot_dispatch_record(QbotTransaction *transaction, const QbotSetup *setup, const QbotDelivery *delivery,
                          const QbotOutcome *outcome, gint64 now);
