/* What is added to a message as it is sent, because it is for one reader on one channel: the links, the
 * support contact, and the line that introduces qbot. So the store never holds a link, and a broadcast is
 * still stored once. */
#pragma once

#include "bot/daemon/state.h"
#include "bot/store/outbox_delivery.h"

/* Adds them to the message. *leave_link is set for a mail that may carry one. address is where the message
 * goes, with the default one looked up. It fails only if the store does. */
gboolean qbot_personal_add(QbotDaemon *daemon, const QbotSetup *setup, const QbotDelivery *delivery,
                           const char *address, QbotMessage *message, char **leave_link, GError **error);

/* Call it once the delivery has arrived. */
void qbot_personal_note_sent(QbotTransaction *transaction, const QbotDelivery *delivery);
