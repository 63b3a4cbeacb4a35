/* Takes a request whose caller is known, checks that they may make it, and calls its route. */
#pragma once

#include "bot/control/protocol.h"
#include "bot/control/service.h"

/* target and body are as for qbot_call_parse(). */
QbotReply qbot_router_answer(const QbotService *service, guint32 caller_uid, const char *target,
                             const GString *body);

/* Staff are root, the daemon's own user, and those whom [users] staff names. */
gboolean qbot_router_is_staff(const QbotConfig *config, guint32 uid, const char *name);
