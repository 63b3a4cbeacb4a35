/* revoke and report-link. The route status gives a person the link to their own page. */
#include "bot/control/json_time.h"
#include "bot/control/routes.h"
#include "bot/store/links.h"

/* It works without [web] too, so that links can be ended while the page is switched off. */
json_t *
qbot_route_revoke(const QbotRequest *request, GError **error)
{
    gboolean everyone = json_is_true(json_object_get(request->body, "everyone"));

    if (everyone && !request->is_staff) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_DENIED,
                    "only staff may revoke everyone's links, and %s is not among [users] staff",
                    request->caller);
        return NULL;
    }

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);

    qbot_links_revoke(transaction, everyone ? NULL : request->user);
    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    g_message("%s revoked the links of %s", request->caller, everyone ? "everyone" : request->user);
    return json_pack("{ss? sb}", "user", everyone ? NULL : request->user, "everyone", everyone);
}

json_t *
qbot_route_report_link(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autofree char *link =
        qbot_links_make(transaction, request->setup->config, QBOT_LINK_REPORT, request->caller, request->now);

    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    if (link == NULL) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_CONFLICT,
                    "the web page is off: the daemon's qbot.ini has no [web] section");
        return NULL;
    }
    return json_pack("{si ss so}", "version", 1, "link", link, "link_expires",
                     qbot_json_local_time(qbot_link_expiry(QBOT_LINK_REPORT, request->now)));
}
