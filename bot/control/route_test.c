/* Sends at once, without the outbox, so that the caller hears what each service said. */
#include "bot/base/text.h"
#include "bot/control/account.h"
#include "bot/control/rate_limit.h"

enum {
    BURST = 5,
    INTERVAL_SECONDS = 60,
};

typedef struct {
    const QbotRequest *request;
    const char *body;
    const QbotNotifier *notifier;
    char *address;
    QbotOutcome outcome;
    pthread_t thread;
    gboolean has_thread;
} Test;

static void
test_free(gpointer data)
{
    Test *test = data;

    qbot_outcome_clear(&test->outcome);
    g_free(test->address);
    g_free(test);
}

/* Makes a Test for each channel that the person has subscribed to, even if its address was refused before. */
static GPtrArray *
list_tests(const QbotRequest *request, GError **error)
{
    const QbotConfig *config = request->setup->config;
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func(test_free);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, config, request->user);

    QBOT_EACH_NOTIFIER (notifier) {
        g_auto(QbotSubscription) chosen =
            qbot_subscription_get(transaction, request->user, notifier->channel.name, request->now);
        const char *address = chosen.chosen ? chosen.address
                                            : qbot_person_address(qbot_people_get(people, request->user),
                                                                  notifier->channel.name);

        if (address == NULL || !qbot_notifier_is_enabled(notifier, config))
            continue;

        Test test = {.request = request, .notifier = notifier, .address = g_strdup(address)};

        g_ptr_array_add(tests, g_memdup2(&test, sizeof test));
    }
    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    if (tests->len > 0)
        return g_steal_pointer(&tests);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_CONFLICT,
                "%s has no channel to test. First run: qbot subscribe email", request->user);
    return NULL;
}

static gboolean
check_rate(const QbotRequest *request, GError **error)
{
    static QbotRateLimit rate = QBOT_RATE_LIMIT_INIT(BURST, INTERVAL_SECONDS * G_TIME_SPAN_SECOND);
    GTimeSpan wait =
        request->is_staff ? 0 : qbot_rate_limit_take(&rate, request->caller, g_get_monotonic_time());

    return wait == 0 ||
           qbot_fail(error, QBOT_ERROR_DENIED, "that is too many tests in a row. Try again in %d seconds",
                     (int)(wait / G_TIME_SPAN_SECOND) + 1);
}

static void *
send_test(void *data)
{
    Test *test = data;
    const QbotSetup *setup = test->request->setup;
    g_autofree char *id = g_uuid_string_random();
    const QbotDelivery delivery = {
        .kind = QBOT_LETTER_ACCOUNT,
        .channel = (char *)test->notifier->channel.name,
        .user = (char *)test->request->user,
        .address = test->address,
        .envelope_id = id,
        .body = (char *)test->body,
        .date = test->request->now,
        .trial = setup->config->trial.to != NULL,
    };

    test->outcome = test->request->service->send_now(test->request->service->daemon, setup, &delivery);
    return NULL;
}

/* The channels are tried in parallel, so that the time-outs of services that hang do not add up. */
static void
send_tests(const QbotRequest *request, const GPtrArray *tests)
{
    g_autoptr(json_t) values = json_object();
    g_autoptr(QbotMessage) message = qbot_request_compose(request, "test", values);
    g_autofree char *body = qbot_message_serialize(message);

    QBOT_EACH (Test, test, tests) {
        test->body = body;
        test->has_thread = pthread_create(&test->thread, NULL, send_test, test) == 0;
        if (!test->has_thread)
            send_test(test);
    }
    QBOT_EACH (Test, test, tests) {
        if (test->has_thread)
            pthread_join(test->thread, NULL);
    }
}

/* A refused address is suspended, as after any message, and a suspended one that works again is put back in
 * use. */
static gboolean
record(const QbotRequest *request, const GPtrArray *tests, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);

    QBOT_EACH (const Test, test, tests) {
        if (request->setup->config->trial.to != NULL ||
            !qbot_people_uses_address(transaction, request->user, test->notifier->channel.name,
                                      test->address))
            continue;
        if (test->outcome.result == QBOT_SEND_REFUSED)
            qbot_people_note_refusal(transaction, request->user, test->notifier->channel.name,
                                     test->outcome.answer, request->now);
        else if (test->outcome.result == QBOT_SEND_DELIVERED)
            qbot_subscription_clear_refusal(transaction, request->user, test->notifier->channel.name);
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
    g_autoptr(GPtrArray) tests = list_tests(request, error);
    g_autoptr(json_t) channels = json_array();

    if (tests == NULL || !check_rate(request, error))
        return NULL;
    send_tests(request, tests);
    if (!record(request, tests, error))
        return NULL;
    QBOT_EACH (const Test, test, tests) {
        const char *name = test->notifier->channel.name;
        g_autofree char *address = qbot_request_show_address(request, test->notifier, test->address);
        g_autofree char *answer = qbot_text_line(test->outcome.answer, 1000);

        g_message("test for %s by %s: %s: %s", request->user, name, results[test->outcome.result], answer);
        json_array_append_new(channels, json_pack("{ss ss? ss ss}", "channel", name, "address", address,
                                                  "result", results[test->outcome.result], "answer", answer));
    }
    return json_pack("{si ss sO sb}", "version", 1, "user", request->user, "channels", channels, "trial",
                     request->setup->config->trial.to != NULL);
}
