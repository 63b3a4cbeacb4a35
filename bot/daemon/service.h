/* What the daemon's threads share. */
#pragma once

#include "bot/config/config.h"
#include "bot/diagnose/survey.h"
#include "bot/message/templates.h"
#include "bot/store/store.h"
#include "notifiers/notifier.h"

/* The configuration and templates. It never changes; SIGHUP swaps in a new one. */
typedef struct {
    QbotConfig *config;
    QbotTemplates *templates;
    int references;
} QbotSetup;

/* config_path is as for qbot_config_load(). */
QbotSetup *qbot_setup_load(const char *config_path, GError **error);
QbotSetup *qbot_setup_ref(QbotSetup *setup);
void qbot_setup_unref(QbotSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotSetup, qbot_setup_unref)

typedef struct QbotService QbotService;

/* Takes the store, and a reference to the setup. It starts no thread. */
QbotService *qbot_service_new(QbotSetup *setup, QbotStore *store);
void qbot_service_free(QbotService *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotService, qbot_service_free)

QbotStore *qbot_service_store(QbotService *service);

/* Returns: (transfer full): the current setup. */
QbotSetup *qbot_service_setup(QbotService *service);

/* Returns: (transfer full) (nullable): the survey of the last good poll. */
QbotSurvey *qbot_service_survey(QbotService *service);

/* Returns: (transfer full) (nullable): why the latest poll failed. */
char *qbot_service_poll_error(QbotService *service);

/* Tells the channels' threads that the outbox has changed. */
void qbot_service_wake(QbotService *service);

/* The same, and a resting channel is tried at once, unless its service has named a time. */
void qbot_service_end_rests(QbotService *service);

/* Returns: (transfer full) (nullable): what the channel's service last said, while the channel is down.
 * *next_try_in is then the seconds left of its rest. */
char *qbot_service_channel_trouble(QbotService *service, QbotChannel channel, gint64 *next_try_in);

/* Whether the latest poll was good, and is recent enough for alerts to leave. */
gboolean qbot_service_knows_queue(QbotService *service);

/* Brings the next poll forward, and holds alerts back until it has been through them. */
void qbot_service_poll_again(QbotService *service);

/* Prometheus' text format. */
char *qbot_service_metrics(QbotService *service);
