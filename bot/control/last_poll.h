/* The poll from which routes may answer. */
#pragma once

#include "bot/control/routes.h"

/* Returns: (transfer full) (nullable): the last good poll, unless the next ones are overdue. */
QbotSurvey *qbot_request_last_poll(const QbotRequest *request, GError **error);
