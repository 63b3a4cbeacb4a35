/* A store that release 1.0.0 wrote, with rows in every table. Every later release must open it. */

#include "bot/store/broadcast.h"
#include "bot/store/outbox_delivery.h"
#include "bot/store/people.h"
#include "bot/store/settings.h"
#include "bot/store/sql.h"
#include "bot/store/subscriptions.h"
#include "notifiers/notifier.h"
#include "tests/unit/scratch.h"

#include <sqlite3.h>

#define FIXTURE "tests/fixtures/store-1.db"
#define CONFIG "[users]\nmail_domain = example.edu\n[email]\nfrom = qbot@example.edu\n[teams]\n"

typedef struct {

    QbotStore *store;
    QbotTransaction *transaction;
} Copy;

static void
run_on_old_store(const char *path, const char *sql)
{
    sqlite3 *db = NULL;

    g_assert_cmpint(sqlite3_open(path, &db), ==, SQLITE_OK);
    g_assert_cmpint(sqlite3_exec(db, sql, NULL, NULL, NULL), ==, SQLITE_OK);
    sqlite3_close(db);
}

static void
set_up(Copy *copy, gconstpointer sql)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *bytes = NULL;
    g_autofree char *path = g_build_filename(scratch_folder(), "qbot.db", NULL);
    gsize length = 0;

    g_assert_true(g_file_get_contents(FIXTURE, &bytes, &length, NULL));
    g_assert_true(g_file_set_contents(path, bytes, (gssize)length, NULL));
    if (sql != NULL)
        run_on_old_store(path, sql);
    copy->store = qbot_store_open(path, &error);
    g_assert_no_error(error);
    copy->transaction = qbot_store_begin(copy->store);
}

static void
tear_down(Copy *copy, G_GNUC_UNUSED gconstpointer data)
{
    g_assert_true(qbot_transaction_commit(copy->transaction, NULL));
    qbot_transaction_free(copy->transaction);
    qbot_store_close(copy->store);
}

static char *
describe_schema(QbotTransaction *transaction)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT m.name, c.name AS 'column', c.type || ' ' || c.\"notnull\" || ' ' || c.pk AS 'type'"
        " FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c ORDER BY 1, 2",
        "");
    g_autoptr(json_t) columns = qbot_rows_to_json(rows);

    return json_dumps(columns, JSON_COMPACT);
}

/* Fails where a released folder of bot/store/schema/ was edited, in place of a new one being added. */
static void
test_schema(Copy *copy, G_GNUC_UNUSED gconstpointer data)
{
    g_autoptr(QbotStore) empty = qbot_store_open(":memory:", NULL);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(empty);
    g_autofree char *fresh = describe_schema(transaction);
    g_autofree char *migrated = describe_schema(copy->transaction);

    g_assert_nonnull(strstr(fresh, "not_before"));
    g_assert_cmpstr(migrated, ==, fresh);
}

static void
test_people(Copy *copy, G_GNUC_UNUSED gconstpointer data)
{
    g_autoptr(QbotConfig) config = qbot_config_parse(CONFIG, strlen(CONFIG), "qbot.ini", qbot_channels, NULL);
    g_autoptr(QbotPeople) people = qbot_people_load(copy->transaction, config);
    const QbotPerson *ana = qbot_people_get(people, "ana");

    g_assert_cmpstr(qbot_person_address(ana, "email"), ==, "");
    g_assert_true(g_str_has_prefix(qbot_person_address(ana, "teams"), "https://"));
    g_assert_cmpint(ana->pending_after, ==, 2 * QBOT_HOUR);
    g_assert_cmpint(ana->digest.kind, ==, QBOT_SCHEDULE_WEEKLY);
    g_assert_cmpstr(g_time_zone_get_identifier(ana->zone), ==, "Pacific/Auckland");
    g_assert_false(qbot_person_is_reachable(qbot_people_get(people, "cho")));
}

/* Rows as version 1 has them: one with every setting changed, and one with none. */
#define OLD_SETTINGS                                                                                         \
    "INSERT INTO people VALUES ('eve', 0, 9223372036854775807, 7200, 0, 0, 1800000000, 1320, 420, "          \
    "'+05:45');"                                                                                             \
    "INSERT INTO people (user) VALUES ('fay')"

static void
test_settings(Copy *copy, G_GNUC_UNUSED gconstpointer data)
{
    static const char *const changed[][2] = {
        {"alerts", "off"},         {"pending_after", "off"},       {"remind_after", "2h"},
        {"digest", "daily 00:00"}, {"quiet_hours", "22:00-07:00"}, {"timezone", "+05:45"}};
    g_autoptr(QbotConfig) config = qbot_config_parse(CONFIG, strlen(CONFIG), "qbot.ini", qbot_channels, NULL);
    g_autoptr(QbotPeople) people = qbot_people_load(copy->transaction, config);
    g_autoptr(GPtrArray) stored = qbot_people_list(people);
    g_autoptr(json_t) eve = qbot_settings_to_json(qbot_people_get(people, "eve"), config);
    g_autoptr(json_t) fay = qbot_settings_to_json(qbot_people_get(people, "fay"), config);

    for (gsize i = 0; i < G_N_ELEMENTS(changed); i++) {
        const json_t *setting = json_object_get(eve, changed[i][0]);

        g_assert_cmpstr(json_string_value(json_object_get(setting, "value")), ==, changed[i][1]);
        g_assert_true(json_is_false(json_object_get(setting, "default")));
        g_assert_true(json_is_true(json_object_get(json_object_get(fay, changed[i][0]), "default")));
    }
    g_assert_cmpint(qbot_people_get(people, "eve")->digest_set_at, ==, 1800000000);
    g_assert_true(g_ptr_array_find(stored, qbot_people_get(people, "fay"), NULL));
}

static void
test_new_channel(Copy *copy, G_GNUC_UNUSED gconstpointer data)
{
    static const QbotKey keys[] = {{.name = "modem", .kind = &qbot_value_path}, {0}};
    static const QbotChannel fax = {.name = "fax", .keys = keys, .options_size = sizeof(char *)};
    const QbotChannel *const channels[] = {&fax, NULL};
    g_autoptr(QbotConfig) config = qbot_config_parse("[fax]", strlen("[fax]"), "qbot.ini", channels, NULL);
    g_autoptr(QbotMessage) message = qbot_message_new("news", NULL);

    qbot_subscription_set(copy->transaction, "ana", "fax", "555 0100", 0);

    g_autoptr(QbotPeople) people = qbot_people_load(copy->transaction, config);
    const QbotLetter letter = {.kind = QBOT_LETTER_BROADCAST,
                               .user = "ana",
                               .to = qbot_people_get(people, "ana")->destinations,
                               .message = message};

    qbot_outbox_post(copy->transaction, &letter, 0);

    g_autoptr(QbotDelivery) delivery =
        qbot_outbox_claim(copy->transaction, &(QbotClaim){.channel = "fax"}, 0);

    g_assert_cmpstr(delivery->address, ==, "555 0100");
}

static gboolean
was_tried(G_GNUC_UNUSED const char *user, G_GNUC_UNUSED const char *address, G_GNUC_UNUSED QbotTurn turn,
          gint64 tries, G_GNUC_UNUSED gpointer data)
{
    return tries > 0;
}

static void
test_outbox(Copy *copy, G_GNUC_UNUSED gconstpointer data)
{
    const QbotClaim claim = {.channel = "slack", .queue_is_known = TRUE, .accepts = was_tried};
    g_autoptr(QbotDelivery) delivery = qbot_outbox_claim(copy->transaction, &claim, QBOT_UNLIMITED);
    g_autoptr(QbotMessage) message = qbot_message_parse(delivery->body, NULL);
    g_autoptr(json_t) scheduled = qbot_broadcast_list_due(copy->transaction, QBOT_UNLIMITED);

    g_assert_cmpint(delivery->kind, ==, QBOT_LETTER_ALERT);
    g_assert_nonnull(strstr(message->subject, "train"));
    g_assert_cmpstr(json_string_value(json_object_get(json_array_get(scheduled, 0), "subject")), ==, "Later");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/store-1/ends-up-like-a-new-store", Copy, NULL, set_up, test_schema, tear_down);
    g_test_add("/store-1/keeps-people", Copy, NULL, set_up, test_people, tear_down);
    g_test_add("/store-1/keeps-the-outbox", Copy, NULL, set_up, test_outbox, tear_down);
    g_test_add("/store-1/keeps-every-setting", Copy, OLD_SETTINGS, set_up, test_settings, tear_down);
    g_test_add("/store-1/takes-a-new-channel", Copy, NULL, set_up, test_new_channel, tear_down);
    return g_test_run();
}
