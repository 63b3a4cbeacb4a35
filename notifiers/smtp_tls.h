/* STARTTLS for libesmtp, with the certificate checked by OpenSSL against the configured host. */
#pragma once

#include "notifiers/notifier.h"

#include <openssl/ssl.h>

typedef struct {
    SSL_CTX *context;
    char *server_name; /* NULL for an IP address */
    const char *fault; /* why the certificate or the handshake was turned down, or NULL */
} QbotSmtpTls;

/* host is as in a URL. tls must stay where it is until it is cleared. */
gboolean qbot_smtp_tls_init(QbotSmtpTls *tls, const char *host, const char *ca_file, QbotOutcome *failure);
void qbot_smtp_tls_clear(QbotSmtpTls *tls);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotSmtpTls, qbot_smtp_tls_clear)

/* TLS 1.3 sends tickets after the handshake. libesmtp takes them for the answer to a command that it has yet
 * to send, and waits for ever. A NOOP and its answer get them out of the way. */
void qbot_smtp_tls_drain_tickets(SSL *ssl, gint64 deadline);
