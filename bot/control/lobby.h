/* Connections whose request has yet to arrive. A limit for each peer would let one user of a login node shut
 * out the rest, so nobody is turned away: when the lobby is full, the peer with the most loses its oldest. */
#pragma once

#include "bot/base/base.h"

enum {
    QBOT_LOBBY_SIZE = 256
};

typedef struct QbotLobby QbotLobby;

QbotLobby *qbot_lobby_new(void);
void qbot_lobby_free(QbotLobby *lobby);

/* Returns: (nullable): the guest that must go to make room; it has left already. */
gpointer qbot_lobby_enter(QbotLobby *lobby, gpointer guest, const char *peer);

/* FALSE where the guest was not there. */
gboolean qbot_lobby_leave(QbotLobby *lobby, gpointer guest, const char *peer);
