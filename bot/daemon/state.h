/* The inside of QbotService, for the files of bot/daemon/ alone. */
#pragma once

#include <pthread.h>

#include "bot/daemon/service.h"

#define QBOT_SEND_RESULT_COUNT (QBOT_SEND_OPERATOR + 1)

/* A "moment" is g_get_monotonic_time(): microseconds that no change of the clock disturbs. */

typedef struct {
    guint64 outcomes[QBOT_SEND_RESULT_COUNT];
    char *trouble;    /* nullable */
    gint64 rest_ends; /* a moment */
} QbotChannelState;

typedef struct {
    guint64 good, failed;
    gint64 under_way_since; /* a moment, or 0 */
    gint64 last_good;       /* the moment at which it ended, or 0 */
    gint64 last_took;       /* microseconds */
    gboolean wanted;        /* before the interval is up */
    gboolean outdated;      /* the last good one came before that wish */
    char *error;            /* nullable: why the latest failed */
} QbotPollState;

struct QbotService {
    QbotStore *store;
    gint64 started; /* a moment */

    /* The mutex guards all below. It may be taken inside a transaction, never the other way round. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    guint64 news;        /* goes up whenever a sleeping thread should look again */
    guint64 rests_ended; /* goes up with qbot_service_end_rests() */
    gboolean stopping;
    gboolean reload_failed;
    QbotSetup *setup;
    QbotSurvey *survey;
    QbotPollState poll;
    QbotChannelState channels[QBOT_CHANNEL_COUNT];
};

/* Holds the mutex to the end of the scope: g_autoptr(QbotLocked) locked = qbot_service_lock(service); */
typedef QbotService QbotLocked;
QbotLocked *qbot_service_lock(QbotService *service);
void qbot_service_unlock(QbotLocked *locked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotLocked, qbot_service_unlock)

/* Sleeps until that moment, or until there is later news than *seen, which it brings up to date.
 * FALSE means that the daemon is stopping. */
gboolean qbot_service_sleep(QbotService *service, gint64 until, guint64 *seen);

void qbot_service_stop(QbotService *service);

/* Takes the setup. NULL records that a reload failed. */
void qbot_service_swap_setup(QbotService *service, QbotSetup *setup);

/* The wall clock, in Unix seconds. */
gint64 qbot_now(void);

/* Keeps a failure that repeats to one line of the log. *last remembers it; NULL for trouble clears it.
 * Returns whether this is a change. */
gboolean qbot_trouble_is_news(char **last, const char *trouble);
