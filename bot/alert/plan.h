/* Decides, after each poll of Slurm, who is sent which message. */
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
    /* This is NULL except in a dry run, where it gets each letter in place of the outbox and nothing is
     * stored. */
    void (*show)(const QbotLetter *letter, gpointer data);
    gpointer show_data;
} QbotPoll;

/* Does all that follows from one successful poll, in one transaction. It posts alerts, reminders, digests,
 * maintenance notices and the report for staff, corrects or withdraws unsent letters, and deletes old
 * records. */
gboolean qbot_alert_plan(QbotStore *store, const QbotPoll *poll, GError **error);
