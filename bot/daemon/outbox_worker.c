#include "bot/daemon/outbox_worker.h"

#include "bot/daemon/delivery.h"
#include "bot/daemon/sends.h"
#include "bot/store/milestones.h"

#define LONGEST_SLEEP (QBOT_MINUTE * G_USEC_PER_SEC)
#define STORE_RETRY ((gint64)2 * G_USEC_PER_SEC)
/* A Retry-After from before a restart is obeyed for this long at most, since the relay or the clock may have
 * changed meanwhile. */
#define LONGEST_OLD_WAIT QBOT_HOUR

typedef struct {
    QbotDaemon *daemon;
    const QbotNotifier *notifier;
    gboolean once;
    QbotThrottle *throttle;
    QbotSetup *setup;
    QbotSends *sends;
    guint64 wakeups_seen, backoff_resets;
    gint64 now; /* one time for a whole search of the outbox, so that nothing passes an alert by being read
                   later */
    gint64 throttled_until; /* the first time at which something that is due may go, or QBOT_UNLIMITED */
    gboolean down, needs_staff;
    char *store_trouble;
} Worker;

static void
refresh_setup(Worker *worker)
{
    QbotSetup *setup = qbot_daemon_setup(worker->daemon);

    qbot_setup_unref(worker->setup);
    worker->setup = setup;

    g_autoptr(QbotLocked) locked = qbot_daemon_lock(worker->daemon);

    if (worker->backoff_resets != locked->backoff_resets)
        qbot_throttle_end_backoff(worker->throttle);
    worker->backoff_resets = locked->backoff_resets;
}

static gboolean
in_trial(const Worker *worker)
{
    return worker->setup->config->trial.to != NULL;
}

static gboolean
should_send(const Worker *worker)
{
    return qbot_notifier_is_enabled(worker->notifier, worker->setup->config) &&
           (!in_trial(worker) || worker->notifier == qbot_mail_notifier);
}

static gint64
address_gap_ms(const Worker *worker, const char *user, const char *address, char **rate_key)
{
    const QbotConfig *config = worker->setup->config;

    return qbot_notifier_address_gap_ms(worker->notifier, config, user,
                                        in_trial(worker) ? config->trial.to : address, rate_key);
}

static gboolean
may_go_now(const char *user, const char *address, QbotTurn turn, gint64 tries, gpointer data)
{
    Worker *worker = data;
    g_autofree char *rate_key = NULL;

    address_gap_ms(worker, user, address, &rate_key);

    const QbotTry try = {user, rate_key, turn, tries == 0};
    gint64 allowed_at = qbot_throttle_allows_at(worker->throttle, &try);

    /* The end of a send wakes the worker. */
    if (!qbot_sends_have_room_for(worker->sends, &try))
        return FALSE;
    worker->throttled_until = MIN(worker->throttled_until, allowed_at);
    return allowed_at <= worker->now;
}

static gboolean
commit(Worker *worker, QbotTransaction *transaction)
{
    g_autoptr(GError) error = NULL;
    gboolean committed = qbot_transaction_commit(transaction, &error);

    if (qbot_trouble_changed(&worker->store_trouble, committed ? NULL : error->message) && !committed)
        g_critical("%s: sending is held up: %s", worker->notifier->channel.name, error->message);
    return committed;
}

/* Nothing is sent unless the store has recorded the try. With nothing to take, *wake says when to look again.
 */
static QbotDelivery *
take_next(Worker *worker, gint64 *wake)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(worker->daemon->store);
    const QbotClaim claim = {.channel = worker->notifier->channel.name,
                             .trial = in_trial(worker),
                             .queue_is_known = qbot_daemon_knows_queue(worker->daemon),
                             .accepts = may_go_now,
                             .data = worker};
    gint64 now = qbot_now();
    g_autoptr(QbotDelivery) delivery = qbot_outbox_claim(transaction, &claim, now);

    if (delivery == NULL) {
        gint64 due_in = MIN(qbot_outbox_next_due(transaction, now) - now, QBOT_MINUTE);

        *wake = MIN(worker->throttled_until, g_get_monotonic_time() + due_in * G_USEC_PER_SEC);
    }
    if (commit(worker, transaction))
        return g_steal_pointer(&delivery);
    *wake = g_get_monotonic_time() + STORE_RETRY;
    return NULL;
}

/* The name under which the store keeps the end of the service's Retry-After. */
static char *
wait_milestone(const Worker *worker)
{
    return g_strconcat("wait:", worker->notifier->channel.name, NULL);
}

/* On a full disk this keeps trying: if the outcome were forgotten, the message would be sent again. */
static void
record(Worker *worker, const QbotDelivery *delivery, const QbotOutcome *outcome)
{
    g_autofree char *milestone = wait_milestone(worker);

    do {
        g_autoptr(QbotTransaction) transaction = qbot_store_begin(worker->daemon->store);

        qbot_delivery_record(transaction, worker->setup, delivery, outcome, qbot_now());
        if (outcome->result == QBOT_SEND_RETRY && outcome->retry_after > 0)
            qbot_milestone_set(transaction, milestone, qbot_now() + outcome->retry_after + 1);
        if (commit(worker, transaction))
            return;
    } while (!worker->once &&
             qbot_daemon_sleep(worker->daemon, g_get_monotonic_time() + STORE_RETRY, &worker->wakeups_seen));
}

static void
log_outcome(const QbotDelivery *delivery, const QbotOutcome *outcome)
{
    g_autofree char *what = g_strdup_printf("%s: message %" G_GINT64_FORMAT " (%s for %s)", delivery->channel,
                                            delivery->id, qbot_letter_kind_name(delivery->kind),
                                            *delivery->user != '\0' ? delivery->user : "staff");

    if (outcome->result == QBOT_SEND_DELIVERED)
        g_info("%s sent: %s", what, outcome->answer);
    else if (outcome->result == QBOT_SEND_REFUSED)
        g_warning("%s was refused, and the address now rests: %s", what, outcome->answer);
    else if (outcome->result == QBOT_SEND_BAD_MESSAGE)
        g_warning("%s failed: %s", what, outcome->answer);
    else if (outcome->result == QBOT_SEND_RETRY_ONE && delivery->tries == 1)
        g_message("%s is deferred: %s", what, outcome->answer);
}

/* An outage is logged when it starts, when it turns out to need staff, and when it ends. */
static void
note_health(Worker *worker, const QbotOutcome *outcome, gboolean down)
{
    const char *name = worker->notifier->channel.name;

    if (!down && !qbot_outcome_is_final(outcome))
        return;
    if (outcome->result == QBOT_SEND_OPERATOR && !worker->needs_staff)
        g_critical("%s needs mending, and its messages are kept: %s", name, outcome->answer);
    else if (down && !worker->down)
        g_warning("%s is down or busy, and its messages are kept: %s", name, outcome->answer);
    else if (!down && worker->down)
        g_message("%s is working again", name);
    worker->down = down;
    worker->needs_staff = down && (worker->needs_staff || outcome->result == QBOT_SEND_OPERATOR);

    g_autoptr(QbotLocked) locked = qbot_daemon_lock(worker->daemon);
    QbotChannelState *state = g_hash_table_lookup(locked->channels, worker->notifier);

    g_free(state->trouble);
    state->trouble = down ? g_strdup(outcome->answer) : NULL;
    state->backoff_ends = qbot_throttle_backoff_ends(worker->throttle);
}

static void
update_throttle(Worker *worker, const QbotSend *send)
{
    g_autofree char *rate_key = NULL;
    gint64 address_gap =
        address_gap_ms(worker, send->delivery->user, send->delivery->address, &rate_key) * 1000;
    gint64 asked_gap = CLAMP(send->outcome.retry_after, 0, QBOT_DAY) * G_USEC_PER_SEC;

    qbot_throttle_keep_gaps(worker->throttle, 0, rate_key, send->ended + MAX(address_gap, asked_gap),
                            send->ended);
    note_health(worker, &send->outcome,
                qbot_throttle_note(worker->throttle, &send->try, &send->outcome, send->ended));
}

static void
count_outcome(Worker *worker, QbotSendResult result)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(worker->daemon);
    QbotChannelState *state = g_hash_table_lookup(locked->channels, worker->notifier);

    state->outcomes[result]++;
}

static void
record_finished(Worker *worker)
{
    for (QbotSend *send = NULL; (send = qbot_sends_take_finished(worker->sends)) != NULL;
         qbot_send_free(send)) {
        if (send->asked)
            update_throttle(worker, send);
        record(worker, send->delivery, &send->outcome);
        count_outcome(worker, send->outcome.result);
        log_outcome(send->delivery, &send->outcome);
        /* A refusal is told on the person's other channels. */
        if (send->outcome.result == QBOT_SEND_REFUSED)
            qbot_daemon_wake(worker->daemon);
    }
}

/* Takes the delivery. */
static void
start_send(Worker *worker, QbotDelivery *delivery)
{
    gint64 channel_gap = worker->notifier->channel_gap_ms(worker->setup->config) * 1000;
    g_autofree char *rate_key = NULL;

    address_gap_ms(worker, delivery->user, delivery->address, &rate_key);
    qbot_throttle_keep_gaps(worker->throttle, worker->now + channel_gap, NULL, 0, worker->now);
    qbot_sends_start(worker->sends, worker->setup, delivery, rate_key);
}

/* Starts one send, if one may go now. Returns the monotonic time at which to call again. */
static gint64
send_next(Worker *worker)
{
    worker->now = g_get_monotonic_time();
    worker->throttled_until = QBOT_UNLIMITED;

    gint64 wake = worker->now + LONGEST_SLEEP;

    if (!should_send(worker) || qbot_sends_are_full(worker->sends) || (worker->once && worker->down))
        return wake;
    if (qbot_throttle_earliest(worker->throttle) > worker->now) {
        worker->throttled_until = qbot_throttle_earliest(worker->throttle);
        return worker->throttled_until;
    }

    QbotDelivery *delivery = take_next(worker, &wake);

    if (delivery == NULL)
        return wake;
    start_send(worker, delivery);
    return worker->now;
}

static void
keep_old_gap(const char *user, const char *address, gint64 age, gpointer data)
{
    Worker *worker = data;
    g_autofree char *rate_key = NULL;
    gint64 now = g_get_monotonic_time();
    gint64 left = address_gap_ms(worker, user, address, &rate_key) * 1000 - age * G_USEC_PER_SEC;

    qbot_throttle_keep_gaps(worker->throttle, 0, rate_key, now + left, now);
}

static void
keep_old_wait(Worker *worker, QbotTransaction *transaction)
{
    g_autofree char *milestone = wait_milestone(worker);
    gint64 left = MIN(qbot_milestone_get(transaction, milestone) - qbot_now(), LONGEST_OLD_WAIT);
    const QbotOutcome busy = {.result = QBOT_SEND_RETRY,
                              .answer = "it asked for a wait before qbot last ended"};

    if (left <= 0)
        return;
    qbot_throttle_wait_until(worker->throttle, g_get_monotonic_time() + left * G_USEC_PER_SEC);
    note_health(worker, &busy, TRUE);
}

/* A service goes on counting our sends across a restart, so the throttle is rebuilt from the store. */
static void
restore_throttle(Worker *worker)
{
    refresh_setup(worker);
    if (!should_send(worker))
        return;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(worker->daemon->store);

    qbot_outbox_each_recent(transaction, worker->notifier->channel.name, qbot_now(), keep_old_gap, worker);
    keep_old_wait(worker, transaction);
}

static gboolean
has_more_to_send(const Worker *worker)
{
    return qbot_sends_count(worker->sends) > 0 ||
           (worker->throttled_until != QBOT_UNLIMITED && !worker->down && worker->store_trouble == NULL);
}

/* The daemon waits only briefly for this, so each send is recorded as soon as it ends. */
static void
finish_sends(Worker *worker)
{
    for (record_finished(worker); qbot_sends_count(worker->sends) > 0; record_finished(worker))
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
}

void
qbot_outbox_worker_run(QbotDaemon *daemon, const QbotNotifier *notifier, gboolean once)
{
    Worker worker = {.daemon = daemon, .notifier = notifier, .once = once, .throttle = qbot_throttle_new()};
    gint64 wake = 0;

    worker.sends = qbot_sends_new(daemon, notifier, &worker.wakeups_seen);
    restore_throttle(&worker);
    while (qbot_daemon_sleep(daemon, wake, &worker.wakeups_seen)) {
        refresh_setup(&worker);
        record_finished(&worker);
        wake = send_next(&worker);
        if (once && !has_more_to_send(&worker))
            break;
    }
    finish_sends(&worker);
    qbot_sends_free(worker.sends);
    qbot_setup_unref(worker.setup);
    qbot_throttle_free(worker.throttle);
    g_free(worker.store_trouble);
}
