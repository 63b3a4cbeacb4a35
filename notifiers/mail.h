/* A message as a mail, with a text part and an HTML part. */
#pragma once

#include "notifiers/notifier.h"

/* The finished mail: seven-bit, with CRLF. */
char *qbot_mail_compose(const QbotConfig *config, const QbotTemplates *templates,
                        const QbotEnvelope *envelope, const QbotMessage *message);

/* The References of a reply to that mail. */
char *qbot_mail_receipt(const QbotConfig *config, const QbotEnvelope *envelope);

char *qbot_mail_html(const QbotTemplates *templates, const QbotMessage *message);
