#include "bot/daemon/courier.h"

#include "bot/daemon/dispatch.h"
#include "bot/daemon/pace.h"
#include "bot/daemon/state.h"
#include "bot/store/milestones.h"

#define LONGEST_SLEEP (QBOT_MINUTE * G_USEC_PER_SEC)
#define STORE_RETRY ((gint64)2 * G_USEC_PER_SEC)
/* After a restart, which may follow a change of relay or of the clock. */
#define LONGEST_OLD_WAIT QBOT_HOUR

typedef struct {
    QbotService *service;
    QbotChannel channel;
    const QbotNotifier *notifier;
    gboolean once;
    QbotPace *pace;
    QbotSetup *setup;
    QbotSender *sender; /* nullable; borrows the setup */
    guint64 news_seen, rests_ended;
    gint64 paced_until; /* the first moment at which something due may go, or QBOT_UNLIMITED */
    gboolean down, needs_mending;
    char *store_trouble;
} Courier;

static void
close_sender(Courier *courier)
{
    if (courier->sender != NULL)
        courier->notifier->close(g_steal_pointer(&courier->sender));
}

static void
catch_up(Courier *courier)
{
    QbotSetup *setup = qbot_service_setup(courier->service);

    if (setup != courier->setup)
        close_sender(courier);
    qbot_setup_unref(courier->setup);
    courier->setup = setup;

    g_autoptr(QbotLocked) locked = qbot_service_lock(courier->service);

    if (courier->rests_ended != locked->rests_ended)
        qbot_pace_end_rest(courier->pace);
    courier->rests_ended = locked->rests_ended;
}

static gboolean
in_trial(const Courier *courier)
{
    return courier->setup->config->trial.to != NULL;
}

static gboolean
is_on_duty(const Courier *courier)
{
    return courier->notifier->enabled(courier->setup->config) &&
           (!in_trial(courier) || courier->channel == QBOT_CHANNEL_EMAIL);
}

static gint64
lane_gap_ms(const Courier *courier, const char *user, const char *address, char **lane)
{
    const QbotConfig *config = courier->setup->config;

    return qbot_lane_gap_ms(config, courier->channel, user, in_trial(courier) ? config->trial.to : address,
                            lane);
}

static gboolean
may_go_now(const char *user, const char *address, QbotTurn turn, gint64 tries, gpointer data)
{
    Courier *courier = data;
    g_autofree char *lane = NULL;

    lane_gap_ms(courier, user, address, &lane);

    gint64 moment = qbot_pace_allows_at(courier->pace, &(QbotTry){user, lane, turn, tries == 0});

    courier->paced_until = MIN(courier->paced_until, moment);
    return moment <= g_get_monotonic_time();
}

static gboolean
commit(Courier *courier, QbotTransaction *transaction)
{
    g_autoptr(GError) error = NULL;
    gboolean committed = qbot_transaction_commit(transaction, &error);

    if (qbot_trouble_is_news(&courier->store_trouble, committed ? NULL : error->message) && !committed)
        g_critical("%s: sending is held up: %s", courier->notifier->name, error->message);
    return committed;
}

/* Nothing is sent unless the store has recorded the try. With nothing to take, *wake says when to look again.
 */
static QbotDelivery *
take_next(Courier *courier, gint64 *wake)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(courier->service->store);
    const QbotClaim claim = {.channel = courier->channel,
                             .trial = in_trial(courier),
                             .queue_is_known = qbot_service_knows_queue(courier->service),
                             .accepts = may_go_now,
                             .data = courier};
    gint64 now = qbot_now();
    g_autoptr(QbotDelivery) delivery = qbot_outbox_claim(transaction, &claim, now);

    if (delivery == NULL) {
        gint64 due_in = MIN(qbot_outbox_next_due(transaction, now) - now, QBOT_MINUTE);

        *wake = MIN(courier->paced_until, g_get_monotonic_time() + due_in * G_USEC_PER_SEC);
    }
    if (commit(courier, transaction))
        return g_steal_pointer(&delivery);
    *wake = g_get_monotonic_time() + STORE_RETRY;
    return NULL;
}

/* The name under which the store keeps the end of the service's Retry-After. */
static char *
wait_milestone(const Courier *courier)
{
    return g_strconcat("wait:", courier->notifier->name, NULL);
}

/* On a full disk the outcome waits in memory: were it forgotten, the message would be sent again. */
static void
record(Courier *courier, const QbotDelivery *delivery, const QbotOutcome *outcome)
{
    g_autofree char *milestone = wait_milestone(courier);

    do {
        g_autoptr(QbotTransaction) transaction = qbot_store_begin(courier->service->store);

        qbot_dispatch_record(transaction, courier->setup, delivery, outcome, qbot_now());
        if (outcome->result == QBOT_SEND_RETRY && outcome->retry_after > 0)
            qbot_milestone_set(transaction, milestone, qbot_now() + outcome->retry_after + 1);
        if (commit(courier, transaction))
            return;
    } while (!courier->once &&
             qbot_service_sleep(courier->service, g_get_monotonic_time() + STORE_RETRY, &courier->news_seen));
}

static void
log_outcome(const QbotDelivery *delivery, const QbotOutcome *outcome)
{
    g_autofree char *what = g_strdup_printf("%s: message %" G_GINT64_FORMAT " (%s for %s)",
                                            qbot_notifier_get(delivery->channel)->name, delivery->id,
                                            qbot_letter_kind_name(delivery->kind),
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
note_health(Courier *courier, const QbotOutcome *outcome, gboolean down)
{
    const char *name = courier->notifier->name;

    if (!down && outcome->result == QBOT_SEND_RETRY_ONE)
        return;
    if (outcome->result == QBOT_SEND_OPERATOR && !courier->needs_mending)
        g_critical("%s needs mending, and its messages are kept: %s", name, outcome->answer);
    else if (down && !courier->down)
        g_warning("%s is down or busy, and its messages are kept: %s", name, outcome->answer);
    else if (!down && courier->down)
        g_message("%s is working again", name);
    courier->down = down;
    courier->needs_mending = down && (courier->needs_mending || outcome->result == QBOT_SEND_OPERATOR);

    g_autoptr(QbotLocked) locked = qbot_service_lock(courier->service);
    QbotChannelState *state = &locked->channels[courier->channel];

    g_free(state->trouble);
    state->trouble = down ? g_strdup(outcome->answer) : NULL;
    state->rest_ends = qbot_pace_rest_ends(courier->pace);
}

static void
keep_pace(Courier *courier, const QbotDelivery *delivery, const QbotOutcome *outcome, gint64 began)
{
    g_autofree char *lane = NULL;
    gint64 lane_gap = lane_gap_ms(courier, delivery->user, delivery->address, &lane) * 1000;
    gint64 channel_gap = courier->notifier->channel_gap_ms(courier->setup->config) * 1000;
    gint64 asked_gap = CLAMP(outcome->retry_after, 0, QBOT_DAY) * G_USEC_PER_SEC;
    gint64 ended = g_get_monotonic_time();
    const QbotTry try = {delivery->user, lane, qbot_letter_turn(delivery->kind), delivery->tries == 1};

    qbot_pace_keep_gaps(courier->pace, began + channel_gap, lane, ended + MAX(lane_gap, asked_gap), ended);
    note_health(courier, outcome, qbot_pace_note(courier->pace, &try, outcome, ended));
}

static void
count_outcome(Courier *courier, QbotSendResult result)
{
    g_autoptr(QbotLocked) locked = qbot_service_lock(courier->service);

    locked->channels[courier->channel].outcomes[result]++;
}

static void
deliver(Courier *courier, const QbotDelivery *delivery)
{
    const QbotSetup *setup = courier->setup;
    gint64 began = g_get_monotonic_time();
    gboolean asked = FALSE;

    if (courier->sender == NULL)
        courier->sender = courier->notifier->open(setup->config, setup->templates);

    g_auto(QbotOutcome) outcome = qbot_dispatch_send(setup, courier->sender, delivery, &asked);

    if (asked)
        keep_pace(courier, delivery, &outcome, began);
    record(courier, delivery, &outcome);
    count_outcome(courier, outcome.result);
    log_outcome(delivery, &outcome);
    /* A refusal is told on the person's other channels. */
    if (outcome.result == QBOT_SEND_REFUSED)
        qbot_service_wake(courier->service);
}

/* Returns the moment at which to come back; paced_until says whether something is then waiting. */
static gint64
make_round(Courier *courier)
{
    gint64 now = g_get_monotonic_time();
    gint64 wake = now + LONGEST_SLEEP;

    catch_up(courier);
    courier->paced_until = QBOT_UNLIMITED;
    if (!is_on_duty(courier))
        return wake;
    if (qbot_pace_earliest(courier->pace) > now) {
        courier->paced_until = qbot_pace_earliest(courier->pace);
        return courier->paced_until;
    }

    g_autoptr(QbotDelivery) delivery = take_next(courier, &wake);

    if (delivery == NULL)
        return wake;
    deliver(courier, delivery);
    return now;
}

static void
keep_old_gap(const char *user, const char *address, gint64 age, gpointer data)
{
    Courier *courier = data;
    g_autofree char *lane = NULL;
    gint64 now = g_get_monotonic_time();
    gint64 left = lane_gap_ms(courier, user, address, &lane) * 1000 - age * G_USEC_PER_SEC;

    qbot_pace_keep_gaps(courier->pace, 0, lane, now + left, now);
}

static void
keep_old_wait(Courier *courier, QbotTransaction *transaction)
{
    g_autofree char *milestone = wait_milestone(courier);
    gint64 left = MIN(qbot_milestone_get(transaction, milestone) - qbot_now(), LONGEST_OLD_WAIT);
    const QbotOutcome busy = {.result = QBOT_SEND_RETRY,
                              .answer = "it asked for a wait before qbot last ended"};

    if (left <= 0)
        return;
    qbot_pace_obey(courier->pace, g_get_monotonic_time() + left * G_USEC_PER_SEC);
    note_health(courier, &busy, TRUE);
}

/* A service's rate does not start afresh because qbot has. */
static void
resume_pace(Courier *courier)
{
    catch_up(courier);
    if (!is_on_duty(courier))
        return;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(courier->service->store);

    qbot_outbox_each_recent(transaction, courier->channel, qbot_now(), keep_old_gap, courier);
    keep_old_wait(courier, transaction);
}

static gboolean
has_work_in_sight(const Courier *courier)
{
    return courier->paced_until != QBOT_UNLIMITED && !courier->down && courier->store_trouble == NULL;
}

void
qbot_courier_run(QbotService *service, QbotChannel channel, gboolean once)
{
    Courier courier = {.service = service,
                       .channel = channel,
                       .notifier = qbot_notifier_get(channel),
                       .once = once,
                       .pace = qbot_pace_new()};
    gint64 wake = 0;

    resume_pace(&courier);
    while (qbot_service_sleep(service, wake, &courier.news_seen)) {
        wake = make_round(&courier);
        if (once && !has_work_in_sight(&courier))
            break;
    }
    close_sender(&courier);
    qbot_setup_unref(courier.setup);
    qbot_pace_free(courier.pace);
    g_free(courier.store_trouble);
}
