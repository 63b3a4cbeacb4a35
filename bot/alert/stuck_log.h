/* Records in the store when each job becomes stuck, and how that ends. A poll writes only what has changed.
 */
#pragma once

#include "bot/diagnose/survey.h"
#include "bot/store/store.h"

typedef struct QbotStuckLog QbotStuckLog;

/* Reads which jobs were stuck at the last poll. */
QbotStuckLog *qbot_stuck_log_load(QbotTransaction *transaction);
void qbot_stuck_log_free(QbotStuckLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotStuckLog, qbot_stuck_log_free)

/* If the transaction then fails, free the log and load it again. */
void qbot_stuck_log_update(QbotStuckLog *log, QbotTransaction *transaction, const QbotSurvey *survey);
