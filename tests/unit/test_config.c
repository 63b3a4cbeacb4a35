#include "bot/config/keys.h"
#include "notifiers/email.h"
#include "notifiers/notifier.h"
#include "notifiers/slack_api.h"
#include "tests/unit/expect.h"

#include <string.h>

#define MAIL "[email]\nfrom = q@example.edu\n"

static QbotConfig *
parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    QbotConfig *config = qbot_config_parse(text, strlen(text), "/site/qbot.ini", qbot_channels, &error);

    g_assert_no_error(error);
    return config;
}

static void
assert_refused(const char *text, const char *complaint)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(QbotConfig) config = qbot_config_parse(text, strlen(text), "qbot.ini", qbot_channels, &error);
    g_autofree char *pattern = g_strconcat("qbot.ini:", complaint, NULL);

    if (config != NULL)
        g_error("accepted: %s", text);
    g_assert_null(strstr(error->message, "hunter2"));
    assert_complaint(&error, QBOT_ERROR_CONFIG, pattern);
}

static void
test_defaults(void)
{
    g_autoptr(QbotConfig) config = parse("");

    g_assert_cmpint(config->watch.interval, ==, 60);
    g_assert_cmpint(config->watch.never_after, ==, 120);
    g_assert_cmpint(config->watch.remind_after, ==, QBOT_DAY);
    g_assert_cmpint(qbot_config_pending_after(config, "batch"), ==, 4 * QBOT_HOUR);
    g_assert_false(config->users.opt_out || qbot_config_channel(config, "email")->enabled ||
                   qbot_config_channel(config, "slack")->enabled ||
                   qbot_config_channel(config, "teams")->enabled);
    g_assert_null(config->users.staff[0]);
    g_assert_null(config->site.support);
    g_assert_cmpstr(config->control.socket, ==, "/run/qbot/qbot.sock");
    g_assert_cmpuint(config->maintenance.announce->len, ==, 3);
}

static void
test_a_file_as_people_write_it(void)
{
    g_autoptr(QbotConfig) config =
        parse("\xEF\xBB\xBF  [ Watch ] ; caf\xc3\xa9\r\n"
              "# caf\xe9\r\n"
              "\tInterval =\u00A02 Minutes ; often enough\r\n"
              "    REMIND_AFTER: Off #for now\r\n"
              "burst =\r\n\r\n"
              "[Partition  GPU]\r\npending_after = \"12h\"\r\n"
              "[users]\r\npolicy = Opt-Out\r\nmail_domain = @Example.EDU\r\n"
              "staff = ana,@ops  ben,\r\n"
              "[slack]\r\ntoken_file = token\r\napi_url = HTTPS://proxy:8443/api/\r\n"
              "[site]\r\nsupport = ask in #hpc-help # or mail\r\n"
              "[maintenance]\r\nannounce = 1h, 7 days, 60m\r\n"
              "[report]\r\nto = a@example.edu, b@example.edu\r\nschedule = Daily 8am\r\n"
              "[control]\r\nlisten = [::]:7817\r\n"
              "[email]\r\n[TEAMS]");

    g_assert_cmpint(config->watch.interval, ==, 120);
    g_assert_cmpint(config->watch.remind_after, ==, QBOT_UNLIMITED);
    g_assert_cmpint(config->watch.burst, ==, 5);
    g_assert_cmpint(qbot_config_pending_after(config, "Gpu"), ==, 12 * QBOT_HOUR);
    g_assert_cmpint(qbot_config_pending_after(config, "batch"), ==, 4 * QBOT_HOUR);
    g_assert_true(config->users.opt_out && qbot_config_channel(config, "email")->enabled &&
                  qbot_config_channel(config, "slack")->enabled &&
                  qbot_config_channel(config, "teams")->enabled);
    assert_text(g_strjoinv("|", config->users.staff), "ana|@ops|ben");
    g_assert_cmpstr(qbot_email_options(config)->from, ==, "qbot@example.edu");
    g_assert_cmpstr(qbot_slack_options(config)->token_file, ==, "/site/token");
    g_assert_cmpstr(qbot_slack_options(config)->api_url, ==, "https://proxy:8443/api");
    g_assert_cmpstr(config->site.support, ==, "ask in #hpc-help");
    g_assert_cmpuint(config->maintenance.announce->len, ==, 2);
    g_assert_cmpint(g_array_index(config->maintenance.announce, gint64, 0), ==, 7 * QBOT_DAY);
    g_assert_cmpstr(config->report.to[1], ==, "b@example.edu");
    g_assert_cmpstr(config->report.schedule, ==, "daily 08:00");
    g_assert_cmpstr(config->control.listen, ==, "[::]:7817");
}

static void
test_tls_is_required_unless_the_relay_is_this_host(void)
{
    static const struct {
        const char *text;
        gboolean required;
    } cases[] = {
        {MAIL, FALSE},
        {MAIL "url = smtp://127.0.0.2", FALSE},
        {MAIL "url = smtp://[::1]:25", FALSE},
        {MAIL "url = smtp://relay\ntls = none", FALSE},
        {MAIL "tls = Required", TRUE},
        {MAIL "url = smtp://localhost.example.edu", TRUE},
        {MAIL "url = smtps://localhost", TRUE},
        {MAIL "ca_file = /ca.pem", TRUE},
        {MAIL "username = q\npassword_file = /p", TRUE},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(QbotConfig) config = parse(cases[i].text);

        g_assert_cmpint(qbot_email_options(config)->tls, ==, cases[i].required);
    }
}

static void
test_a_mistake_is_named_by_line_and_key(void)
{
    static const char *const cases[][2] = {
        {"[watch]\n\nintervall = 1s", "3: [watch] intervall: unknown key; did you mean interval?"},
        {"[watch]\ncolour = red", "2: [watch] colour: unknown key; the choices are interval, *"},
        {"[watch]\nstaff = ana", "2: [watch] staff: unknown key here; did you mean it for [users]?"},
        {MAIL "password = hunter2", "3: [email] password: unknown key; did you mean password_file?"},
        {"[emial]", "1: [emial]: unknown section; did you mean email?"},
        {"[partition]", "1: [partition]: unknown section; did you mean partition NAME?"},
        {"[partition a,b]", "1: *a section of its own"},
        {"[partition a]\nburst = 1", "2: [partition a] burst: *only pending_after"},
        {"burst = 1", "1: burst: must come after a [section]"},
        {"[watch\n", "1: *no closing ]"},
        {"[watch] burst = 1", "1: *line to itself"},
        {"[watch]\nburst = 1\n  hunter2\n", "3: expected \"key = value\"*"},
        {"; c\r[watch]\rburst = 1\r", "1: lines end in CR alone*"},
        {"[site]\nsupport = caf\xe9", "2: this is not UTF-8*"},
        {"[watch]\nburst = 1\n[watch]\nBurst = 2", "4: [watch] burst: is already set on line 2"},
        {"[watch]\ninterval = 60", "2: [watch] interval: \"60\" needs a unit*"},
        {"[watch]\ninterval = 0s", "2: [watch] interval: must be at least 1s"},
        {"[teams]\ntimeout = 1h", "2: [teams] timeout: must be at most 10m"},
        {"[watch]\nburst = 2.5", "2: [watch] burst: \"2.5\" is not a whole number*"},
        {"[users]\npolicy = all", "2: [users] policy: must be opt-in or opt-out*"},
        {"[users]\npolicy = opt-out", "2: [users] policy: opt-out needs people's addresses*"},
        {"[users]\nmail_domain = a@b", "2: [users] mail_domain: must be one domain*"},
        {"[users]\nstaff = ana; ben", "2: [users] staff: *commas*"},
        {"[users]\naddress_command = a 'hunter2", "2: [users] address_command: *quote*"},
        {"[users]\naddress_command = a | b", "2: [users] address_command: no shell*"},
        {"[store]\npath = ~/q.db", "2: [store] path: *not expanded*"},
        {"[control]\nlisten = 7817", "2: [control] listen: must be HOST:PORT*"},
        {"[control]\nserver = head:70000", "2: [control] server: must be HOST:PORT*"},
        {"[control]\nserver = http://head:1", "2: [control] server: must be HOST:PORT*"},
        {"\n[email]", "2: [email] from: is missing*"},
        {"[email]\nfrom = qbot", "2: [email] from: *"},
        {MAIL "reply_to = Help <a b@example.edu>", "3: [email] reply_to: *"},
        {MAIL "[report]\nto = a@example.edu, b@@example.edu", "4: [report] to: *"},
        {MAIL "url = relay:25", "3: [email] url: must be a URL like smtp://*"},
        {MAIL "url = https://relay", "3: [email] url: must start with smtp:// or smtps://"},
        {MAIL "url = smtp://q:hunter2@relay", "3: [email] url: must hold no login*"},
        {MAIL "tls = none\nusername = q\npassword_file = /p", "3: [email] tls: *in the clear*"},
        {MAIL "tls = none\nurl = smtps://relay", "3: [email] tls: *smtps*"},
        {MAIL "username = q", "3: [email] username: needs password_file or token_command"},
        {MAIL "password_file = /p", "3: [email] password_file: needs a username"},
        {MAIL "username = q\npassword_file = /p\ntoken_command = t", "5: [email] token_command: *keep one*"},
        {"[slack]", "1: [slack] token_file: is missing*"},
        {"[slack]\ntoken_file = xoxb-hunter2", "2: [slack] token_file: must be the path of a file*"},
        {"[slack]\napi_url = http://slack.com/api", "2: [slack] api_url: must start with https://"},
        {"[teams]\nwebhook_file = https://a/?sig=hunter2", "2: [teams] webhook_file: must be the path*"},
        {"[teams]\nallowed_hosts = https://a/?sig=hunter2", "2: [teams] allowed_hosts: must be host names*"},
        {"[teams]\nallowed_hosts = *", "2: [teams] allowed_hosts: must be host names*"},
        {"[maintenance]\nannounce = 7d 1h", "2: [maintenance] announce: put commas*"},
        {"[trial]\nto = a@example.edu", "2: [trial] to: needs an [email] section"},
        {"[report]\nschedule = monthly", "2: [report] schedule: *"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void
test_a_long_line_is_whole_or_refused(void)
{
    g_autofree char *value = g_strnfill(198 - strlen("support = "), 'x');
    g_autofree char *fits = g_strdup_printf("[site]\r\n    support = %s\r\n", value);
    g_autofree char *then_bad = g_strconcat(fits, "bad = 1", NULL);
    g_autofree char *over = g_strdup_printf("[site]\nsupport = %sx\n", value);
    g_autofree char *comment = g_strdup_printf("[watch]\n; %s and so on, burst = 1\n", value);
    g_autoptr(QbotConfig) config = parse(fits);

    g_assert_cmpstr(config->site.support, ==, value);
    assert_refused(then_bad, "3: [site] bad: *");
    assert_refused(over, "2: support: the line is too long: 199 bytes, where 198 are allowed");
    assert_refused(comment, "2: the line is too long*");
}

static void
test_a_file_that_was_named_must_exist(void)
{
    g_autoptr(GError) error = NULL;

    g_setenv("QBOT_CONF", "/nonexistent/qbot.ini", TRUE);
    g_assert_null(qbot_config_load(NULL, qbot_channels, &error));
    assert_complaint(&error, QBOT_ERROR_CONFIG, "cannot read /nonexistent/qbot.ini: No such file*");

    g_autoptr(QbotConfig) config = qbot_config_load("etc/qbot.ini", qbot_channels, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(config->path, ==, "etc/qbot.ini");
}

/* The layout is a regular expression, with SECTION, KEY and DEFAULT to be filled in. */
static void
assert_lists_every_key(const char *path, const char *layout)
{
    g_autoptr(QbotConfig) config = parse("");
    g_autofree char *text = NULL;

    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    QBOT_EACH (const QbotField, field, config->fields) {
        const QbotKey *key = field->key;
        g_autoptr(GString) pattern = g_string_new(layout);

        g_string_replace(pattern, "SECTION", field->section, 0);
        g_string_replace(pattern, "KEY", key->name, 0);
        g_string_replace(pattern, "DEFAULT", key->fallback != NULL ? key->fallback : "", 0);
        if (!g_regex_match_simple(pattern->str, text, G_REGEX_DOTALL, 0))
            g_error("%s lacks [%s] %s, or its default", path, field->section, key->name);
    }
}

static void
test_every_key_is_documented(void)
{
    assert_lists_every_key("etc/qbot.ini", "\\[SECTION\\][^[]*\n;KEY = ?\\QDEFAULT\\E\n");
    assert_lists_every_key("docs/configuration.md",
                           "## \\[SECTION\\][^#]*\n\\| `KEY` \\| `?\\QDEFAULT\\E`? ?\\|");
    assert_lists_every_key("man/qbot.ini.5", "SS \\[SECTION\\]((?!\n.SS).)*\n.B KEY = ?\\QDEFAULT\\E\n");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/defaults", test_defaults);
    g_test_add_func("/config/as-written", test_a_file_as_people_write_it);
    g_test_add_func("/config/tls", test_tls_is_required_unless_the_relay_is_this_host);
    g_test_add_func("/config/mistakes", test_a_mistake_is_named_by_line_and_key);
    g_test_add_func("/config/long-line", test_a_long_line_is_whole_or_refused);
    g_test_add_func("/config/file", test_a_file_that_was_named_must_exist);
    g_test_add_func("/config/documented", test_every_key_is_documented);
    return g_test_run();
}
