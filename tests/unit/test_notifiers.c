#include "bot/base/mail_address.h"
#include "notifiers/notifier.h"
#include "notifiers/pace.h"
#include "notifiers/teams_flow.h"
#include "tests/unit/expect.h"

#include <string.h>

#define FLOW "https://default1.0e.environment.api.powerplatform.com:443/powerautomate/run?sig=SECRET"

static QbotConfig *
site(void)
{
    static const char ini[] = "[teams]\nwebhook_file = /etc/qbot/flow\n";

    return qbot_config_parse(ini, strlen(ini), "qbot.ini", qbot_channels, NULL);
}

static void
test_mail_addresses(void)
{
    static const char *const bad[] = {
        "",
        "ana",
        "@x.edu",
        "ana@",
        "a@b@c",
        "ana @x.edu",
        "ana@x.edu\r\nQUIT",
        "<ana@x.edu>",
        "a,b@x",
        "é@x.fr",
        "a@x..edu",
        "a@x.edu.",
        "a@[::1]",
    };
    g_autoptr(GError) error = NULL;

    g_assert_true(qbot_mail_address_check("o'neil+hpc@mail.example.edu", NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_assert_false(qbot_mail_address_check(bad[i], &error));
        assert_complaint(&error, QBOT_ERROR_USAGE, "that is not a mail address*");
    }
    assert_text(qbot_mailbox_address("\"HPC, Lab\" <hpc@example.edu>", NULL), "hpc@example.edu");
    assert_text(qbot_mailbox_name("\"HPC, Lab\" <hpc@example.edu>"), "HPC, Lab");
    assert_text(qbot_mailbox_name("hpc@example.edu"), "");
}

static void
test_a_flow_is_judged_by_its_parsed_host(void)
{
    static const char *const bad[] = {
        "http://a.logic.azure.com/?sig=SECRET",
        "a.logic.azure.com/?sig=SECRET",
        "https://a.logic.azure.com@other.example/?sig=SECRET",
        "https://other.example#.logic.azure.com/?sig=SECRET",
        "https://other.example/.logic.azure.com?sig=SECRET",
        "https://other.example\\.logic.azure.com/?sig=SECRET",
        "https://a.logic.azure.com.other.example/?sig=SECRET",
        "https://alogic.azure.com/?sig=SECRET",
        "https://a.logic.azure.com/\r\nX: y?sig=SECRET",
        "https://a.webhook.office.com/webhookb2/SECRET@SECRET",
    };
    const QbotNotifier *teams = qbot_notifier_find("teams", NULL);
    g_autoptr(QbotConfig) config = site();

    g_assert_true(teams->check_address(config, FLOW, NULL));
    g_assert_true(teams->check_address(config, "HTTPS://A.Logic.Azure.Com./?sig=SECRET", NULL));
    assert_text(teams->show_address(FLOW), "https://default1.0e.environment.api.powerplatform.com/…");
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *shown = teams->show_address(bad[i]);

        g_assert_false(teams->check_address(config, bad[i], &error));
        g_assert_null(strstr(error->message, "SECRET"));
        g_assert_null(strstr(shown, "SECRET"));
    }
}

static void
test_only_the_shared_flow_is_one_slow_rate_key(void)
{
    const QbotNotifier *teams = qbot_notifier_find("teams", NULL);
    g_autoptr(QbotConfig) config = site();
    g_autofree char *ana = NULL, *ben = NULL, *own = NULL;

    g_assert_cmpint(teams->address_gap_ms(config, "ana@example.edu", &ana), >=, 12000);
    g_assert_cmpint(teams->address_gap_ms(config, "", &ben), >=, 12000);
    g_assert_cmpint(teams->address_gap_ms(config, FLOW, &own), ==, 1000);
    g_assert_cmpstr(ana, ==, ben);
    g_assert_cmpstr(ana, !=, own);
    g_assert_null(strstr(own, "SECRET"));
}

static void
test_a_flow_posts_again_when_its_window_moves_on(void)
{
    for (int second = 0; second < QBOT_FLOW_POSTS; second++) {
        g_assert_cmpint(qbot_flow_wait(FLOW, second), ==, 0);
        qbot_flow_note_post(FLOW, second);
    }
    g_assert_cmpint(qbot_flow_wait(FLOW, 100), ==, 201);
    g_assert_cmpint(qbot_flow_wait(FLOW "2", 100), ==, 0);
    g_assert_cmpint(qbot_flow_wait(FLOW, 301), ==, 0);
}

static void
test_no_minute_holds_too_many_calls(void)
{
    QbotPace pace;
    gint64 turns[200];

    qbot_pace_init(&pace, 50, 5);
    for (gsize i = 0; i < G_N_ELEMENTS(turns); i++) {
        turns[i] = qbot_pace_book(&pace, G_TIME_SPAN_HOUR);
        g_assert_true(i < 50 || turns[i] - turns[i - 50] >= G_TIME_SPAN_MINUTE);
    }
    g_assert_cmpint(turns[4], ==, G_TIME_SPAN_HOUR);
    g_assert_cmpint(turns[48], <, G_TIME_SPAN_HOUR + G_TIME_SPAN_MINUTE);
}

static void
test_every_channel_is_complete_and_documented(void)
{
    static const char *const paths[] = {"docs/channels.md", "man/qbot.1", "packaging/completion.bash"};

    QBOT_EACH_NOTIFIER (notifier) {
        g_assert_true(qbot_notifier_find(notifier->channel.name, NULL) == notifier);
        g_assert_true(notifier->title && notifier->examples && notifier->channel.keys[0].name);
        g_assert_true(notifier->default_address && notifier->check_address && notifier->show_address);
        g_assert_true(notifier->open && notifier->close && notifier->send && notifier->channel_gap_ms);
        g_assert_true(notifier->check && notifier->lay_out);
        for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
            g_autofree char *text = NULL;

            g_assert_true(g_file_get_contents(paths[i], &text, NULL, NULL));
            if (strstr(text, notifier->channel.name) == NULL)
                g_error("%s lacks the channel %s", paths[i], notifier->channel.name);
        }
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/notifiers/mail-addresses", test_mail_addresses);
    g_test_add_func("/notifiers/a-flow-is-judged-by-its-parsed-host",
                    test_a_flow_is_judged_by_its_parsed_host);
    g_test_add_func("/notifiers/only-the-shared-flow-is-one-slow-rate-key",
                    test_only_the_shared_flow_is_one_slow_rate_key);
    g_test_add_func("/notifiers/a-flow-posts-again", test_a_flow_posts_again_when_its_window_moves_on);
    g_test_add_func("/notifiers/complete-and-documented", test_every_channel_is_complete_and_documented);
    g_test_add_func("/notifiers/no-minute-holds-too-many-calls", test_no_minute_holds_too_many_calls);
    return g_test_run();
}
