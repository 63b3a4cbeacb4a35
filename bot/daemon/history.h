/* Keeps the history of jobs in the store up to date, and the forecaster that has learnt from it. Any thread
 * may call these. */
#pragma once

#include "bot/forecast/source.h"
#include "bot/store/store.h"

typedef struct QbotHistory QbotHistory;

/* The store must outlive it, and it must outlive the last use of the surveys that it is given. */
QbotHistory *qbot_history_new(QbotStore *store);
void qbot_history_free(QbotHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotHistory, qbot_history_free)

/* Takes in a poll, and makes itself the source of the survey's forecasts. The first call learns from all that
 * is stored. What cannot be stored now is stored by a later call. */
gboolean qbot_history_update(QbotHistory *history, QbotSurvey *survey, GError **error);

/* The same for a dry run, which does not take the trouble if no job is stored. */
gboolean qbot_history_preview(QbotHistory *history, QbotSurvey *survey, GError **error);

/* Has the history that the daemon's latest survey gets its forecasts from, if any, learn afresh from the
 * store. */
gboolean qbot_history_relearn(const QbotSurvey *survey, GError **error);
