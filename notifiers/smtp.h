/* Hands finished bytes to a relay. */
#pragma once

#include "notifiers/email.h"
#include "notifiers/smtp_dialogue.h"
#include "notifiers/transfer.h"

typedef struct {
    const QbotConfig *config;
    const char *password, *token; /* nullable; at most one is set */
    const char *sender;
    const char *recipient; /* NULL stops once the relay has accepted the sender */
    const char *bytes;     /* with CRLF */
    gint64 deadline;
} QbotSmtpJob;

/* Leaves the connection open in the handle, for the next mail. */
QbotOutcome qbot_smtp_send(CURL *curl, const QbotSmtpJob *job, QbotSmtpDialogue *dialogue);
