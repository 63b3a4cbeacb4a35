/* Takes a request whose caller is known, checks that they may make it, and calls its route. */
#pragma once

#include "bot/control/protocol.h"
#include "bot/control/service.h"

/* target and body are as for qbot_call_parse(). */
QbotReply qbot_router_answer(const QbotService *service, guint32 caller_uid, const char *target,
                             const GString *body);
