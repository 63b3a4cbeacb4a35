/* The state that the daemon's threads share, and the lock that guards it. */
#pragma once

#include <pthread.h>

#include "bot/control/service.h"
#include "bot/daemon/last_survey.h"
#include "bot/daemon/poll_backoff.h"

#define QBOT_SEND_RESULT_COUNT (QBOT_SEND_OPERATOR + 1)

/* Every time in this file is a value of g_get_monotonic_time(): microseconds on a clock that is never set. */

typedef struct {
    guint64 outcomes[QBOT_SEND_RESULT_COUNT];
    char *trouble; /* the last error while the channel is down, else NULL */
    gint64 backoff_ends;
} QbotChannelState;

typedef struct {
    guint64 good, failed;
    gint64 under_way_since; /* 0 between polls */
    gint64 last_good;       /* when it ended, or 0 */
    gint64 last_took;
    gint64 controller_wait; /* of all good polls together */
    QbotPollBackoff backoff;
    gboolean wanted;   /* somebody has asked for a poll before the interval is up */
    gboolean outdated; /* the last good poll began before that request */
    char *error;       /* nullable: why the latest poll failed */
    char *job_metrics; /* nullable: those of the last survey, so that /metrics never waits for a poll */
} QbotPollState;

struct QbotDaemon {
    QbotStore *store;
    QbotLastSurvey *last_survey;
    gint64 started;

    /* The mutex guards all below. It may be taken inside a transaction, never the other way round. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    guint64 wakeups;        /* goes up whenever a sleeping thread should look again */
    guint64 backoff_resets; /* goes up whenever the channels that are down should be tried at once */
    gboolean stopping;
    gboolean reload_failed;
    QbotSetup *setup;
    QbotPollState poll;
    GHashTable *channels; /* QbotNotifier → QbotChannelState, for every notifier */
};

/* Takes the store, and a reference to the setup. It starts no thread. */
QbotDaemon *qbot_daemon_new(QbotSetup *setup, QbotStore *store);
void qbot_daemon_free(QbotDaemon *daemon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotDaemon, qbot_daemon_free)

/* Holds the mutex to the end of the scope: g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon); */
typedef QbotDaemon QbotLocked;
QbotLocked *qbot_daemon_lock(QbotDaemon *daemon);
void qbot_daemon_unlock(QbotLocked *locked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotLocked, qbot_daemon_unlock)

/* The time from the end of one poll to the start of the next. */
GTimeSpan qbot_locked_poll_gap(const QbotLocked *locked);

/* QbotService, in bot/control/service.h, describes these. */
QbotSetup *qbot_daemon_setup(QbotDaemon *daemon);
QbotSurvey *qbot_daemon_survey(QbotDaemon *daemon);
char *qbot_daemon_poll_error(QbotDaemon *daemon);
gboolean qbot_daemon_knows_queue(QbotDaemon *daemon);
gint64 qbot_daemon_poll_gap(QbotDaemon *daemon);
char *qbot_daemon_channel_trouble(QbotDaemon *daemon, const QbotNotifier *notifier, gint64 *next_try_in);
void qbot_daemon_wake(QbotDaemon *daemon);
void qbot_daemon_end_backoff(QbotDaemon *daemon);
void qbot_daemon_poll_again(QbotDaemon *daemon);

/* Sleeps until that time, or until a wake-up that this thread has not seen. *seen is the thread's own count
 * of wake-ups, so none is lost while it is awake. FALSE means that the daemon is stopping. */
gboolean qbot_daemon_sleep(QbotDaemon *daemon, gint64 until, guint64 *seen);

/* Ends the present or the next sleep of the one thread that has this count. */
void qbot_daemon_wake_one(QbotDaemon *daemon, guint64 *seen);

void qbot_daemon_stop(QbotDaemon *daemon);

/* Takes the setup. NULL records that a reload failed. */
void qbot_daemon_swap_setup(QbotDaemon *daemon, QbotSetup *setup);

/* The wall clock, in Unix seconds. */
gint64 qbot_now(void);

/* Returns whether trouble differs from *last, and keeps a copy of it there. A failure that repeats is then
 * logged only once. NULL means that there is no trouble. */
gboolean qbot_trouble_changed(char **last, const char *trouble);
