#include "bot/control/account.h"
#include "bot/store/alert_state.h"
#include "bot/store/settings.h"
#include "bot/store/watches.h"

static json_t *
describe(const QbotRequest *request, const QbotPerson *person, const char *key)
{
    return json_pack(
        "{ss ss so so sb sb}", "user", request->user, "key", key, "settings",
        qbot_settings_to_json(person, request->setup->config), "next_digest",
        qbot_json_time(qbot_schedule_next(&person->digest, person->zone, request->now), person->zone),
        "reachable", qbot_person_is_reachable(person), "by_email",
        qbot_person_address(person, qbot_mail_notifier->channel.name) != NULL);
}

/* Failures count from the moment at which they were asked for, and a watch holds that moment. */
static void
follow_failures(QbotTransaction *transaction, const QbotRequest *request, const QbotPerson *person)
{
    QbotWatch watch = {.user = person->user,
                       .job = QBOT_WATCH_FAILURES,
                       .uid = request->uid,
                       .created = request->now,
                       .started = TRUE};

    if (person->failures)
        qbot_watches_add(transaction, &watch);
    else
        qbot_watches_remove(transaction, &watch);
}

json_t *
qbot_route_set(const QbotRequest *request, GError **error)
{
    const char *typed = qbot_json_text(request->body, "key");
    const char *value = qbot_json_text(request->body, "value");
    const QbotSetting *setting = qbot_setting_find(typed != NULL ? typed : "", error);

    if (setting == NULL)
        return NULL;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, request->setup->config, request->user);
    QbotPerson *person = qbot_people_edit(people, request->user);

    if (!qbot_setting_change(person, setting, value != NULL ? value : "", request->now, error))
        return NULL;
    qbot_people_save(transaction, person);
    follow_failures(transaction, request, person);
    qbot_drafts_hold(transaction, request->setup->config, request->user, request->now);
    return qbot_transaction_commit(transaction, error) ? describe(request, person, setting->name) : NULL;
}
