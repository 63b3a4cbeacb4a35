/* The port of [web] listen. It serves the pages behind links, and nothing else. */
#pragma once

#include "bot/control/service.h"

typedef struct QbotWebServer QbotWebServer;

/* The configuration must have a [web] section. */
QbotWebServer *qbot_web_server_start(const QbotService *service, GError **error);

/* Waits for the request that is being answered. server may be NULL. */
void qbot_web_server_stop(QbotWebServer *server);
