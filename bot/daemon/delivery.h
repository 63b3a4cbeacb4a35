/* One try of one delivery, from its stored form to the record of what came of it. */
#pragma once

#include "bot/daemon/state.h"
#include "bot/store/outbox_delivery.h"

/* sender belongs to the delivery's channel or, in trial mode, to the mail channel. *asked is FALSE where the
 * try failed before the notifier was called, so that the outcome says nothing about the service. */
QbotOutcome qbot_delivery_send(QbotDaemon *daemon, const QbotSetup *setup, QbotSender *sender,
                               const QbotDelivery *delivery, gboolean *asked);

/* The same, with a sender of its own. */
QbotOutcome qbot_delivery_send_now(QbotDaemon *daemon, const QbotSetup *setup, const QbotDelivery *delivery);

void qbot_delivery_record(QbotTransaction *transaction, const QbotSetup *setup, const QbotDelivery *delivery,
                          const QbotOutcome *outcome, gint64 now);
