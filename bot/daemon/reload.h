/* Reads the configuration and templates again, on SIGHUP. */
#pragma once

#include "bot/daemon/state.h"

/* Swaps in the configuration and templates if they are sound. Either way, one line of the log says so. */
void qbot_reload(QbotDaemon *daemon, const char *config_path);

/* Logs what an operator should know of a configuration that has just come into force. */
void qbot_log_setup(const QbotConfig *config);
