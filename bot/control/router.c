#include "bot/control/router.h"

#include "bot/base/text.h"
#include "bot/base/user.h"
#include "bot/cluster/controller.h"
#include "bot/control/routes.h"
#include "bot/store/people.h"

#include <unistd.h>

typedef struct {
    const char *name;
    QbotRoute *act;
    gboolean for_staff;
} Route;

static const Route routes[] = {
    {"why", qbot_route_why, FALSE},
    {"ranking", qbot_route_ranking, FALSE},
    {"site", qbot_route_site, FALSE},
    {"forecast", qbot_route_forecast, FALSE},
    {"subscribe", qbot_route_subscribe, FALSE},
    {"confirm", qbot_route_confirm, FALSE},
    {"unsubscribe", qbot_route_unsubscribe, FALSE},
    {"set", qbot_route_set, FALSE},
    {"mute", qbot_route_mute, FALSE},
    {"unmute", qbot_route_unmute, FALSE},
    {"watch", qbot_route_watch, FALSE},
    {"unwatch", qbot_route_unwatch, FALSE},
    {"revoke", qbot_route_revoke, FALSE},
    {"status", qbot_route_status, FALSE},
    {"test", qbot_route_test, FALSE},
    {"broadcast", qbot_route_broadcast, TRUE},
    {"broadcast-list", qbot_route_broadcast_list, TRUE},
    {"broadcast-cancel", qbot_route_broadcast_cancel, TRUE},
    {"outbox", qbot_route_outbox, TRUE},
    {"outbox-retry", qbot_route_outbox_retry, TRUE},
    {"outbox-drop", qbot_route_outbox_drop, TRUE},
    {"pause", qbot_route_pause, TRUE},
    {"resume", qbot_route_resume, TRUE},
    {"report", qbot_route_report, TRUE},
    {"report-link", qbot_route_report_link, TRUE},
    {"history-import", qbot_route_history_import, TRUE},
    {"history-score", qbot_route_history_score, TRUE},
    {"doctor", qbot_route_doctor, TRUE},
};

static const Route *
find_route(const char *name, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (g_str_equal(routes[i].name, name))
            return &routes[i];
    }

    g_autofree char *shown = qbot_text_line(name, 40);

    g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND,
                "the daemon, qbot " QBOT_VERSION ", has no route \"%s\"", shown);
    return NULL;
}

gboolean
qbot_router_is_staff(const QbotConfig *config, guint32 uid, const char *name)
{
    if (uid == 0 || uid == geteuid())
        return TRUE;
    for (char **entry = config->users.staff; *entry != NULL; entry++) {
        if (**entry == '@' ? qbot_user_is_in_group(name, *entry + 1) : g_str_equal(*entry, name))
            return TRUE;
    }
    return FALSE;
}

static gboolean
authorise(const QbotRequest *request, const Route *route, GError **error)
{
    const json_t *named = json_object_get(request->body, "user");
    gboolean names_another =
        named != NULL && !json_is_null(named) && g_strcmp0(json_string_value(named), request->caller) != 0;

    if (request->is_staff || (!route->for_staff && !names_another))
        return TRUE;
    g_warning("refused %s%s to %s, who is not staff", route->name,
              route->for_staff ? "" : " for another user", request->caller);
    return qbot_fail(error, QBOT_ERROR_DENIED, "only staff may %s, and %s is not among [users] staff",
                     route->for_staff ? "do this" : "act for another user", request->caller);
}

static gboolean
has_record(const QbotRequest *request, const char *user)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, request->setup->config, user);
    g_autoptr(GPtrArray) stored = qbot_people_list(people);

    return stored->len > 0;
}

/* Returns: (transfer full) (nullable): the name of the user whom the request is about. It also sets
 * request->uid. */
static char *
find_subject(QbotRequest *request, GError **error)
{
    const json_t *named = json_object_get(request->body, "user");
    const char *name = json_string_value(named);

    if (named == NULL || json_is_null(named) || g_strcmp0(name, request->caller) == 0)
        return g_strdup(request->caller);
    if (name == NULL) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "\"user\" must be a name");
        return NULL;
    }
    /* A directory such as LDAP may know one account by several spellings, so the name is taken from the uid.
     */
    if (qbot_user_id(name, &request->uid))
        return qbot_user_name(request->uid, error);
    /* Staff must be able to unsubscribe someone whose account is gone. */
    request->uid = G_MAXUINT32;
    if (has_record(request, name))
        return g_strdup(name);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, "there is no user \"%.60s\"", name);
    return NULL;
}

static gboolean
check_cluster(const json_t *body, GError **error)
{
    const char *wanted = qbot_json_text(body, "for_cluster"), *own = qbot_cluster_name();

    if (wanted == NULL || own == NULL || g_ascii_strcasecmp(wanted, own) == 0)
        return TRUE;

    g_autofree char *shown = qbot_text_line(wanted, 60);

    return qbot_fail(
        error, QBOT_ERROR_NOT_FOUND,
        "the qbot daemon that answered watches the cluster %s, not %s. If %s has a daemon, staff can say "
        "where it is in %s.ini, beside qbot.ini",
        own, shown, shown, shown);
}

static json_t *
answer(const QbotService *service, guint32 caller_uid, const QbotCall *call, GError **error)
{
    const Route *route = check_cluster(call->body, error) ? find_route(call->route, error) : NULL;
    g_autofree char *caller = route != NULL ? qbot_user_name(caller_uid, error) : NULL;

    if (caller == NULL)
        return NULL;

    g_autoptr(QbotSetup) setup = service->setup(service->daemon);
    QbotRequest request = {
        .service = service,
        .setup = setup,
        .caller = caller,
        .is_staff = qbot_router_is_staff(setup->config, caller_uid, caller),
        .uid = caller_uid,
        .body = call->body,
        .now = g_get_real_time() / G_USEC_PER_SEC,
    };
    g_autofree char *user = authorise(&request, route, error) ? find_subject(&request, error) : NULL;

    if (user == NULL)
        return NULL;
    if (!g_str_equal(user, caller))
        g_message("%s asks for %s on behalf of %s", caller, route->name, user);
    request.user = user;
    return route->act(&request, error);
}

QbotReply
qbot_router_answer(const QbotService *service, guint32 caller_uid, const char *target, const GString *body)
{
    g_auto(QbotCall) call = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) value = qbot_call_parse(target, body->str, body->len, &call, &error)
                                  ? answer(service, caller_uid, &call, &error)
                                  : NULL;

    if (value != NULL)
        return qbot_reply_from_json(200, value);
    return error != NULL ? qbot_reply_from_error(error)
                         : qbot_reply_refusal(500, "failed", "the daemon has no answer");
}
