#include "bot/daemon/state.h"

#include <time.h>

/* Beyond the next poll's own time, before the last one stops counting as recent. */
#define POLL_GRACE ((gint64)10 * G_USEC_PER_SEC)

static void
channel_state_free(gpointer data)
{
    QbotChannelState *state = data;

    g_free(state->trouble);
    g_free(state);
}

QbotDaemon *
qbot_daemon_new(QbotSetup *setup, QbotStore *store)
{
    QbotDaemon *daemon = g_new0(QbotDaemon, 1);

    daemon->store = store;
    daemon->last_survey = qbot_last_survey_new();
    daemon->setup = qbot_setup_ref(setup);
    daemon->started = g_get_monotonic_time();
    daemon->channels = g_hash_table_new_full(NULL, NULL, NULL, channel_state_free);
    QBOT_EACH_NOTIFIER (notifier)
        g_hash_table_insert(daemon->channels, (gpointer)notifier, g_new0(QbotChannelState, 1));
    pthread_mutex_init(&daemon->mutex, NULL);
    pthread_cond_init(&daemon->changed, NULL);
    return daemon;
}

void
qbot_daemon_free(QbotDaemon *daemon)
{
    if (daemon == NULL)
        return;
    g_hash_table_unref(daemon->channels);
    g_free(daemon->poll.error);
    g_free(daemon->poll.job_metrics);
    qbot_last_survey_free(daemon->last_survey);
    qbot_setup_unref(daemon->setup);
    qbot_store_close(daemon->store);
    pthread_cond_destroy(&daemon->changed);
    pthread_mutex_destroy(&daemon->mutex);
    g_free(daemon);
}

QbotLocked *
qbot_daemon_lock(QbotDaemon *daemon)
{
    pthread_mutex_lock(&daemon->mutex);
    return daemon;
}

void
qbot_daemon_unlock(QbotLocked *locked)
{
    pthread_mutex_unlock(&locked->mutex);
}

QbotSetup *
qbot_daemon_setup(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    return qbot_setup_ref(locked->setup);
}

QbotSurvey *
qbot_daemon_survey(QbotDaemon *daemon)
{
    return qbot_last_survey_get(daemon->last_survey);
}

char *
qbot_daemon_poll_error(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    return g_strdup(locked->poll.error);
}

GTimeSpan
qbot_locked_poll_gap(const QbotLocked *locked)
{
    return MAX(locked->setup->config->watch.interval * G_TIME_SPAN_SECOND,
               qbot_poll_backoff_gap(&locked->poll.backoff));
}

gint64
qbot_daemon_poll_gap(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    return (qbot_locked_poll_gap(locked) + G_TIME_SPAN_SECOND - 1) / G_TIME_SPAN_SECOND;
}

gboolean
qbot_daemon_knows_queue(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);
    const QbotPollState *poll = &locked->poll;
    gint64 lifetime = qbot_locked_poll_gap(locked) + 2 * poll->last_took + POLL_GRACE;

    return poll->last_good != 0 && poll->error == NULL && !poll->outdated &&
           g_get_monotonic_time() - poll->last_good <= lifetime;
}

char *
qbot_daemon_channel_trouble(QbotDaemon *daemon, const QbotNotifier *notifier, gint64 *next_try_in)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);
    const QbotChannelState *state = g_hash_table_lookup(locked->channels, notifier);

    *next_try_in = MAX(state->backoff_ends - g_get_monotonic_time(), 0) / G_USEC_PER_SEC;
    return g_strdup(state->trouble);
}

static void
announce(QbotLocked *locked)
{
    locked->wakeups++;
    pthread_cond_broadcast(&locked->changed);
}

void
qbot_daemon_wake(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    announce(locked);
}

void
qbot_daemon_wake_one(QbotDaemon *daemon, guint64 *seen)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    *seen = locked->wakeups - 1;
    pthread_cond_broadcast(&locked->changed);
}

void
qbot_daemon_end_backoff(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    locked->backoff_resets++;
    announce(locked);
}

void
qbot_daemon_poll_again(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    locked->poll.wanted = locked->poll.outdated = TRUE;
    announce(locked);
}

void
qbot_daemon_stop(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    locked->stopping = TRUE;
    announce(locked);
}

void
qbot_daemon_swap_setup(QbotDaemon *daemon, QbotSetup *setup)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    locked->reload_failed = setup == NULL;
    if (setup == NULL)
        return;
    qbot_setup_unref(locked->setup);
    locked->setup = setup;
    /* A reload often follows the repair of a channel. */
    locked->backoff_resets++;
    announce(locked);
}

gboolean
qbot_daemon_sleep(QbotDaemon *daemon, gint64 until, guint64 *seen)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);
    const struct timespec deadline = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};

    while (!locked->stopping && locked->wakeups == *seen && g_get_monotonic_time() < until)
        pthread_cond_clockwait(&locked->changed, &locked->mutex, CLOCK_MONOTONIC, &deadline);
    *seen = locked->wakeups;
    return !locked->stopping;
}

gint64
qbot_now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

gboolean
qbot_trouble_changed(char **last, const char *trouble)
{
    if (g_strcmp0(*last, trouble) == 0)
        return FALSE;
    g_free(*last);
    *last = g_strdup(trouble);
    return TRUE;
}
