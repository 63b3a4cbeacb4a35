/* subscribe, confirm and unsubscribe. */
#include "bot/config/site_address.h"
#include "bot/control/account.h"
#include "bot/message/quantity.h"
#include "bot/store/outbox.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

static gboolean
check_enabled(const QbotConfig *config, const QbotNotifier *wanted, GError **error)
{
    g_autoptr(GString) offered = g_string_new(NULL);

    if (qbot_notifier_is_enabled(wanted, config))
        return TRUE;
    QBOT_EACH_NOTIFIER (notifier) {
        if (qbot_notifier_is_enabled(notifier, config))
            g_string_append_printf(offered, "%s%s", offered->len > 0 ? " and " : "", notifier->channel.name);
    }
    return qbot_fail(error, QBOT_ERROR_CONFLICT, "this site has not set up %s. It offers %s",
                     wanted->channel.name, offered->len > 0 ? offered->str : "no channel yet");
}

/* People paste addresses in forms such as "Ana <ana@example.org>" and "mailto:ana@example.org". */
static char *
bare_address(const char *typed)
{
    g_autofree char *text = g_strstrip(g_strdup(typed));
    char *start = strchr(text, '<');

    if (start != NULL && g_str_has_suffix(start, ">") && strpbrk(text, "\r\n") == NULL) {
        text[strlen(text) - 1] = '\0';
        start++;
    } else {
        start = text;
    }
    return g_strdup(g_ascii_strncasecmp(start, "mailto:", strlen("mailto:")) == 0 ? start + strlen("mailto:")
                                                                                  : start);
}

static char *
current_address(const QbotRequest *request, const QbotNotifier *notifier)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_auto(QbotSubscription) subscription =
        qbot_subscription_get(transaction, request->user, notifier->channel.name, request->now);

    return g_steal_pointer(&subscription.address);
}

/* For a request that gives no address: "" if the user has a default one, or else the one that they gave
 * before. */
static char *
usual_address(const QbotRequest *request, const QbotNotifier *notifier, GError **error)
{
    const QbotConfig *config = request->setup->config;
    const char *why_needed =
        notifier->why_address_is_needed != NULL ? notifier->why_address_is_needed(config) : NULL;
    g_autoptr(GError) problem = NULL;
    g_autofree char *site =
        why_needed != NULL ? NULL
                           : notifier->default_address(config, request->user, QBOT_ADDRESS_SECONDS, &problem);
    g_autofree char *current = current_address(request, notifier);

    if (site != NULL)
        return g_strdup("");
    if (problem != NULL && !g_error_matches(problem, QBOT_ERROR, QBOT_ERROR_NOT_FOUND))
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_FAILED, "cannot look up the address of %s just now (%s)",
                    request->user, problem->message);
    else if (current != NULL && *current != '\0')
        return g_steal_pointer(&current);
    else if (problem != NULL)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_CONFLICT, "%s. Give one: qbot subscribe %s ADDRESS",
                    problem->message, notifier->channel.name);
    else
        g_set_error_literal(error, QBOT_ERROR, QBOT_ERROR_CONFLICT, why_needed);
    return NULL;
}

/* Returns: (transfer full) (nullable): the address as it is to be stored. */
static char *
choose_address(const QbotRequest *request, const QbotNotifier *notifier, gboolean *needs_code, GError **error)
{
    const json_t *given = json_object_get(request->body, "address");

    if (given == NULL || json_is_null(given))
        return usual_address(request, notifier, error);

    g_autofree char *address = bare_address(json_is_string(given) ? json_string_value(given) : "");

    if (!notifier->check_address(request->setup->config, address, error))
        return NULL;
    if (notifier->address_is_secret != NULL && notifier->address_is_secret(address))
        return g_steal_pointer(&address);

    g_autofree char *site =
        notifier->default_address(request->setup->config, request->user, QBOT_ADDRESS_SECONDS, NULL);
    g_autofree char *current = current_address(request, notifier);

    if (site != NULL && g_ascii_strcasecmp(site, address) == 0)
        return g_strdup("");
    *needs_code = current == NULL || g_ascii_strcasecmp(current, address) != 0;
    return g_steal_pointer(&address);
}

static gboolean
post_code(const QbotRequest *request, const QbotNotifier *notifier, const char *address, GError **error)
{
    guint64 random = 0;

    if (getentropy(&random, sizeof random) != 0)
        return qbot_fail(error, QBOT_ERROR_FAILED, "no random numbers: %s", g_strerror(errno));

    g_autofree char *code = g_strdup_printf("%u", (guint)(100000 + random % 900000));
    g_autofree char *lifetime = qbot_say_duration(QBOT_CODE_LIFETIME);
    g_autoptr(json_t) values = json_pack("{ss ss}", "code", code, "lifetime", lifetime);
    g_autoptr(QbotMessage) message = qbot_request_compose(request, "code", values);
    QbotLetter letter = {.kind = QBOT_LETTER_ACCOUNT,
                         .user = request->user,
                         .to = (QbotDestination[]){{notifier->channel.name, address}, {0}},
                         .message = message};

    /* `qbot status` shows subjects, so a site's template must not give the code away there. */
    for (char *at = message->subject; (at = strstr(at, code)) != NULL;)
        memset(at, '*', strlen(code));

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);

    if (!qbot_code_issue(transaction, request->user, notifier->channel.name, address, code, request->now))
        return qbot_fail(
            error, QBOT_ERROR_DENIED,
            "qbot sends at most %d codes a day for one user, or to one address. Use the last one, or try "
            "again tomorrow",
            QBOT_CODES_A_DAY);
    qbot_code_set_letter(transaction, request->user, notifier->channel.name,
                         qbot_outbox_post(transaction, &letter, request->now));
    if (!qbot_transaction_commit(transaction, error))
        return FALSE;
    request->service->wake(request->service->daemon);
    return TRUE;
}

static gboolean
store_address(const QbotRequest *request, const QbotNotifier *notifier, const char *address, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);

    qbot_subscription_set(transaction, request->user, notifier->channel.name, address, request->now);
    return qbot_transaction_commit(transaction, error);
}

static json_t *
describe(const QbotRequest *request, const QbotNotifier *notifier, const char *address, gboolean needs_code)
{
    const char *name = notifier->channel.name;
    g_autofree char *shown = qbot_request_show_address(request, notifier, address);

    g_message(needs_code ? "%s was sent a code by %s" : "%s subscribed to %s", request->user, name);
    return json_pack("{ss ss ss? ss sb}", "user", request->user, "channel", name, "address", shown, "state",
                     needs_code ? "unconfirmed" : "on", "trial", request->setup->config->trial.to != NULL);
}

json_t *
qbot_route_subscribe(const QbotRequest *request, GError **error)
{
    const QbotNotifier *notifier = qbot_request_channel(request, error);
    gboolean needs_code = FALSE;

    if (notifier == NULL || !check_enabled(request->setup->config, notifier, error))
        return NULL;

    g_autofree char *address = choose_address(request, notifier, &needs_code, error);

    if (address == NULL || !(needs_code ? post_code : store_address)(request, notifier, address, error))
        return NULL;
    return describe(request, notifier, address, needs_code);
}

json_t *
qbot_route_confirm(const QbotRequest *request, GError **error)
{
    static const char *const complaints[] = {
        [QBOT_CODE_WRONG] = "that is not the code. If several were sent, only the last one counts",
        [QBOT_CODE_WRONG_TOO_OFTEN] = "too many wrong codes. For a new one, subscribe the address again",
        [QBOT_CODE_NONE_AWAITED] =
            "no address awaits a code; one lasts for a day. For a new one, subscribe the "
            "address again",
    };
    const char *typed = qbot_json_text(request->body, "code");
    g_auto(GStrv) pieces = g_strsplit_set(typed != NULL ? typed : "", " -", -1);
    g_autofree char *code = g_strjoinv("", pieces);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autofree char *channel = NULL;
    QbotCodeResult result = qbot_code_redeem(transaction, request->user, code, request->now, &channel);
    g_auto(QbotSubscription) subscription =
        qbot_subscription_get(transaction, request->user, channel, request->now);

    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    if (result != QBOT_CODE_RIGHT) {
        g_set_error_literal(error, QBOT_ERROR, QBOT_ERROR_DENIED, complaints[result]);
        return NULL;
    }

    const QbotNotifier *notifier = qbot_notifier_find(channel, error);

    return notifier != NULL ? describe(request, notifier, subscription.address, FALSE) : NULL;
}

json_t *
qbot_route_unsubscribe(const QbotRequest *request, GError **error)
{
    const json_t *named = json_object_get(request->body, "channel");
    gboolean from_all = named == NULL || json_is_null(named) ||
                        (json_is_string(named) && g_ascii_strcasecmp(json_string_value(named), "all") == 0);
    const QbotNotifier *chosen = from_all ? NULL : qbot_request_channel(request, error);

    if (!from_all && chosen == NULL)
        return NULL;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, request->setup->config, request->user);
    const QbotPerson *person = qbot_people_get(people, request->user);
    g_autoptr(json_t) remaining = json_array();
    const char *name = from_all ? "all" : chosen->channel.name;

    QBOT_EACH_NOTIFIER (notifier) {
        if (from_all || notifier == chosen)
            qbot_subscription_set(transaction, request->user, notifier->channel.name, NULL, request->now);
        else if (qbot_person_address(person, notifier->channel.name) != NULL)
            json_array_append_new(remaining, json_string(notifier->channel.name));
    }
    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    g_message("%s unsubscribed from %s", request->user, name);
    return json_pack("{ss ss sO}", "user", request->user, "channel", name, "remaining", remaining);
}
