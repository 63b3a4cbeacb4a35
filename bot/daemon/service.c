#include <time.h>

#include "bot/daemon/state.h"

/* Beyond the next poll's own time, before the last one stops counting as recent. */
#define POLL_GRACE ((gint64)10 * G_USEC_PER_SEC)

QbotService *
qbot_service_new(QbotSetup *setup, QbotStore *store)
{
    QbotService *service = g_new0(QbotService, 1);

    service->store = store;
    service->setup = qbot_setup_ref(setup);
    service->started = g_get_monotonic_time();
    pthread_mutex_init(&service->mutex, NULL);
    pthread_cond_init(&service->changed, NULL);
    return service;
}

void
qbot_service_free(QbotService *service)
{
    if (service == NULL)
        return;
    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++)
        g_free(service->channels[channel].trouble);
    g_free(service->poll.error);
    g_clear_pointer(&service->survey, qbot_survey_unref);
    qbot_setup_unref(service->setup);
    qbot_store_close(service->store);
    pthread_cond_destroy(&service->changed);
    pthread_mutex_destroy(&service->mutex);
    g_free(service);
}

QbotLocked *
qbot_service_lock(QbotService *service)
{
    pthread_mutex_lock(&service->mutex);
    return service;
}

void
qbot_service_unlock(QbotLocked *locked)
{
    pthread_mutex_unlock(&locked->mutex);
}

QbotStore *
qbot_service_store(QbotService *service)
{
    return service->store;
}

QbotSetup *
qbot_service_setup(QbotService *service)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);

    return qbot_setup_ref(locked->setup);
}

QbotSurvey *
qbot_service_survey(QbotService *service)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);

    return locked->survey != NULL ? qbot_survey_ref(locked->survey) : NULL;
}

char *
qbot_service_poll_error(QbotService *service)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);

    return g_strdup(locked->poll.error);
}

gboolean
qbot_service_knows_queue(QbotService *service)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);
    const QbotPollState *poll = &locked->poll;
    gint64 lifetime =
        locked->setup->config->watch.interval * G_USEC_PER_SEC + 2 * poll->last_took + POLL_GRACE;

    return poll->last_good != 0 && poll->error == NULL && !poll->outdated &&
           g_get_monotonic_time() - poll->last_good <= lifetime;
}

char *
qbot_service_channel_trouble(QbotService *service, QbotChannel channel, gint64 *next_try_in)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);
    const QbotChannelState *state = &locked->channels[channel];

    *next_try_in = MAX(state->rest_ends - g_get_monotonic_time(), 0) / G_USEC_PER_SEC;
    return g_strdup(state->trouble);
}

static void
announce(QbotLocked *locked)
{
    locked->news++;
    pthread_cond_broadcast(&locked->changed);
}

void
qbot_service_wake(QbotService *service)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);

    announce(locked);
}

void
qbot_service_end_rests(QbotService *service)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);

    locked->rests_ended++;
    announce(locked);
}

void
qbot_service_poll_again(QbotService *service)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);

    locked->poll.wanted = locked->poll.outdated = TRUE;
    announce(locked);
}

void
qbot_service_stop(QbotService *service)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);

    locked->stopping = TRUE;
    announce(locked);
}

void
qbot_service_swap_setup(QbotService *service, QbotSetup *setup)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);

    locked->reload_failed = setup == NULL;
    if (setup == NULL)
        return;
    qbot_setup_unref(locked->setup);
    locked->setup = setup;
    /* A reload often follows the repair of a channel. */
    locked->rests_ended++;
    announce(locked);
}

gboolean
qbot_service_sleep(QbotService *service, gint64 until, guint64 *seen)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);
    const struct timespec deadline = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};

    while (!locked->stopping && locked->news == *seen && g_get_monotonic_time() < until)
        pthread_cond_clockwait(&locked->changed, &locked->mutex, CLOCK_MONOTONIC, &deadline);
    *seen = locked->news;
    return !locked->stopping;
}

gint64
qbot_now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

gboolean
qbot_trouble_is_news(char **last, const char *trouble)
{
    if (g_strcmp0(*last, trouble) == 0)
        return FALSE;
    g_free(*last);
    *last = g_strdup(trouble);
    return TRUE;
}
