/* Listens on the Unix socket and, where the site asks for it, on TCP. */
#pragma once

#include "bot/control/service.h"

typedef struct QbotServer QbotServer;

QbotServer *qbot_server_start(const QbotService *service, GError **error);
void qbot_server_stop(QbotServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotServer, qbot_server_stop)
