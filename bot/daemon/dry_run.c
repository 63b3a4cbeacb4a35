#include "bot/cluster/cluster.h"
#include "bot/daemon/daemon.h"
#include "bot/daemon/history.h"
#include "bot/daemon/poller.h"
#include "bot/daemon/state.h"

gboolean
qbot_daemon_dry_run(const char *config_path, void (*show)(const QbotLetter *letter, gpointer data),
                    gpointer data, GError **error)
{
    g_autoptr(QbotSetup) setup = qbot_setup_load(config_path, error);
    g_autoptr(QbotStore) store =
        setup != NULL ? qbot_store_open_copy(setup->config->store.path, error) : NULL;
    QbotSnapshot *snapshot = store != NULL && qbot_cluster_init(error) ? qbot_cluster_load(error) : NULL;

    if (snapshot == NULL)
        return FALSE;
    if (snapshot->hidden != 0)
        qbot_warn_of_hidden(snapshot->hidden);

    g_autoptr(QbotHistory) history = qbot_history_new(store);
    g_autoptr(QbotSurvey) survey = qbot_survey_new(snapshot, &setup->config->site);
    const QbotPoll poll = {.config = setup->config,
                           .templates = setup->templates,
                           .survey = survey,
                           .now = qbot_now(),
                           .show = show,
                           .show_data = data};

    return qbot_history_preview(history, survey, error) && qbot_alert_plan(store, &poll, error);
}
