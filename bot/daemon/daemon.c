/* The main thread. It starts the others, handles signals and does the housekeeping. It never waits for Slurm
 * or for a channel: the poller and the outbox workers have threads of their own. */
#include "bot/daemon/daemon.h"

#include <signal.h>
#include <systemd/sd-daemon.h>
#include <time.h>
#include <unistd.h>

#include "bot/control/server.h"
#include "bot/daemon/housekeeping.h"
#include "bot/daemon/outbox_worker.h"
#include "bot/daemon/poller.h"
#include "bot/daemon/reload.h"
#include "bot/daemon/service.h"
#include "bot/daemon/signals.h"
#include "bot/daemon/state.h"
#include "bot/web/server.h"

#define HUNG_POLL (15 * QBOT_MINUTE * G_USEC_PER_SEC)

enum {
    TICK_MS = 1000,
    STOP_GRACE_SECONDS = 3, /* for a send that is under way to end and be recorded */
};

typedef struct {
    QbotDaemon *daemon;
    const QbotNotifier *notifier;
    gboolean once;
    pthread_t thread;
} WorkerThread;

static void *
run_worker(void *data)
{
    const WorkerThread *worker = data;

    qbot_outbox_worker_run(worker->daemon, worker->notifier, worker->once);
    return NULL;
}

static void *
run_poller(void *poller)
{
    qbot_poller_run(poller);
    return NULL;
}

typedef struct {
    QbotServer *control;
    QbotWebServer *web; /* NULL without [web] */
} Servers;

static void *
stop_servers(void *data)
{
    Servers *servers = data;

    qbot_server_stop(servers->control);
    qbot_web_server_stop(servers->web);
    return NULL;
}

/* The control socket comes last, so whoever finds it may take it that the page is served too. */
static gboolean
start_servers(Servers *servers, const QbotService *service, GError **error)
{
    g_autoptr(QbotSetup) setup = service->setup(service->daemon);

    if (setup->config->web.listen != NULL && (servers->web = qbot_web_server_start(service, error)) == NULL)
        return FALSE;
    servers->control = qbot_server_start(service, error);
    if (servers->control == NULL)
        stop_servers(servers);
    return servers->control != NULL;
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

static GPtrArray *
start_workers(QbotDaemon *daemon, gboolean once)
{
    GPtrArray *workers = g_ptr_array_new_with_free_func(g_free);

    QBOT_EACH_NOTIFIER (notifier) {
        WorkerThread *worker = g_new(WorkerThread, 1);

        *worker = (WorkerThread){.daemon = daemon, .notifier = notifier, .once = once};
        worker->thread = start_thread(run_worker, worker);
        g_ptr_array_add(workers, worker);
    }
    return workers;
}

static gboolean
run_housekeeping(QbotHousekeeping *housekeeping, QbotDaemon *daemon)
{
    return qbot_housekeeping_run(housekeeping, daemon, qbot_now(), g_get_monotonic_time() / G_USEC_PER_SEC);
}

static QbotDaemon *
open_daemon(const char *config_path, GError **error)
{
    /* By default these signals end the process. They come when a peer hangs up, and when a file reaches its
     * size limit. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    g_autoptr(QbotSetup) setup = qbot_setup_load(config_path, error);
    QbotStore *store = setup != NULL ? qbot_store_open(setup->config->store.path, error) : NULL;

    if (store == NULL)
        return NULL;
    qbot_notifiers_init();
    qbot_log_setup(setup->config);
    return qbot_daemon_new(setup, store);
}

gboolean
qbot_daemon_run_once(const char *config_path, GError **error)
{
    g_autoptr(QbotDaemon) daemon = open_daemon(config_path, error);
    g_auto(QbotHousekeeping) housekeeping = {0};

    if (daemon == NULL || !run_housekeeping(&housekeeping, daemon))
        return FALSE;

    g_autoptr(QbotPoller) poller = qbot_poller_new(daemon);
    gboolean polled = qbot_poller_poll(poller);
    g_autoptr(GPtrArray) workers = start_workers(daemon, TRUE);

    QBOT_EACH (const WorkerThread, worker, workers)
        pthread_join(worker->thread, NULL);
    return polled;
}

/* A controller that is down is no fault of qbot's, but a poll that never returns calls for a restart. */
static gboolean
is_healthy(QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);
    gint64 since = locked->poll.under_way_since;

    return since == 0 || g_get_monotonic_time() - since < HUNG_POLL;
}

/* Returns the signal that ends the daemon. */
static int
run_until_signal(QbotDaemon *daemon, QbotHousekeeping *housekeeping, const char *config_path)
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
            qbot_reload(daemon, config_path);
            sd_notify(0, "READY=1");
        }
        run_housekeeping(housekeeping, daemon);
        if (watched && is_healthy(daemon))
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
shut_down(QbotDaemon *daemon, Servers *servers, pthread_t poller, const GPtrArray *workers)
{
    struct timespec deadline;

    sd_notify(0, "STOPPING=1");
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += STOP_GRACE_SECONDS;
    qbot_daemon_stop(daemon);

    gboolean all_ended = join_by(start_thread(stop_servers, servers), &deadline, "a request");

    QBOT_EACH (const WorkerThread, worker, workers)
        all_ended &= join_by(worker->thread, &deadline, worker->notifier->channel.name);
    all_ended &= join_by(poller, &deadline, "Slurm");
    /* A call to Slurm or to a channel cannot be interrupted. The store survives a crash, so it is safe to
     * exit without those threads. */
    if (!all_ended)
        _exit(0);
}

gboolean
qbot_daemon_run(const char *config_path, GError **error)
{
    (void)signal(SIGHUP, SIG_IGN);

    g_autoptr(QbotDaemon) daemon = open_daemon(config_path, error);

    if (daemon == NULL)
        return FALSE;

    const QbotService service = qbot_daemon_service(daemon);
    g_autoptr(QbotPoller) poller = qbot_poller_new(daemon);
    Servers servers = {0};
    g_auto(QbotHousekeeping) housekeeping = {0};

    if (!qbot_signals_catch(error) || !start_servers(&servers, &service, error))
        return FALSE;
    g_message("qbot %s has started", QBOT_VERSION);
    run_housekeeping(&housekeeping, daemon);

    pthread_t poll_thread = start_thread(run_poller, poller);
    g_autoptr(GPtrArray) workers = start_workers(daemon, FALSE);

    sd_notify(0, "READY=1");
    g_message("stopping on SIG%s",
              run_until_signal(daemon, &housekeeping, config_path) == SIGINT ? "INT" : "TERM");
    shut_down(daemon, &servers, poll_thread, workers);
    return TRUE;
}
