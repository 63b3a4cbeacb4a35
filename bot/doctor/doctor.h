/* Checks everything that qbot depends on, as the user of this process, and sends nothing to anyone. */
#pragma once

#include "bot/control/service.h"

/* Each returns what `qbot doctor --json` prints. */
json_t *qbot_doctor_in_daemon(const QbotService *service, const QbotSetup *setup);

/* no_daemon says why the daemon could not be asked. Call it before any thread starts. */
json_t *qbot_doctor_alone(const QbotConfig *config, const GError *no_daemon);

/* The one finding there is where the configuration cannot be read. */
json_t *qbot_doctor_bad_config(const GError *problem);
