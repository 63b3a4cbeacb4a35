/* What the daemon's threads share. */
#pragma once

#include "bot/config/config.h"
#include "bot/diagnose/survey.h"
#include "bot/message/templates.h"
#include "bot/store/store.h"

/* The configuration and templates. It never changes; SIGHUP swaps in a new one. */
typedef struct {
    QbotConfig *config;
    QbotTemplates *templates;
} QbotSetup;

/* config_path is as for qbot_config_load(). */
QbotSetup *qbot_setup_load(const char *config_path, GError **error);
void qbot_setup_unref(QbotSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotSetup, qbot_setup_unref)

typedef struct QbotService QbotService;

QbotStore *qbot_service_store(QbotService *service);

/* Returns: (transfer full): the current setup. */
QbotSetup *qbot_service_setup(QbotService *service);

/* Returns: (transfer full) (nullable): the survey of the last good poll. */
QbotSurvey *qbot_service_survey(QbotService *service);

/* Returns: (transfer full) (nullable): why the latest poll failed. */
char *qbot_service_poll_error(QbotService *service);

/* Tells the channels' threads that the outbox has changed. */
void qbot_service_wake(QbotService *service);

/* Prometheus' text format. */
char *qbot_service_metrics(QbotService *service);
