/* /metrics. Anyone who can reach the port may read it, so it names no user and no job. */
#pragma once

#include "bot/daemon/state.h"

/* In the text format of Prometheus. */
char *qbot_daemon_metrics(QbotDaemon *daemon);

/* Keeps what the metrics say of this survey's jobs. */
void qbot_metrics_note_survey(QbotDaemon *daemon, const QbotSurvey *survey);
