#include "bot/web/router.h"

#include "bot/base/user.h"
#include "bot/control/rate_limit.h"
#include "bot/store/links.h"
#include "bot/web/visit.h"

struct QbotWebRouter {
    const QbotService *service;
    QbotLinkKey key; /* kept here, so that a forged link is refused without the store */
    QbotRateLimit rate;
};

typedef QbotWebResponse Handler(const QbotVisit *visit);

static const struct {
    Handler *get, *post;
} handlers[QBOT_LINK_KIND_COUNT] = {
    [QBOT_LINK_PAGE] = {qbot_web_show_jobs, qbot_web_change},
    [QBOT_LINK_LEAVE] = {qbot_web_offer_to_leave, qbot_web_leave},
    [QBOT_LINK_REPORT] = {qbot_web_show_report, qbot_web_show_report},
};

QbotWebRouter *
qbot_web_router_new(const QbotService *service, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(service->store);
    const QbotWebRouter router = {
        .service = service,
        .key = qbot_links_key(transaction),
        .rate = QBOT_RATE_LIMIT_INIT(QBOT_WEB_BURST, G_TIME_SPAN_SECOND / QBOT_WEB_PER_SECOND),
    };

    return qbot_transaction_commit(transaction, error) ? g_memdup2(&router, sizeof router) : NULL;
}

void
qbot_web_router_free(QbotWebRouter *router)
{
    if (router == NULL)
        return;
    qbot_rate_limit_clear(&router->rate);
    g_free(router);
}

/* Returns the seconds to wait, or 0. A revoked link has an allowance of its own, so whoever still holds one
 * cannot use up that of the new one. */
static gint64
take_turn(QbotWebRouter *router, const QbotLink *link)
{
    g_autofree char *key = g_strdup_printf("%d %u %s", link->kind, link->generation, link->user);
    GTimeSpan wait = qbot_rate_limit_take(&router->rate, key, g_get_monotonic_time());

    return wait > 0 ? wait / G_TIME_SPAN_SECOND + 1 : 0;
}

static gboolean
read_revocation(const QbotVisit *visit, gboolean *revoked)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(visit->service->store);

    *revoked = qbot_links_is_revoked(transaction, &visit->link);
    return qbot_transaction_commit(transaction, NULL);
}

/* qbot knows a user who has no name by the uid in digits. An account that is gone owns no job. */
static guint32
find_uid(const char *user)
{
    guint32 uid = 0;
    guint64 number = 0;

    if (qbot_user_id(user, &uid))
        return uid;
    return g_ascii_string_to_unsigned(user, 10, 1, G_MAXUINT32, &number, NULL) ? (guint32)number
                                                                               : G_MAXUINT32;
}

QbotWebResponse
qbot_web_router_answer(QbotWebRouter *router, const QbotWebRequest *request, gint64 now)
{
    g_autoptr(QbotSetup) setup = router->service->setup(router->service->daemon);
    QbotVisit visit = {.service = router->service, .setup = setup, .request = request, .now = now};
    gboolean is_post = g_str_equal(request->method, "POST"), revoked = FALSE;

    if (!qbot_web_find_link(request->path, setup->config->web.url, &router->key, &visit.link))
        return qbot_web_notice(&visit, 404, "unknown");
    if (!is_post && !g_str_equal(request->method, "GET") && !g_str_equal(request->method, "HEAD"))
        return qbot_web_notice(&visit, 405, "bad_request");
    if (visit.link.expires <= now)
        return qbot_web_notice(&visit, 403, "expired");

    gint64 wait = take_turn(router, &visit.link);

    if (wait > 0) {
        QbotWebResponse busy = qbot_web_notice(&visit, 429, "busy");

        busy.retry_after = wait;
        return busy;
    }
    if (!read_revocation(&visit, &revoked))
        return qbot_web_notice(&visit, 503, "unavailable");
    if (revoked)
        return qbot_web_notice(&visit, 403, "revoked");
    visit.uid = find_uid(visit.link.user);
    return (is_post ? handlers[visit.link.kind].post : handlers[visit.link.kind].get)(&visit);
}
