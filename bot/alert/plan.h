/* Who hears what, and when. */
#pragma once

#include "bot/config/config.h"
#include "bot/diagnose/survey.h"
#include "bot/message/templates.h"
#include "bot/store/outbox.h"

typedef struct {
    const QbotConfig *config;
    const QbotTemplates *templates;
    QbotSurvey *survey;
    gint64 now;
    /* Nullable. For a dry run: it gets each letter in place of the outbox, and nothing is remembered. */
    void (*show)(const QbotLetter *letter, gpointer data);
    gpointer show_data;
} QbotRound;

/* All that follows from one good poll, in one transaction: alerts, reminders, digests, maintenance notices
 * and the staff's report are posted, what has gone stale is reworded or withdrawn, old records are pruned. */
gboolean qbot_alert_plan(QbotStore *store, const QbotRound *round, GError **error);
