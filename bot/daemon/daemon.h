/* The three ways to run. config_path is as for qbot_config_load(). */
#pragma once

#include "bot/alert/plan.h"

/* Until SIGTERM or SIGINT. */
gboolean qbot_daemon_run(const char *config_path, GError **error);

/* One poll, then whatever is due is sent. It does not listen. FALSE with no error has been logged. */
gboolean qbot_daemon_run_once(const char *config_path, GError **error);

/* One poll, whose letters go to show(). Nothing is stored, sent, locked or listened to. Call it once. */
gboolean qbot_daemon_dry_run(const char *config_path, void (*show)(const QbotLetter *letter, gpointer data),
                             gpointer data, GError **error);
