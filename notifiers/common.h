/* What the channels share among themselves. Others use notifier.h. */
#pragma once

#include "bot/config/site_address.h"
#include "notifiers/notifier.h"

/* The answer is made into one safe line, since much of it comes from a server. */
QbotOutcome qbot_outcome(QbotSendResult result, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* check_address and show_address, for a channel that takes a mail address. */
gboolean qbot_channel_check_mail_address(const QbotConfig *config, const char *address, GError **error);
char *qbot_channel_show_mail_address(const char *address);

/* QbotNotifier.is_private, for a channel that writes only to one person. */
gboolean qbot_channel_is_always_private(const QbotConfig *config, const char *address);

/* The milliseconds between sends at this rate, rounded up. */
gint64 qbot_gap_ms(int per_minute);

/* Returns: (transfer full) (nullable): the words of a receipt, which may be NULL, if it has that many. */
GStrv qbot_receipt_read(const char *receipt, guint words);
