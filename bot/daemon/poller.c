#include "bot/daemon/poller.h"

#include "bot/alert/audiences.h"
#include "bot/alert/plan.h"
#include "bot/alert/watches.h"
#include "bot/cluster/cluster.h"
#include "bot/daemon/allocator.h"
#include "bot/daemon/history.h"
#include "bot/daemon/metrics.h"

struct QbotPoller {
    QbotDaemon *daemon;
    QbotHistory *history;
    gboolean slurm_ready;
    gboolean backs_off;
    QbotHidden hidden;
    guint64 failures; /* in a row */
    char *logged_trouble;
    gint64 release_at; /* on the monotonic clock */
};

QbotPoller *
qbot_poller_new(QbotDaemon *daemon)
{
    QbotPoller *poller = g_new0(QbotPoller, 1);

    poller->daemon = daemon;
    poller->history = qbot_history_new(daemon->store);
    /* A failure is tried again, and reported, by the first poll. */
    poller->slurm_ready = qbot_cluster_init(NULL);
    return poller;
}

void
qbot_poller_free(QbotPoller *poller)
{
    if (poller == NULL)
        return;
    qbot_history_free(poller->history);
    g_free(poller->logged_trouble);
    g_free(poller);
}

void
qbot_warn_of_hidden(QbotHidden hidden)
{
    g_autofree char *what = qbot_hidden_describe(hidden);
    const char *user = g_get_user_name();

    g_warning("Slurm's PrivateData hides %s from user %s, so stuck jobs will be missed or poorly explained. "
              "Run: sacctmgr modify user %s set AdminLevel=Operator (\"qbot doctor\" tells more)",
              what, user, user);
}

static void
note_cost(QbotDaemon *daemon, const QbotSnapshot *snapshot)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    locked->poll.controller_wait += MAX(snapshot->controller_wait, 0);
    qbot_poll_backoff_note(&locked->poll.backoff, snapshot->controller_wait,
                           snapshot->jobs->len + snapshot->nodes->len);
}

/* The other replies come first, so that the last survey is not packed while a controller that is down is
 * tried. */
static QbotSnapshot *
load_cluster(QbotDaemon *daemon, GError **error)
{
    g_autoptr(QbotCluster) cluster = qbot_cluster_open(QBOT_EVERYONE, error);

    if (cluster == NULL)
        return NULL;
    qbot_last_survey_pack(daemon->last_survey);

    QbotSnapshot *snapshot = qbot_cluster_snapshot(cluster, TRUE, error);

    if (snapshot != NULL)
        note_cost(daemon, snapshot);
    else
        qbot_last_survey_replace(daemon->last_survey, NULL);
    return snapshot;
}

static QbotSurvey *
survey_cluster(QbotPoller *poller, const QbotConfig *config, GError **error)
{
    poller->slurm_ready = poller->slurm_ready || qbot_cluster_init(error);
    if (poller->failures > 0)
        qbot_cluster_find_again();

    QbotSnapshot *snapshot = poller->slurm_ready ? load_cluster(poller->daemon, error) : NULL;

    if (snapshot == NULL)
        return NULL;
    if (snapshot->hidden != poller->hidden && snapshot->hidden != 0)
        qbot_warn_of_hidden(snapshot->hidden);
    else if (snapshot->hidden != poller->hidden)
        g_message("Slurm's PrivateData no longer hides anything from qbot");
    poller->hidden = snapshot->hidden;
    return qbot_survey_new(snapshot, &config->site);
}

/* The queue may have shrunk. The first poll is due too, since it needs room to learn and to tell everybody.
 */
static void
release_memory_if_due(QbotPoller *poller)
{
    if (g_get_monotonic_time() < poller->release_at)
        return;
    qbot_allocator_release();
    poller->release_at = g_get_monotonic_time() + G_TIME_SPAN_HOUR;
}

static gboolean
poll_and_plan(QbotPoller *poller, GError **error)
{
    QbotDaemon *daemon = poller->daemon;
    g_autoptr(QbotSetup) setup = qbot_daemon_setup(daemon);
    gint64 began = qbot_now();
    g_autoptr(QbotSurvey) survey = survey_cluster(poller, setup->config, error);

    if (survey == NULL)
        return FALSE;
    release_memory_if_due(poller);

    const QbotPoll poll = {
        .config = setup->config, .templates = setup->templates, .survey = survey, .now = qbot_now()};

    /* These come first, so that whoever sees this survey gets forecasts and can broadcast to its users. */
    gboolean remembered = qbot_history_update(poller->history, survey, error) &&
                          qbot_audiences_remember(daemon->store, survey->snapshot, poll.now, error);

    qbot_last_survey_replace(daemon->last_survey, survey);
    qbot_metrics_note_survey(daemon, survey);
    return remembered && qbot_alert_plan(daemon->store, &poll, error) &&
           qbot_alert_watches(daemon->store, &poll, began, qbot_slurmdbd_read_jobs, error);
}

static void
log_result(QbotPoller *poller, const char *trouble)
{
    if (qbot_trouble_changed(&poller->logged_trouble, trouble)) {
        if (trouble != NULL)
            g_warning("the poll failed, and alerts wait until one succeeds: %s", trouble);
        else
            g_message("polls succeed again, after %" G_GUINT64_FORMAT " that failed", poller->failures);
    }
    poller->failures = trouble != NULL ? poller->failures + 1 : 0;
}

/* The end is logged only well below the interval, so that a cost near the border fills no log. */
static void
log_backoff(QbotPoller *poller)
{
    QbotLocked *locked = qbot_daemon_lock(poller->daemon);
    double cost = (double)qbot_poll_backoff_cost(&locked->poll.backoff) / G_USEC_PER_SEC;
    double gap = (double)qbot_poll_backoff_gap(&locked->poll.backoff) / G_USEC_PER_SEC;
    double interval = (double)locked->setup->config->watch.interval;
    gboolean backs_off = gap > (poller->backs_off ? interval / 2 : interval);

    qbot_daemon_unlock(locked);
    if (backs_off && !poller->backs_off)
        g_message("the controller takes %.2f seconds over a poll, so polls are now %.0f seconds apart", cost,
                  gap);
    else if (!backs_off && poller->backs_off)
        g_message("polls are [watch] interval apart again");
    poller->backs_off = backs_off;
}

static void
note_start(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    locked->poll.under_way_since = g_get_monotonic_time();
    locked->poll.wanted = FALSE;
}

static void
note_end(QbotDaemon *daemon, const char *trouble)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);
    QbotPollState *poll = &locked->poll;

    qbot_trouble_changed(&poll->error, trouble);
    if (trouble == NULL) {
        poll->good++;
        poll->outdated = poll->wanted;
        poll->last_good = g_get_monotonic_time();
        poll->last_took = poll->last_good - poll->under_way_since;
    } else {
        poll->failed++;
    }
    poll->under_way_since = 0;
}

gboolean
qbot_poller_poll(QbotPoller *poller)
{
    g_autoptr(GError) error = NULL;

    note_start(poller->daemon);

    const char *trouble = poll_and_plan(poller, &error) ? NULL : error->message;

    note_end(poller->daemon, trouble);
    log_result(poller, trouble);
    log_backoff(poller);
    qbot_daemon_wake(poller->daemon);
    return trouble == NULL;
}

/* The interval runs from the end of a poll, so a slow controller is asked less often. */
static gint64
next_poll(QbotDaemon *daemon, gint64 last_ended)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    return last_ended + (locked->poll.wanted
                             ? MAX(G_TIME_SPAN_SECOND, qbot_poll_backoff_gap(&locked->poll.backoff))
                             : qbot_locked_poll_gap(locked));
}

static gboolean
wait_for_next(QbotDaemon *daemon, guint64 *wakeups_seen)
{
    gint64 ended = g_get_monotonic_time();

    for (;;) {
        gint64 next = next_poll(daemon, ended);

        if (!qbot_daemon_sleep(daemon, next, wakeups_seen))
            return FALSE;
        if (g_get_monotonic_time() >= next)
            return TRUE;
    }
}

void
qbot_poller_run(QbotPoller *poller)
{
    guint64 wakeups_seen = 0;

    qbot_poller_poll(poller);
    /* No later poll needs the room that this one took for learning. */
    qbot_allocator_release();
    while (wait_for_next(poller->daemon, &wakeups_seen))
        qbot_poller_poll(poller);
}
