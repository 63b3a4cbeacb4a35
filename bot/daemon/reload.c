#include "bot/daemon/reload.h"

#include "bot/store/alert_state.h"

void
qbot_log_setup(const QbotConfig *config)
{
    g_autofree char *sections = qbot_notifiers_list("[{name}]");
    gboolean any_channel = FALSE;

    QBOT_EACH_NOTIFIER (notifier)
        any_channel = any_channel || qbot_notifier_is_enabled(notifier, config);
    if (!any_channel)
        g_warning("no channel is on, so nobody can be told anything: add %s", sections);
    if (config->trial.to != NULL)
        g_message("trial mode: every message goes to %s instead", config->trial.to);
}

/* The store and the sockets stay open across a reload, so the new configuration must go on naming the old
 * ones. */
static void
keep_until_restart(char **wanted, const char *in_use, const char *key)
{
    if (g_strcmp0(*wanted, in_use) == 0)
        return;
    g_warning("the change to %s takes effect at the next restart", key);
    g_free(*wanted);
    *wanted = g_strdup(in_use);
}

/* The next poll withdraws the letters that the trial left in the outbox, and none may be sent before then. */
static void
hold_trial_letters(QbotDaemon *daemon, const QbotConfig *config)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(daemon->store);
    g_autoptr(GError) error = NULL;

    qbot_drafts_hold(transaction, config, NULL, g_get_real_time() / G_USEC_PER_SEC);
    if (!qbot_transaction_commit(transaction, &error))
        g_warning("messages that the trial has not sent may be sent twice: %s", error->message);
}

void
qbot_reload(QbotDaemon *daemon, const char *config_path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(QbotSetup) old = qbot_daemon_setup(daemon);
    /* The file is loaded by the name that it had. If the default file has been deleted, that is then an error
     * and not a silent return to the defaults. */
    g_autoptr(QbotSetup) setup =
        qbot_setup_load(old->config->path != NULL ? old->config->path : config_path, &error);

    if (setup == NULL) {
        qbot_daemon_swap_setup(daemon, NULL);
        g_critical("reload failed, so the old configuration and templates stay: %s", error->message);
        return;
    }

    QbotConfig *config = setup->config;

    keep_until_restart(&config->store.path, old->config->store.path, "[store] path");
    keep_until_restart(&config->control.socket, old->config->control.socket, "[control] socket");
    keep_until_restart(&config->control.listen, old->config->control.listen, "[control] listen");
    /* Links are made only while the port is open, and an open port needs its url. */
    if ((config->web.url == NULL) != (old->config->web.url == NULL))
        keep_until_restart(&config->web.url, old->config->web.url, "[web] url");
    keep_until_restart(&config->web.listen, old->config->web.listen, "[web] listen");
    if (old->config->trial.to != NULL && config->trial.to == NULL)
        hold_trial_letters(daemon, config);
    qbot_daemon_swap_setup(daemon, qbot_setup_ref(setup));
    qbot_log_setup(config);
    g_message("reloaded the configuration and templates");
}
