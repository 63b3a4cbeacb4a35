/* Fills in the table through which the routes and the doctor reach the daemon. */
#pragma once

#include "bot/control/service.h"

QbotService qbot_daemon_service(QbotDaemon *daemon);
