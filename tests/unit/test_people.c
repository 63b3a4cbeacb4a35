#include "bot/control/account.h"
#include "bot/store/outbox_upkeep.h"
#include "bot/store/setting_kinds.h"
#include "bot/store/settings.h"
#include "tests/unit/expect.h"

#include <string.h>

#define EMAIL "email"
#define NOW ((gint64)1800000000)

typedef struct {
    QbotConfig *config;
    QbotStore *store;
    QbotTransaction *transaction;
    QbotPeople *people;
} Site;

static void
set_up(Site *site, gconstpointer policy)
{
    g_autofree char *text = g_strdup_printf("[users]\npolicy = %s\nmail_domain = example.edu\n"
                                            "[email]\nfrom = qbot@example.edu\n[teams]\n",
                                            (const char *)policy);
    GError *error = NULL;

    site->config = qbot_config_parse(text, strlen(text), "qbot.ini", qbot_channels, &error);
    g_assert_no_error(error);
    site->store = qbot_store_open(":memory:", NULL);
    site->transaction = qbot_store_begin(site->store);
}

static void
tear_down(Site *site, G_GNUC_UNUSED gconstpointer policy)
{
    GError *error = NULL;
    gboolean committed = qbot_transaction_commit(site->transaction, &error);

    g_assert_no_error(error);
    g_assert_true(committed);
    qbot_people_free(site->people);
    qbot_transaction_free(site->transaction);
    qbot_store_close(site->store);
    qbot_config_free(site->config);
}

/* Read afresh from the store; good until the next call. */
static QbotPerson *
person(Site *site, const char *user)
{
    qbot_people_free(site->people);
    site->people = qbot_people_load(site->transaction, site->config);
    return qbot_people_edit(site->people, user);
}

static void
test_opt_in(Site *site, G_GNUC_UNUSED gconstpointer policy)
{
    g_assert_false(qbot_person_is_reachable(person(site, "ana")));
    qbot_subscription_set(site->transaction, "ana", "slack", "", NOW);
    g_assert_false(qbot_person_is_reachable(person(site, "ana"))); /* the site has no Slack */

    qbot_subscription_set(site->transaction, "ana", EMAIL, "ana@example.org", NOW);
    g_assert_cmpstr(qbot_person_address(person(site, "ana"), EMAIL), ==, "ana@example.org");
    g_assert_false(qbot_person_is_reachable(person(site, "ben")));
    g_assert_false(qbot_people_uses_address(site->transaction, "ana", EMAIL, ""));

    qbot_people_note_refusal(site->transaction, "ana", EMAIL, "550", NOW);
    g_assert_null(qbot_person_address(person(site, "ana"), EMAIL));
    g_assert_true(person(site, "ana")->refused);
    qbot_subscription_clear_refusal(site->transaction, "ana", EMAIL);
    g_assert_cmpstr(qbot_person_address(person(site, "ana"), EMAIL), ==, "ana@example.org");
}

static void
test_opt_out(Site *site, G_GNUC_UNUSED gconstpointer policy)
{
    qbot_people_save(site->transaction, person(site, "ana"));
    g_assert_cmpstr(qbot_person_address(person(site, "ana"), EMAIL), ==, "");
    g_assert_cmpstr(qbot_person_address(qbot_people_get(site->people, "stranger"), EMAIL), ==, "");

    g_autoptr(GPtrArray) listed = qbot_people_list(site->people);

    g_assert_cmpuint(listed->len, ==, 1);

    qbot_subscription_set(site->transaction, "ana", EMAIL, NULL, NOW);
    qbot_people_note_refusal(site->transaction, "ana", EMAIL, "550, to a mail that was under way", NOW);
    qbot_people_prune(site->transaction, NOW + 1000 * QBOT_DAY);
    g_assert_false(qbot_person_is_reachable(person(site, "ana")));
    g_assert_true(person(site, "ana")->unsubscribed);
    g_assert_false(person(site, "ana")->refused);

    qbot_people_note_refusal(site->transaction, "ben", EMAIL, "550", NOW);
    g_assert_false(qbot_person_is_reachable(person(site, "ben")));
}

static QbotCodeResult
redeem(const Site *site, const char *user, const char *code, gint64 now)
{
    g_autofree char *channel = NULL;

    return qbot_code_redeem(site->transaction, user, code, now, &channel);
}

static void
test_codes(Site *site, G_GNUC_UNUSED gconstpointer policy)
{
    qbot_subscription_set(site->transaction, "ana", EMAIL, "", NOW);
    g_assert_true(qbot_code_issue(site->transaction, "ana", EMAIL, "first@example.org", "111", NOW));
    g_assert_true(qbot_code_issue(site->transaction, "ana", EMAIL, "second@example.org", "222", NOW));
    g_assert_cmpstr(qbot_person_address(person(site, "ana"), EMAIL), ==, "");
    g_assert_cmpint(redeem(site, "ana", "111", NOW), ==, QBOT_CODE_WRONG);
    g_assert_cmpint(redeem(site, "ben", "222", NOW), ==, QBOT_CODE_NONE_AWAITED);
    g_assert_cmpint(redeem(site, "ana", "222", NOW + QBOT_DAY), ==, QBOT_CODE_NONE_AWAITED);
    g_assert_cmpint(redeem(site, "ana", "222", NOW + QBOT_DAY - 1), ==, QBOT_CODE_RIGHT);
    g_assert_cmpstr(qbot_person_address(person(site, "ana"), EMAIL), ==, "second@example.org");
    g_assert_cmpint(redeem(site, "ana", "222", NOW), ==, QBOT_CODE_NONE_AWAITED);

    g_assert_true(qbot_code_issue(site->transaction, "ana", EMAIL, "third@example.org", "333", NOW));
    for (int try = 1; try <= QBOT_CODE_TRIES; try++)
        g_assert_cmpint(redeem(site, "ana", "0", NOW), ==,
                        try < QBOT_CODE_TRIES ? QBOT_CODE_WRONG : QBOT_CODE_WRONG_TOO_OFTEN);
    g_assert_cmpint(redeem(site, "ana", "333", NOW), ==, QBOT_CODE_NONE_AWAITED);
}

static void
post_code(Site *site, const char *code)
{
    g_autoptr(QbotMessage) message = qbot_message_new(code, NULL);
    const QbotLetter letter = {.kind = QBOT_LETTER_ACCOUNT,
                               .user = "ana",
                               .message = message,
                               .to = (QbotDestination[]){{EMAIL, "new@example.org"}, {0}}};

    g_assert_true(qbot_code_issue(site->transaction, "ana", EMAIL, "new@example.org", code, NOW));
    qbot_code_set_letter(site->transaction, "ana", EMAIL, qbot_outbox_post(site->transaction, &letter, NOW));
}

static void
test_late_code(Site *site, G_GNUC_UNUSED gconstpointer policy)
{
    const QbotClaim claim = {.channel = EMAIL};
    const gint64 late = NOW + 9 * QBOT_DAY;

    post_code(site, "111");
    qbot_outbox_expire(site->transaction, NOW + 5 * QBOT_DAY);
    post_code(site, "222");
    post_code(site, "333");
    qbot_people_prune(site->transaction, NOW + 3 * QBOT_DAY);
    qbot_outbox_expire(site->transaction, NOW + 5 * QBOT_DAY);
    qbot_people_prune(site->transaction, late);
    g_assert_cmpint(qbot_outbox_retry(site->transaction, QBOT_EVERY_DELIVERY, late), ==, 1);

    g_autoptr(QbotDelivery) delivery = qbot_outbox_claim(site->transaction, &claim, late);

    g_assert_nonnull(strstr(delivery->body, "333"));
    qbot_outbox_mark_sent(site->transaction, delivery, "ok", NULL, late);
    qbot_people_prune(site->transaction, late + QBOT_DAY - 1);
    g_assert_cmpint(redeem(site, "ana", "333", late + QBOT_DAY), ==, QBOT_CODE_NONE_AWAITED);
    g_assert_cmpint(redeem(site, "ana", "333", late + QBOT_DAY - 1), ==, QBOT_CODE_RIGHT);
}

static void
test_codes_a_day(Site *site, G_GNUC_UNUSED gconstpointer policy)
{
    for (int i = 0; i < QBOT_CODES_A_DAY; i++) {
        g_assert_true(qbot_code_issue(site->transaction, "ana", EMAIL, "target@example.org", "1", NOW));
        qbot_subscription_set(site->transaction, "ana", EMAIL, NULL, NOW);
    }
    g_assert_false(qbot_code_issue(site->transaction, "ana", EMAIL, "other@example.org", "1", NOW));
    g_assert_false(qbot_code_issue(site->transaction, "ben", EMAIL, "TARGET@example.org", "1", NOW));
    g_assert_true(qbot_code_issue(site->transaction, "ben", EMAIL, "other@example.org", "1", NOW));
    g_assert_true(
        qbot_code_issue(site->transaction, "ana", EMAIL, "target@example.org", "1", NOW + QBOT_DAY));
}

static void
test_mutes(Site *site, G_GNUC_UNUSED gconstpointer policy)
{
    QbotMute forever = {.job = 4701, .created = NOW, .until = QBOT_UNLIMITED};
    g_autoptr(GHashTable) no_jobs = g_hash_table_new(NULL, NULL);

    qbot_mutes_add(site->transaction, "ana", &forever);
    qbot_mutes_add(site->transaction, "ana", &(QbotMute){.created = NOW, .until = NOW + 60});
    g_assert_false(qbot_person_mutes(person(site, "ben"), 4701, NOW));
    g_assert_true(qbot_person_mutes(person(site, "ana"), 9, NOW + 59));
    g_assert_false(qbot_person_mutes(person(site, "ana"), 9, NOW + 60));
    g_assert_cmpint(qbot_person_mute(person(site, "ana"), 4701, NOW + 60)->created, ==, NOW);

    g_assert_false(qbot_mute_is_obsolete(&forever, no_jobs, NOW + QBOT_HOUR));
    g_assert_false(qbot_mute_is_obsolete(&forever, NULL, NOW + 2 * QBOT_DAY));
    g_assert_true(qbot_mute_is_obsolete(&forever, no_jobs, NOW + 2 * QBOT_DAY));

    g_assert_cmpint(qbot_mutes_remove(site->transaction, "ana", 9, NOW), ==, 0);
    g_assert_cmpint(qbot_mutes_remove(site->transaction, "ana", 0, NOW), ==, 2);
    g_assert_false(qbot_person_mutes(person(site, "ana"), 4701, NOW));
}

static void
test_settings_come_back(Site *site, G_GNUC_UNUSED gconstpointer policy)
{
    static const char *const cases[][3] = {
        {"Pending-After", "90 Minutes", "1h30m"},
        {"threshold", "off", "off"},
        {"pending_after", "Default", "4h"},
        {"reminders", "never", "off"},
        {"remind_after", "2d", "2d"},
        {"remind_after", "on", "1d"},
        {"alerts", "No", "off"},
        {"alerts", "default", "on"},
        {"digest", "Sunday 6pm", "weekly sun 18:00"},
        {"digest", "daily 0:00", "daily 00:00"},
        {"digest", "default", "off"},
        {"quiet", "10pm-7am", "22:00-07:00"},
        {"quiet_hours", "default", "off"},
        {"tz", "kathmandu", "Asia/Kathmandu"},
        {"timezone", "-03:30", "-03:30"},
    };
    GError *error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const QbotSetting *setting = qbot_setting_find(cases[i][0], NULL);
        QbotPerson *ana = person(site, "ana");

        qbot_setting_change(ana, setting, cases[i][1], NOW, &error);
        g_assert_no_error(error);
        qbot_people_save(site->transaction, ana);

        g_autoptr(json_t) shown = qbot_settings_to_json(person(site, "ana"), site->config);

        g_assert_cmpstr(qbot_json_text(json_object_get(shown, setting->name), "value"), ==, cases[i][2]);
        g_assert_false(qbot_setting_change(person(site, "ana"), setting, "purple", NOW, &error));
        assert_complaint(&error, QBOT_ERROR_USAGE, "*purple*");
    }
    g_assert_cmpint(person(site, "ana")->digest_set_at, ==, NOW);
    g_assert_null(qbot_setting_find("digets", &error));
    assert_complaint(&error, QBOT_ERROR_USAGE, "*Did you mean digest?");
}

static void
test_every_setting_is_documented(void)
{
    static const char *const paths[] = {"docs/users.md", "man/qbot.1", "packaging/completion.bash"};

    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *text = NULL;

        g_assert_true(g_file_get_contents(paths[i], &text, NULL, NULL));
        for (const QbotSetting *setting = qbot_settings; setting->name != NULL; setting++) {
            if (strstr(text, setting->name) == NULL)
                g_error("%s lacks the setting %s", paths[i], setting->name);
        }
    }
}

static void
test_a_switch_stores_only_what_is_not_its_default(void)
{
    const QbotSettingKind *kinds[] = {[FALSE] = &qbot_setting_usually_off, [TRUE] = &qbot_setting_usually_on};

    for (gboolean usual = FALSE; usual <= TRUE; usual++) {
        gboolean value = !usual;
        g_autofree char *stored = kinds[usual]->encode(&value);

        kinds[usual]->decode(NULL, &value);
        g_assert_cmpint(value, ==, usual);
        g_assert_null(kinds[usual]->encode(&value));
        kinds[usual]->decode(stored, &value);
        g_assert_cmpint(value, !=, usual);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/people/opt-in", Site, "opt-in", set_up, test_opt_in, tear_down);
    g_test_add("/people/opt-out", Site, "opt-out", set_up, test_opt_out, tear_down);
    g_test_add("/people/codes", Site, "opt-in", set_up, test_codes, tear_down);
    g_test_add("/people/codes-a-day", Site, "opt-in", set_up, test_codes_a_day, tear_down);
    g_test_add("/people/a-code-lasts-a-day-from-when-it-leaves", Site, "opt-in", set_up, test_late_code,
               tear_down);
    g_test_add("/people/mutes", Site, "opt-in", set_up, test_mutes, tear_down);
    g_test_add("/people/settings-come-back", Site, "opt-in", set_up, test_settings_come_back, tear_down);
    g_test_add_func("/people/settings-are-documented", test_every_setting_is_documented);
    g_test_add_func("/people/switches", test_a_switch_stores_only_what_is_not_its_default);
    return g_test_run();
}
