/* From a request to its page: check the link, the rate and the revocations, and then act. */
#pragma once

#include "bot/control/service.h"
#include "bot/web/http.h"

/* For each person and kind of link. */
enum {
    QBOT_WEB_BURST = 300,
    QBOT_WEB_PER_SECOND = 5,
};

typedef struct QbotWebRouter QbotWebRouter;

/* Reads the key that signs links, and makes it if the store has none. */
QbotWebRouter *qbot_web_router_new(const QbotService *service, GError **error);
void qbot_web_router_free(QbotWebRouter *router);

QbotWebResponse qbot_web_router_answer(QbotWebRouter *router, const QbotWebRequest *request, gint64 now);
