/* The main thread. It never waits for Slurm or a service: the poller and the couriers have threads for that.
 */
#include "bot/daemon/daemon.h"

#include <signal.h>
#include <systemd/sd-daemon.h>
#include <time.h>
#include <unistd.h>

#include "bot/control/server.h"
#include "bot/daemon/chores.h"
#include "bot/daemon/courier.h"
#include "bot/daemon/poller.h"
#include "bot/daemon/reload.h"
#include "bot/daemon/signals.h"
#include "bot/daemon/state.h"

#define HUNG_POLL (15 * QBOT_MINUTE * G_USEC_PER_SEC)

enum {
    TICK_MS = 1000,
    STOP_GRACE_SECONDS = 3, /* for a send that is under way to end and be recorded */
};

typedef struct {
    QbotService *service;
    QbotChannel channel;
    gboolean once;
    pthread_t thread;
} Post;

static void *
run_courier(void *data)
{
    const Post *post = data;

    qbot_courier_run(post->service, post->channel, post->once);
    return NULL;
}

static void *
run_poller(void *poller)
{
    qbot_poller_run(poller);
    return NULL;
}

static void *
stop_server(void *server)
{
    qbot_server_stop(server);
    return NULL;
}

static pthread_t
start_thread(void *(*run)(void *), void *data)
{
    pthread_t thread = 0;
    int failure = pthread_create(&thread, NULL, run, data);

    if (failure != 0)
        g_error("cannot start a thread: %s", g_strerror(failure));
    return thread;
}

static void
start_couriers(Post *posts, QbotService *service, gboolean once)
{
    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++) {
        posts[channel] = (Post){.service = service, .channel = channel, .once = once};
        posts[channel].thread = start_thread(run_courier, &posts[channel]);
    }
}

static gboolean
do_chores(QbotChores *chores, QbotService *service)
{
    return qbot_chores_do(chores, service, qbot_now(), g_get_monotonic_time() / G_USEC_PER_SEC);
}

static QbotService *
open_service(const char *config_path, GError **error)
{
    /* By default these end the process: a peer that hangs up, and a file that may grow no further. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    g_autoptr(QbotSetup) setup = qbot_setup_load(config_path, error);
    QbotStore *store = setup != NULL ? qbot_store_open(setup->config->store.path, error) : NULL;

    if (store == NULL)
        return NULL;
    qbot_notifiers_init();
    qbot_log_setup(setup->config);
    return qbot_service_new(setup, store);
}

gboolean
qbot_daemon_run_once(const char *config_path, GError **error)
{
    g_autoptr(QbotService) service = open_service(config_path, error);
    g_auto(QbotChores) chores = {0};
    Post posts[QBOT_CHANNEL_COUNT];

    if (service == NULL || !do_chores(&chores, service))
        return FALSE;

    g_autoptr(QbotPoller) poller = qbot_poller_new(service);
    gboolean polled = qbot_poller_poll(poller);

    start_couriers(posts, service, TRUE);
    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++)
        pthread_join(posts[channel].thread, NULL);
    return polled;
}

/* A controller that is down is no fault of qbot's, but a poll that never returns calls for a restart. */
static gboolean
is_healthy(QbotService *service)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(service);
    gint64 since = locked->poll.under_way_since;

    return since == 0 || g_get_monotonic_time() - since < HUNG_POLL;
}

/* Returns the signal that ends the daemon. */
static int
keep_house(QbotService *service, QbotChores *chores, const char *config_path)
{
    uint64_t watchdog = 0;
    gboolean watched = sd_watchdog_enabled(0, &watchdog) > 0;
    int tick_ms = watched ? (int)CLAMP(watchdog / 3000, 1, TICK_MS) : TICK_MS;

    for (;;) {
        int event = qbot_signals_wait(tick_ms);

        if (event == SIGTERM || event == SIGINT)
            return event;
        if (event == SIGHUP) {
            sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" G_GINT64_FORMAT, g_get_monotonic_time());
            qbot_reload(service, config_path);
            sd_notify(0, "READY=1");
        }
        do_chores(chores, service);
        if (watched && is_healthy(service))
            sd_notify(0, "WATCHDOG=1");
    }
}

static gboolean
join_by(pthread_t thread, const struct timespec *deadline, const char *what)
{
    if (pthread_timedjoin_np(thread, NULL, deadline) == 0)
        return TRUE;
    pthread_detach(thread);
    g_message("stopped without waiting any longer for %s", what);
    return FALSE;
}

static void
shut_down(QbotService *service, QbotServer *server, pthread_t poller, const Post *posts)
{
    struct timespec deadline;

    sd_notify(0, "STOPPING=1");
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += STOP_GRACE_SECONDS;
    qbot_service_stop(service);

    gboolean all_ended = join_by(start_thread(stop_server, server), &deadline, "a request");

    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++)
        all_ended &= join_by(posts[channel].thread, &deadline, qbot_notifier_get(channel)->name);
    all_ended &= join_by(poller, &deadline, "Slurm");
    /* A call to Slurm or a service cannot be broken off. The store is made to survive a crash, so just leave.
     */
    if (!all_ended)
        _exit(0);
}

gboolean
qbot_daemon_run(const char *config_path, GError **error)
{
    (void)signal(SIGHUP, SIG_IGN);

    g_autoptr(QbotService) service = open_service(config_path, error);
    g_autoptr(QbotPoller) poller = service != NULL ? qbot_poller_new(service) : NULL;
    QbotServer *server =
        poller != NULL && qbot_signals_catch(error) ? qbot_server_start(service, error) : NULL;
    g_auto(QbotChores) chores = {0};
    Post posts[QBOT_CHANNEL_COUNT];

    if (server == NULL)
        return FALSE;
    g_message("qbot %s has started", QBOT_VERSION);
    do_chores(&chores, service);

    pthread_t poll_thread = start_thread(run_poller, poller);

    start_couriers(posts, service, FALSE);
    sd_notify(0, "READY=1");
    g_message("stopping on SIG%s", keep_house(service, &chores, config_path) == SIGINT ? "INT" : "TERM");
    shut_down(service, server, poll_thread, posts);
    return TRUE;
}
