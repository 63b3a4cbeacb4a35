/* The two ways to hand finished bytes to a relay. */
#pragma once

#include "notifiers/email.h"
#include "notifiers/smtp_dialogue.h"
#include "notifiers/transfer.h"

typedef struct {
    const QbotConfig *config;
    const char *password, *token; /* nullable; at most one is set */
    const char *sender;
    const char *recipient; /* NULL, for libcurl only, stops once the relay has accepted the sender */
    const char *bytes;     /* with CRLF */
    gint64 deadline;
} QbotSmtpJob;

void qbot_smtp_libesmtp_init(void);

/* One connection for one mail, over smtp:// with a password or none. */
QbotOutcome qbot_smtp_libesmtp_send(const QbotSmtpJob *job, QbotSmtpDialogue *dialogue);

/* Also speaks smtps:// and XOAUTH2, and leaves the connection open in the handle for the next mail. */
QbotOutcome qbot_smtp_curl_send(CURL *curl, const QbotSmtpJob *job, QbotSmtpDialogue *dialogue);
