#include "bot/daemon/sends.h"

#include "bot/daemon/delivery.h"

/* A sender and the setup that it borrows. After a reload, the old one lasts until its sends have finished. */
typedef struct {
    const QbotNotifier *notifier;
    QbotSetup *setup;
    QbotSender *sender;
} OpenSender;

struct QbotSends {
    QbotDaemon *daemon;
    const QbotNotifier *notifier;
    guint64 *wakeups_seen;
    OpenSender *open;     /* nullable */
    GPtrArray *under_way; /* Task */
};

typedef struct {
    QbotSend send; /* it must come first */
    const QbotSends *sends;
    OpenSender *open;
    pthread_t thread;
    gboolean has_thread;
    int finished; /* atomic */
} Task;

static void
open_sender_clear(gpointer data)
{
    OpenSender *open = data;

    open->notifier->close(open->sender);
    qbot_setup_unref(open->setup);
}

static void
open_sender_unref(OpenSender *open)
{
    g_rc_box_release_full(open, open_sender_clear);
}

static OpenSender *
open_sender_for(QbotSends *sends, QbotSetup *setup)
{
    if (sends->open == NULL || sends->open->setup != setup) {
        g_clear_pointer(&sends->open, open_sender_unref);
        sends->open = g_rc_box_new(OpenSender);
        *sends->open = (OpenSender){sends->notifier, qbot_setup_ref(setup),
                                    sends->notifier->open(setup->config, setup->templates)};
    }
    return g_rc_box_acquire(sends->open);
}

QbotSends *
qbot_sends_new(QbotDaemon *daemon, const QbotNotifier *notifier, guint64 *wakeups_seen)
{
    QbotSends *sends = g_new(QbotSends, 1);

    *sends = (QbotSends){.daemon = daemon, .notifier = notifier, .under_way = g_ptr_array_new()};
    sends->wakeups_seen = wakeups_seen;
    return sends;
}

void
qbot_sends_free(QbotSends *sends)
{
    g_clear_pointer(&sends->open, open_sender_unref);
    g_ptr_array_unref(sends->under_way);
    g_free(sends);
}

static guint
most_at_once(const QbotSends *sends)
{
    return MAX(sends->notifier->sends_at_once, 1);
}

guint
qbot_sends_count(const QbotSends *sends)
{
    return sends->under_way->len;
}

gboolean
qbot_sends_are_full(const QbotSends *sends)
{
    return sends->under_way->len >= most_at_once(sends);
}

gboolean
qbot_sends_have_room_for(const QbotSends *sends, const QbotTry *try)
{
    guint most = most_at_once(sends), retries = 0;

    QBOT_EACH (const Task, task, sends->under_way) {
        const QbotTry *other = &task->send.try;

        if (g_str_equal(other->user, try->user) ||
            (try->rate_key != NULL && g_strcmp0(other->rate_key, try->rate_key) == 0))
            return FALSE;
        retries += !other->first;
    }
    /* What has failed before is the most likely to hang. */
    if (!try->first && retries >= (most + 1) / 2)
        return FALSE;
    return sends->under_way->len < (try->first && try->turn == QBOT_TURN_URGENT ? most : most - most / 4);
}

static void *
run_task(void *data)
{
    Task *task = data;
    QbotSend *send = &task->send;

    send->outcome = qbot_delivery_send(task->sends->daemon, task->open->setup, task->open->sender,
                                       send->delivery, &send->asked);
    send->ended = g_get_monotonic_time();
    g_atomic_int_set(&task->finished, TRUE);
    qbot_daemon_wake_one(task->sends->daemon, task->sends->wakeups_seen);
    return NULL;
}

void
qbot_sends_start(QbotSends *sends, QbotSetup *setup, QbotDelivery *delivery, const char *rate_key)
{
    Task *task = g_new(Task, 1);
    const QbotTry try = {delivery->user, g_strdup(rate_key), qbot_letter_turn(delivery->kind),
                         delivery->tries == 1, g_get_monotonic_time()};

    *task = (Task){
        .send = {.delivery = delivery, .try = try}, .sends = sends, .open = open_sender_for(sends, setup)};
    g_ptr_array_add(sends->under_way, task);
    task->has_thread = pthread_create(&task->thread, NULL, run_task, task) == 0;
    if (!task->has_thread)
        run_task(task);
}

QbotSend *
qbot_sends_take_finished(QbotSends *sends)
{
    QBOT_EACH (Task, task, sends->under_way) {
        if (!g_atomic_int_get(&task->finished))
            continue;
        if (task->has_thread)
            pthread_join(task->thread, NULL);
        g_ptr_array_remove(sends->under_way, task);
        return &task->send;
    }
    return NULL;
}

void
qbot_send_free(QbotSend *send)
{
    Task *task = (Task *)send;

    qbot_outcome_clear(&send->outcome);
    g_free((char *)send->try.rate_key);
    qbot_delivery_free(send->delivery);
    open_sender_unref(task->open);
    g_free(task);
}
