/* Reads the store and the last poll, and never Slurm itself. */
#include "bot/base/duration.h"
#include "bot/base/text.h"
#include "bot/config/site_address.h"
#include "bot/control/account.h"
#include "bot/store/links.h"
#include "bot/store/outbox.h"
#include "bot/store/pauses.h"
#include "bot/store/settings.h"
#include "bot/store/watches.h"

enum {
    DELIVERIES = 10,
    LOOKUP_SECONDS = 2, /* the rest of the answer must not wait for a directory that hangs */
};

/* The last lookup of a default address. Channels that find theirs in the same way share it. */
typedef struct {
    const QbotNotifier *notifier; /* NULL before the first */
    char *address;
    GError *error;
} Lookup;

static void
look_up(Lookup *lookup, const QbotRequest *request, const QbotNotifier *notifier)
{
    if (lookup->notifier != NULL && lookup->notifier->default_address == notifier->default_address)
        return;
    g_free(lookup->address);
    g_clear_error(&lookup->error);
    lookup->notifier = notifier;
    lookup->address =
        notifier->default_address(request->setup->config, request->user, LOOKUP_SECONDS, &lookup->error);
}

static const char *
state_of(const QbotConfig *config, const QbotPerson *person, const QbotNotifier *notifier,
         const QbotSubscription *subscription)
{
    if (!qbot_notifier_is_enabled(notifier, config))
        return "unavailable";
    if (subscription->refusal != NULL)
        return "refused";
    return qbot_person_address(person, notifier->channel.name) != NULL ? "on" : "off";
}

static json_t *
describe_channel(const QbotRequest *request, const QbotPerson *person, const QbotNotifier *notifier,
                 const QbotSubscription *subscription, Lookup *lookup)
{
    const char *stored =
        subscription->chosen ? subscription->address : qbot_person_address(person, notifier->channel.name);
    const char *problem = subscription->refusal;
    g_autofree char *address = NULL;

    if (stored != NULL && *stored != '\0') {
        address = notifier->show_address(stored);
    } else if (stored != NULL) {
        look_up(lookup, request, notifier);
        if (problem == NULL && lookup->error != NULL)
            problem = lookup->error->message;
        address = g_strdup(lookup->address);
    }

    g_autofree char *answer = problem != NULL ? qbot_text_line(problem, 500) : NULL;
    gint64 next_try_in = 0;
    /* What the service said may be about someone else's message, so only the fact is passed on. */
    g_autofree char *trouble =
        request->service->channel_trouble(request->service->daemon, notifier, &next_try_in);

    return json_pack("{ss ss ss? sb ss? ss? sb}", "channel", notifier->channel.name, "state",
                     state_of(request->setup->config, person, notifier, subscription), "address", address,
                     "by_policy", stored != NULL && !subscription->chosen, "answer", answer, "unconfirmed",
                     subscription->unconfirmed, "service_down", trouble != NULL);
}

/* Returns: (transfer full): a QbotSubscription for each notifier, in their order. */
static GArray *
load_subscriptions(QbotTransaction *transaction, const QbotRequest *request)
{
    GArray *subscriptions = g_array_new(FALSE, FALSE, sizeof(QbotSubscription));

    g_array_set_clear_func(subscriptions, (GDestroyNotify)qbot_subscription_clear);
    QBOT_EACH_NOTIFIER (notifier) {
        QbotSubscription one =
            qbot_subscription_get(transaction, request->user, notifier->channel.name, request->now);

        g_array_append_val(subscriptions, one);
    }
    return subscriptions;
}

/* It may look addresses up, which is slow, so it must come after the transaction. */
static json_t *
describe_channels(const QbotRequest *request, const QbotPerson *person, const GArray *subscriptions)
{
    const QbotSubscription *next = &g_array_index(subscriptions, QbotSubscription, 0);
    json_t *channels = json_array();
    Lookup lookup = {0};

    QBOT_EACH_NOTIFIER (notifier)
        json_array_append_new(channels, describe_channel(request, person, notifier, next++, &lookup));
    g_free(lookup.address);
    g_clear_error(&lookup.error);
    return channels;
}

static json_t *
describe_mutes(const QbotRequest *request, const GArray *mutes, GTimeZone *zone)
{
    g_autoptr(GHashTable) own_jobs = mutes->len > 0 ? qbot_request_own_jobs(request) : NULL;
    json_t *list = json_array();

    for (guint i = 0; i < mutes->len; i++) {
        const QbotMute *mute = &g_array_index(mutes, QbotMute, i);

        if (!qbot_mute_is_obsolete(mute, own_jobs, request->now) ||
            qbot_request_has_muted_problem(request, mute))
            json_array_append_new(list, json_pack("{so sb so}", "job", qbot_json_muted_job(mute->job),
                                                  "whole_problem", mute->whole_problem, "until",
                                                  qbot_json_time(mute->until, zone)));
    }
    return list;
}

static json_t *
describe_deliveries(QbotTransaction *transaction, const QbotPerson *person)
{
    static const char *const times[] = {"created", "updated", "next_try"};
    json_t *history = qbot_outbox_history(transaction, person->user, DELIVERIES);

    for (gsize i = 0; i < json_array_size(history); i++) {
        json_t *delivery = json_array_get(history, i);

        for (gsize t = 0; t < G_N_ELEMENTS(times); t++)
            json_object_set_new(
                delivery, times[t],
                qbot_json_time(json_integer_value(json_object_get(delivery, times[t])), person->zone));
    }
    return history;
}

static json_t *
describe_pauses(QbotTransaction *transaction, const QbotRequest *request, GTimeZone *zone)
{
    g_autoptr(GPtrArray) pauses = qbot_pauses_load(transaction, request->now);
    json_t *list = json_array();

    QBOT_EACH (const QbotPause, pause, pauses)
        json_array_append_new(list, json_pack("{ss? so}", "partition", pause->partition, "until",
                                              qbot_json_time(pause->end, zone)));
    return list;
}

static json_t *
describe_poll(const QbotRequest *request, GTimeZone *zone)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);
    g_autofree char *failure = request->service->poll_error(request->service->daemon);
    g_autofree char *shown = failure != NULL ? qbot_text_line(failure, 500) : NULL;
    const char *state = "ok";

    if (failure != NULL)
        state = "failing";
    else if (survey == NULL)
        state = "starting";
    else if (!request->service->knows_queue(request->service->daemon))
        state = "late";
    else if (survey->snapshot->hidden & QBOT_HIDDEN_JOBS)
        state = "blind";
    return json_pack("{ss so ss?}", "state", state, "last_good",
                     qbot_json_time(survey ? survey->snapshot->now : 0, zone), "error", shown);
}

/* The partitions that have a pending_after of their own, unless the person's replaces them all. */
static json_t *
describe_thresholds(const QbotConfig *config, const QbotPerson *person)
{
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(config->partition_pending_after), (GCompareFunc)g_strcmp0);
    json_t *thresholds = json_object();

    for (const GList *name = names; name != NULL && person->pending_after == QBOT_SITE_DEFAULT;
         name = name->next) {
        g_autofree char *value = qbot_duration_format(qbot_config_pending_after(config, name->data));

        json_object_set_new(thresholds, name->data, json_string(value));
    }
    return thresholds;
}

/* A link acts as its person, so staff who ask about someone else do not get it. */
static char *
make_own_link(QbotTransaction *transaction, const QbotRequest *request)
{
    if (!g_str_equal(request->user, request->caller))
        return NULL;
    return qbot_links_make(transaction, request->setup->config, QBOT_LINK_PAGE, request->user, request->now);
}

json_t *
qbot_route_status(const QbotRequest *request, GError **error)
{
    const QbotConfig *config = request->setup->config;
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, config, request->user);
    const QbotPerson *person = qbot_people_get(people, request->user);
    g_autoptr(GArray) mutes = qbot_mutes_list(transaction, request->user, request->now);
    g_autoptr(json_t) deliveries = describe_deliveries(transaction, person);
    g_autoptr(json_t) watches = qbot_watches_list(transaction, request->user);
    g_autoptr(json_t) pauses = describe_pauses(transaction, request, person->zone);
    g_autoptr(GArray) subscriptions = load_subscriptions(transaction, request);
    g_autofree char *link = make_own_link(transaction, request);
    gint64 link_expires = link != NULL ? qbot_link_expiry(QBOT_LINK_PAGE, request->now) : 0;

    if (!qbot_transaction_commit(transaction, error))
        return NULL;

    json_t *status = json_pack("{si ss so}", "version", 1, "user", request->user, "channels",
                               describe_channels(request, person, subscriptions));

    json_object_set_new(status, "settings", qbot_settings_to_json(person, config));
    json_object_set_new(status, "partition_pending_after", describe_thresholds(config, person));
    json_object_set_new(
        status, "next_digest",
        qbot_json_time(qbot_schedule_next(&person->digest, person->zone, request->now), person->zone));
    json_object_set_new(status, "mutes", describe_mutes(request, mutes, person->zone));
    json_object_set(status, "watches", watches);
    json_object_set(status, "deliveries", deliveries);
    json_object_set_new(status, "poll", describe_poll(request, person->zone));
    json_object_set(status, "pauses", pauses);
    json_object_set_new(status, "trial", json_boolean(config->trial.to != NULL));
    json_object_update_new(status, json_pack("{ss? so}", "link", link, "link_expires",
                                             qbot_json_time(link_expires, person->zone)));
    return status;
}
