#include "notifiers/smtp_tls.h"

#include "notifiers/common.h"
#include "notifiers/transfer.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <string.h>

static QbotSmtpTls *
tls_of(const SSL *ssl)
{
    return SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
}

/* The reason is kept here, because libesmtp itself would say only "Client error". */
static int
keep_verdict(int passed, X509_STORE_CTX *store)
{
    const SSL *ssl = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());

    if (!passed)
        tls_of(ssl)->fault = X509_verify_cert_error_string(X509_STORE_CTX_get_error(store));
    return passed;
}

static void
watch_handshake(const SSL *ssl, int event, int value)
{
    QbotSmtpTls *tls = tls_of(ssl);

    /* This callback is the only access to the connection before its first message, and libesmtp does not set
     * the server's name (SNI) itself. */
    if ((event & SSL_CB_HANDSHAKE_START) && tls->server_name != NULL)
        SSL_set_tlsext_host_name((SSL *)ssl, tls->server_name);
    if ((event & SSL_CB_READ_ALERT) == SSL_CB_READ_ALERT && tls->fault == NULL && value >> 8 == SSL3_AL_FATAL)
        tls->fault = SSL_alert_desc_string_long(value);
}

static void
expect_host(QbotSmtpTls *tls, const char *host)
{
    X509_VERIFY_PARAM *expected = SSL_CTX_get0_param(tls->context);
    g_autofree char *bare = host[0] == '[' ? g_strndup(host + 1, strlen(host) - 2)
                                           : g_strndup(host, strlen(host) - g_str_has_suffix(host, "."));

    if (X509_VERIFY_PARAM_set1_ip_asc(expected, bare))
        return;
    X509_VERIFY_PARAM_set1_host(expected, bare, 0);
    tls->server_name = g_steal_pointer(&bare);
}

gboolean
qbot_smtp_tls_init(QbotSmtpTls *tls, const char *host, const char *ca_file, QbotOutcome *failure)
{
    tls->context = SSL_CTX_new(TLS_client_method());
    if (tls->context == NULL) {
        *failure = qbot_outcome(QBOT_SEND_OPERATOR, "OpenSSL does not start: check the host's openssl.cnf");
        return FALSE;
    }
    SSL_CTX_set_app_data(tls->context, tls);
    SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION);
    SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, keep_verdict);
    SSL_CTX_set_info_callback(tls->context, watch_handshake);
    expect_host(tls, host);
    if (ca_file == NULL) {
        SSL_CTX_set_default_verify_paths(tls->context);
    } else if (!SSL_CTX_load_verify_locations(tls->context, ca_file, NULL)) {
        *failure =
            qbot_outcome(QBOT_SEND_OPERATOR,
                         "[email] ca_file: %s is not a PEM file that the daemon's user can read", ca_file);
        return FALSE;
    }
    ERR_clear_error();
    return TRUE;
}

void
qbot_smtp_tls_clear(QbotSmtpTls *tls)
{
    g_clear_pointer(&tls->context, SSL_CTX_free);
    g_clear_pointer(&tls->server_name, g_free);
    ERR_clear_error();
}

/* After a call on the non-blocking socket that gave this result: whether to make it again. */
static gboolean
await_turn(SSL *ssl, int result, gint64 deadline)
{
    int need = SSL_get_error(ssl, result);
    struct pollfd socket = {.fd = SSL_get_fd(ssl), .events = need == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT};

    return (need == SSL_ERROR_WANT_READ || need == SSL_ERROR_WANT_WRITE) &&
           poll(&socket, 1, (int)qbot_milliseconds_until(deadline)) != 0;
}

void
qbot_smtp_tls_drain_tickets(SSL *ssl, gint64 deadline)
{
    static const char noop[] = "NOOP\r\n";
    gboolean is_last_line = TRUE;
    gsize column = 0;
    int result;

    if (SSL_version(ssl) < TLS1_3_VERSION)
        return;
    while ((result = SSL_write(ssl, noop, sizeof noop - 1)) <= 0)
        if (!await_turn(ssl, result, deadline))
            return;
    for (char byte = '\0'; byte != '\n' || !is_last_line; column = byte == '\n' ? 0 : column + 1) {
        while ((result = SSL_read(ssl, &byte, 1)) <= 0)
            if (!await_turn(ssl, result, deadline))
                return;
        if (column == strlen("250"))
            is_last_line = byte != '-';
    }
}
