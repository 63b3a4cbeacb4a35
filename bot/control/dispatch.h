/* From a proved caller's request to its route. */
#pragma once

#include "bot/control/protocol.h"
#include "bot/daemon/service.h"

/* target and body are as for qbot_call_parse(). */
QbotReply qbot_dispatch(QbotService *service, guint32 caller_uid, const char *target, const GString *body);
