/* The configuration and the templates, loaded as one. */
#pragma once

#include "bot/config/config.h"
#include "bot/message/templates.h"

/* It never changes, so any thread may read it. A reload makes a new one, and the old one lives for as long
 * as somebody holds a reference to it. */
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
