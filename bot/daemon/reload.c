#include "bot/daemon/reload.h"

#include "bot/daemon/state.h"

void
qbot_log_setup(const QbotConfig *config)
{
    gboolean any_channel = FALSE;

    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++)
        any_channel = any_channel || qbot_notifier_get(channel)->enabled(config);
    if (!any_channel)
        g_warning("no channel is on, so nobody can be told anything: add [email], [slack] or [teams]");
    if (config->trial.to != NULL)
        g_message("trial mode: every message goes to %s instead", config->trial.to);
}

/* What is open stays open, so the running configuration must go on naming it. */
static void
keep_until_restart(char **wanted, const char *in_use, const char *key)
{
    if (g_strcmp0(*wanted, in_use) == 0)
        return;
    g_warning("the change to %s takes effect at the next restart", key);
    g_free(*wanted);
    *wanted = g_strdup(in_use);
}

void
qbot_reload(QbotService *service, const char *config_path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(QbotSetup) old = qbot_service_setup(service);
    /* By its own name, so that a default file that has gone is an error and not a return to the defaults. */
    g_autoptr(QbotSetup) setup =
        qbot_setup_load(old->config->path != NULL ? old->config->path : config_path, &error);

    if (setup == NULL) {
        qbot_service_swap_setup(service, NULL);
        g_critical("reload failed, so the old configuration and templates stay: %s", error->message);
        return;
    }

    QbotConfig *config = setup->config;

    keep_until_restart(&config->store.path, old->config->store.path, "[store] path");
    keep_until_restart(&config->control.socket, old->config->control.socket, "[control] socket");
    keep_until_restart(&config->control.listen, old->config->control.listen, "[control] listen");
    qbot_service_swap_setup(service, qbot_setup_ref(setup));
    qbot_log_setup(config);
    g_message("reloaded the configuration and templates");
}
