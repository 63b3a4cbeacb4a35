/* Links, forms and the pages, with a made-up cluster in place of the daemon. */
#include "bot/sample/causes.h"
#include "bot/sample/cluster.h"
#include "bot/store/links.h"
#include "bot/web/router.h"
#include "tests/unit/expect.h"

#include <string.h>

#define URL "https://hpc.example.edu/qbot"
#define NOW ((gint64)1800000000)

struct QbotDaemon {
    QbotService service;
    QbotSetup *setup;
    QbotSurvey *survey;
    const char *poll_error;
    QbotWebRouter *router;
};

static QbotSetup *
get_setup(QbotDaemon *daemon)
{
    return qbot_setup_ref(daemon->setup);
}

static QbotSurvey *
get_survey(QbotDaemon *daemon)
{
    return daemon->survey != NULL ? qbot_survey_ref(daemon->survey) : NULL;
}

static char *
get_poll_error(QbotDaemon *daemon)
{
    return g_strdup(daemon->poll_error);
}

static gint64
get_poll_gap(QbotDaemon *daemon)
{
    return daemon->setup->config->watch.interval;
}

static void
start(QbotDaemon *daemon, G_GNUC_UNUSED gconstpointer data)
{
    static const char ini[] = "[users]\npolicy = opt-out\nmail_domain = example.edu\n[email]\n"
                              "[web]\nlisten = 127.0.0.1:7818\nurl = " URL "/\n";
    const QbotSetup setup = {qbot_config_parse(ini, strlen(ini), "qbot.ini", qbot_channels, NULL),
                             qbot_templates_load(NULL, NULL), 1};

    daemon->setup = g_memdup2(&setup, sizeof setup);
    daemon->service = (QbotService){.daemon = daemon,
                                    .store = qbot_store_open(":memory:", NULL),
                                    .setup = get_setup,
                                    .survey = get_survey,
                                    .poll_error = get_poll_error,
                                    .poll_gap = get_poll_gap};
    daemon->router = qbot_web_router_new(&daemon->service, NULL);
}

static void
stop(QbotDaemon *daemon, G_GNUC_UNUSED gconstpointer data)
{
    qbot_web_router_free(daemon->router);
    qbot_store_close(daemon->service.store);
    qbot_setup_unref(daemon->setup);
    g_clear_pointer(&daemon->survey, qbot_survey_unref);
}

/* Returns the path of a link that is made at NOW. */
static char *
make_link(QbotDaemon *daemon, QbotLinkKind kind, const char *user)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(daemon->service.store);
    g_autofree char *link = qbot_links_make(transaction, daemon->setup->config, kind, user, NOW);

    g_assert_true(qbot_transaction_commit(transaction, NULL));
    g_assert_true(g_str_has_prefix(link, URL "/"));
    return g_strdup(link + strlen(URL));
}

/* With a form it is a POST. words is a pattern that the page must match. */
static void
expect_page(QbotDaemon *daemon, const char *path, const char *form, gint64 now, guint status,
            const char *words)
{
    const QbotWebRequest request = {.method = form != NULL ? "POST" : "GET",
                                    .path = path,
                                    .body = form,
                                    .body_length = form ? strlen(form) : 0};
    g_auto(QbotWebResponse) response = qbot_web_router_answer(daemon->router, &request, now);
    const char *body = response.html != NULL ? strstr(response.html, "<body>") : "";

    g_assert_cmpuint(response.status, ==, status);
    if (!g_pattern_match_simple(words, body))
        g_error("the page does not match %s:\n%s", words, body);
}

static const char *
sample_owner(const QbotDaemon *daemon)
{
    return qbot_snapshot_user_name(daemon->survey->snapshot, QBOT_SAMPLE_UID);
}

static void
test_any_change_breaks_a_link(void)
{
    const QbotLinkKey key = {{1}}, other_key = {{2}};
    const QbotLink made = {QBOT_LINK_PAGE, NOW, 7, "ana.lópez@AD"};
    g_autofree char *path = qbot_link_sign(&made, &key);
    g_autofree char *as_report = g_strconcat("/report/", path + strlen("/me/"), NULL);
    g_autofree char *longer = g_strconcat(path, "bb", NULL);
    QbotLink read;

    g_assert_true(qbot_link_verify(path, &key, &read));
    g_assert_true(read.expires == NOW && read.generation == 7 && g_str_equal(read.user, made.user));
    g_assert_false(qbot_link_verify(path, &other_key, &read));
    g_assert_false(qbot_link_verify(as_report, &key, &read));
    g_assert_false(qbot_link_verify(longer, &key, &read));
    for (char *at = path; *at != '\0'; at++) {
        char right = *at;

        for (int wrong = 0; wrong < 256; wrong++) {
            *at = (char)wrong;
            g_assert_true(qbot_link_verify(path, &key, &read) == (*at == right));
        }
        *at = right;
    }
}

static void
test_a_proxy_may_keep_or_strip_the_prefix(QbotDaemon *daemon, G_GNUC_UNUSED gconstpointer data)
{
    g_autofree char *path = make_link(daemon, QBOT_LINK_PAGE, "ana");
    g_autofree char *kept = g_strconcat("/qbot", path, NULL);
    g_autofree char *other = g_strconcat("/other", path, NULL);

    expect_page(daemon, path, NULL, NOW, 200, "*has not been able to read the queue yet*");
    expect_page(daemon, kept, NULL, NOW, 200, "*");
    expect_page(daemon, other, NULL, NOW, 404, "*");
}

static void
test_links_expire(QbotDaemon *daemon, G_GNUC_UNUSED gconstpointer data)
{
    g_autofree char *page = make_link(daemon, QBOT_LINK_PAGE, "ana");
    g_autofree char *report = make_link(daemon, QBOT_LINK_REPORT, "root");

    daemon->survey = qbot_sample_with_cause(QBOT_CAUSE_PARTITION_TIME_LIMIT, NOW);
    expect_page(daemon, page, NULL, NOW + 30 * QBOT_DAY, 200, "*");
    expect_page(daemon, page, NULL, NOW + 31 * QBOT_DAY, 403, "*has expired*qbot status*");
    expect_page(daemon, page, "change=leave", NOW + 31 * QBOT_DAY, 403, "*has expired*");
    expect_page(daemon, page, NULL, NOW, 200, "*writes to you by email.*<code>qbot status</code>*come back*");
    expect_page(daemon, report, NULL, NOW + QBOT_HOUR - 1, 200, "*partition-time-limit*");
    expect_page(daemon, report, NULL, NOW + QBOT_HOUR, 403, "*has expired*qbot report --link*");
}

static void
test_the_rate_is_each_persons_own(QbotDaemon *daemon, G_GNUC_UNUSED gconstpointer data)
{
    g_autofree char *ana = make_link(daemon, QBOT_LINK_PAGE, "ana");
    g_autofree char *leave = make_link(daemon, QBOT_LINK_LEAVE, "ana");
    g_autofree char *ben = make_link(daemon, QBOT_LINK_PAGE, "ben");
    gint64 began = g_get_monotonic_time();
    int served = 0;

    for (;; served++) {
        g_auto(QbotWebResponse) response =
            qbot_web_router_answer(daemon->router, &(QbotWebRequest){.method = "GET", .path = ana}, NOW);

        g_assert_cmpuint(response.status, ==, response.retry_after > 0 ? 429 : 200);
        if (response.status == 429)
            break;
    }
    g_assert_cmpint(served, >=, QBOT_WEB_BURST);
    g_assert_cmpint(served, <=,
                    QBOT_WEB_BURST + (g_get_monotonic_time() - began) * QBOT_WEB_PER_SECOND / G_USEC_PER_SEC);
    expect_page(daemon, ben, NULL, NOW, 200, "*");
    expect_page(daemon, leave, "List-Unsubscribe=One-Click", NOW, 200, "*You are unsubscribed*");
}

static void
test_every_cause_has_a_page(QbotDaemon *daemon, G_GNUC_UNUSED gconstpointer data)
{
    for (QbotCause cause = 0; cause < QBOT_CAUSE_COUNT; cause++) {
        daemon->survey = qbot_sample_with_cause(cause, NOW);

        g_autofree char *path = make_link(daemon, QBOT_LINK_PAGE, sample_owner(daemon));

        expect_page(daemon, path, NULL, NOW, 200, "*<article*Job 47*</article>*</html>");
        /* A new generation of links has a new allowance of requests. */
        expect_page(daemon, path, "change=revoke", NOW, 200, "*Your links are revoked*");
        expect_page(daemon, path, NULL, NOW, 403, "*has been revoked*qbot status*");
        g_clear_pointer(&daemon->survey, qbot_survey_unref);
    }
}

static void
test_a_long_chain_is_a_few_steps(QbotDaemon *daemon, G_GNUC_UNUSED gconstpointer data)
{
    QbotSample sample = qbot_sample_new(NOW);

    qbot_sample_job(&sample, sample.batch)->time_limit = 3 * QBOT_DAY;
    /* Two jobs wait for 4701, and 1,000 more wait in single file behind the second of them. */
    for (guint i = 0; i < 1002; i++) {
        g_autofree char *term =
            g_strdup_printf("afterok:%u(unfulfilled)", QBOT_SAMPLE_FIRST_JOB + (i < 2 ? 0 : i));

        qbot_sample_depend(&sample, qbot_sample_job(&sample, sample.batch), term);
    }
    daemon->survey = qbot_sample_survey(&sample);

    g_autofree char *path = make_link(daemon, QBOT_LINK_PAGE, sample_owner(daemon));

    expect_page(daemon, path, NULL, NOW, 200,
                "*1003 jobs*class=\"chain\"*>4701<*is stuck*>4702<*with 1 more*>4704<*>4705<*>998 more<*");
}

static void
test_an_old_poll_is_marked(QbotDaemon *daemon, G_GNUC_UNUSED gconstpointer data)
{
    g_autofree char *path = make_link(daemon, QBOT_LINK_PAGE, "nobody");

    daemon->survey = qbot_sample_with_cause(QBOT_CAUSE_PARTITION_TIME_LIMIT, NOW);
    expect_page(daemon, path, NULL, NOW + 20, 200,
                "*, 20 seconds ago.*</p>\n<ul*None of your jobs is waiting*");
    expect_page(daemon, path, NULL, NOW + 2 * QBOT_HOUR, 200,
                "*2 hours ago*may be out of date*has not read the queue*");
    daemon->poll_error = "no route to host";
    expect_page(daemon, path, NULL, NOW + 20, 200, "*may be out of date*");
}

static void
test_forms(void)
{
    static const char part[] = "--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1 é\r\n--b--\r\n";
    static const char *const cases[][3] = {
        {"application/x-www-form-urlencoded", "b=2&a=1+%C3%A9", "1 é"},
        {NULL, "a=1\r\n", "1"},
        {"multipart/form-data; boundary=b", part, "1 é"},
        {"Multipart/Form-Data; charset=utf-8; boundary=\"b\"", part, "1 é"},
        {"multipart/form-data; boundary=other", part, NULL},
        {"multipart/form-data", "", NULL},
        {NULL, "a=%zz", NULL},
        {NULL, "", NULL},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const QbotWebRequest request = {
            .content_type = cases[i][0], .body = cases[i][1], .body_length = strlen(cases[i][1])};
        g_autoptr(GHashTable) form = qbot_web_parse_form(&request);

        g_assert_cmpstr(g_hash_table_lookup(form, "a"), ==, cases[i][2]);
    }
}

static void
test_half_a_section_is_refused(void)
{
    static const char *const cases[][2] = {
        {"[web]\nurl = https://h\n", "*[web] listen: is missing*"},
        {"[web]\nlisten = 127.0.0.1:7818\n", "*[web] url: is missing*"},
        {"[web]\nurl = hpc.example.edu\n", "*url: must be a URL like https://*"},
        {"[control]\nlisten = h:1\n[web]\nlisten = h:1\nurl = https://h\n", "*[web] listen: must differ*"},
    };
    g_autoptr(GError) error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_null(qbot_config_parse(cases[i][0], strlen(cases[i][0]), "qbot.ini", qbot_channels, &error));
        assert_complaint(&error, QBOT_ERROR_CONFIG, cases[i][1]);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    qbot_notifiers_init();
    g_test_add_func("/web/altered-link", test_any_change_breaks_a_link);
    g_test_add_func("/web/forms", test_forms);
    g_test_add_func("/web/config", test_half_a_section_is_refused);
    g_test_add("/web/prefix", QbotDaemon, NULL, start, test_a_proxy_may_keep_or_strip_the_prefix, stop);
    g_test_add("/web/expiry", QbotDaemon, NULL, start, test_links_expire, stop);
    g_test_add("/web/rate", QbotDaemon, NULL, start, test_the_rate_is_each_persons_own, stop);
    g_test_add("/web/every-cause", QbotDaemon, NULL, start, test_every_cause_has_a_page, stop);
    g_test_add("/web/chain", QbotDaemon, NULL, start, test_a_long_chain_is_a_few_steps, stop);
    g_test_add("/web/old-poll", QbotDaemon, NULL, start, test_an_old_poll_is_marked, stop);
    return g_test_run();
}
