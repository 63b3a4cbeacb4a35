/* The connections whose request has yet to arrive. A limit for each peer would let one user of a login node
 * shut out the rest. So no new connection is refused: when there are too many, the peer that has the most
 * loses its oldest. */
#pragma once

#include "bot/base/base.h"

enum {
    QBOT_MAX_IDLE_CONNECTIONS = 256
};

typedef struct QbotIdleConnections QbotIdleConnections;

QbotIdleConnections *qbot_idle_connections_new(void);
void qbot_idle_connections_free(QbotIdleConnections *idle);

/* the connection to close in order to make room. It has been removed already. */
gpointer qbot_idle_connections_add(QbotIdleConnections *idle, gpointer connection, const char *peer);

/* FALSE where the connection was not among them. */
gboolean qbot_idle_connections_remove(QbotIdleConnections *idle, gpointer connection, const char *peer);
