/* Sends past the outbox, so that the caller hears what each service said. */
#include "bot/base/text.h"
#include "bot/control/account.h"
#include "bot/control/rate.h"
#include "bot/daemon/dispatch.h"

enum {
    BURST = 5,
    INTERVAL_SECONDS = 60,
};

typedef struct {
    const QbotRequest *request;
    const char *body;
    QbotChannel channel;
    char *address;
    QbotOutcome outcome;
    pthread_t thread;
    gboolean has_thread;
} Probe;

static void
probe_free(gpointer data)
{
    Probe *probe = data;

    qbot_outcome_clear(&probe->outcome);
    g_free(probe->address);
    g_free(probe);
}

/* A Probe for each channel that the person takes, resting or not. */
static GPtrArray *
list_probes(const QbotRequest *request, GError **error)
{
    const QbotConfig *config = request->setup->config;
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(probe_free);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(qbot_service_store(request->service));
    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, config, request->user);

    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++) {
        g_auto(QbotSubscription) chosen =
            qbot_subscription_get(transaction, request->user, channel, request->now);
        const char *address =
            chosen.chosen ? chosen.address : qbot_people_get(people, request->user)->address[channel];

        if (address == NULL || !qbot_notifier_get(channel)->enabled(config))
            continue;

        Probe probe = {.request = request, .channel = channel, .address = g_strdup(address)};

        g_ptr_array_add(probes, g_memdup2(&probe, sizeof probe));
    }
    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    if (probes->len > 0)
        return g_steal_pointer(&probes);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_CONFLICT,
                "%s has no channel to test. First run: qbot subscribe email", request->user);
    return NULL;
}

static gboolean
check_rate(const QbotRequest *request, GError **error)
{
    static QbotRate rate = QBOT_RATE_INIT(BURST, INTERVAL_SECONDS * G_TIME_SPAN_SECOND);
    GTimeSpan wait = request->is_staff ? 0 : qbot_rate_take(&rate, request->caller, g_get_monotonic_time());

    return wait == 0 ||
           qbot_fail(error, QBOT_ERROR_DENIED, "that is too many tests in a row. Try again in %d seconds",
                     (int)(wait / G_TIME_SPAN_SECOND) + 1);
}

static void *
send_probe(void *data)
{
    Probe *probe = data;
    const QbotSetup *setup = probe->request->setup;
    g_autofree char *id = g_uuid_string_random();
    const QbotDelivery delivery = {
        .kind = QBOT_LETTER_ACCOUNT,
        .channel = probe->channel,
        .user = (char *)probe->request->user,
        .address = probe->address,
        .envelope_id = id,
        .body = (char *)probe->body,
        .date = probe->request->now,
        .trial = setup->config->trial.to != NULL,
    };
    const QbotNotifier *notifier = qbot_notifier_get(delivery.trial ? QBOT_CHANNEL_EMAIL : probe->channel);
    QbotSender *sender = notifier->open(setup->config, setup->templates);
    gboolean asked = FALSE;

    probe->outcome = qbot_dispatch_send(setup, sender, &delivery, &asked);
    notifier->close(sender);
    return NULL;
}

/* Side by side, so that the time-outs of services that hang do not add up. */
static void
send_probes(const QbotRequest *request, const GPtrArray *probes)
{
    g_autoptr(json_t) values = json_object();
    g_autoptr(QbotMessage) message = qbot_request_compose(request, "test", values);
    g_autofree char *body = qbot_message_serialize(message);

    QBOT_EACH (Probe, probe, probes) {
        probe->body = body;
        probe->has_thread = pthread_create(&probe->thread, NULL, send_probe, probe) == 0;
        if (!probe->has_thread)
            send_probe(probe);
    }
    QBOT_EACH (Probe, probe, probes) {
        if (probe->has_thread)
            pthread_join(probe->thread, NULL);
    }
}

/* A refused address rests, as after any message, and a resting one that works again wakes. */
static gboolean
record(const QbotRequest *request, const GPtrArray *probes, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(qbot_service_store(request->service));

    QBOT_EACH (const Probe, probe, probes) {
        if (request->setup->config->trial.to != NULL ||
            !qbot_people_uses_address(transaction, request->user, probe->channel, probe->address))
            continue;
        if (probe->outcome.result == QBOT_SEND_REFUSED)
            qbot_people_note_refusal(transaction, request->user, probe->channel, probe->outcome.answer,
                                     request->now);
        else if (probe->outcome.result == QBOT_SEND_DELIVERED)
            qbot_subscription_wake(transaction, request->user, probe->channel);
    }
    return qbot_transaction_commit(transaction, error);
}

json_t *
qbot_route_test(const QbotRequest *request, GError **error)
{
    static const char *const results[] = {
        [QBOT_SEND_DELIVERED] = "accepted", [QBOT_SEND_RETRY] = "deferred",
        [QBOT_SEND_RETRY_ONE] = "deferred", [QBOT_SEND_REFUSED] = "refused",
        [QBOT_SEND_BAD_MESSAGE] = "failed", [QBOT_SEND_OPERATOR] = "needs-staff",
    };
    g_autoptr(GPtrArray) probes = list_probes(request, error);
    g_autoptr(json_t) channels = json_array();

    if (probes == NULL || !check_rate(request, error))
        return NULL;
    send_probes(request, probes);
    if (!record(request, probes, error))
        return NULL;
    QBOT_EACH (const Probe, probe, probes) {
        const char *name = qbot_notifier_get(probe->channel)->name;
        g_autofree char *address = qbot_request_show_address(request, probe->channel, probe->address);
        g_autofree char *answer = qbot_text_line(probe->outcome.answer, 1000);

        g_message("test for %s by %s: %s: %s", request->user, name, results[probe->outcome.result], answer);
        json_array_append_new(channels,
                              json_pack("{ss ss? ss ss}", "channel", name, "address", address, "result",
                                        results[probe->outcome.result], "answer", answer));
    }
    return json_pack("{si ss sO sb}", "version", 1, "user", request->user, "channels", channels, "trial",
                     request->setup->config->trial.to != NULL);
}
