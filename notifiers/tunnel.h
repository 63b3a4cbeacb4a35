/* A loopback port that leads to a server until a deadline.
 *
 * libesmtp connects with no time limit, limits each wait but not their sum, cannot parse an IPv6 address, and
 * never shows its socket. So qbot makes the connection and gives libesmtp this port. TLS runs end to end. */
#pragma once

#include "notifiers/notifier.h"

typedef struct QbotTunnel QbotTunnel;

/* host is as in a URL. */
QbotTunnel *qbot_tunnel_open(const char *host, const char *port, gint64 deadline, QbotOutcome *failure);

/* "127.0.0.1:PORT", which takes one connection. */
const char *qbot_tunnel_address(const QbotTunnel *tunnel);

void qbot_tunnel_close(QbotTunnel *tunnel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotTunnel, qbot_tunnel_close)
