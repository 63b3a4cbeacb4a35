/* The outbox, broadcasts and the daemon's housekeeping, in simulated time. */
#include "bot/alert/broadcast.h"
#include "bot/alert/sending_time.h"
#include "bot/daemon/delivery.h"
#include "bot/daemon/housekeeping.h"
#include "bot/store/outbox_upkeep.h"
#include "bot/store/sql.h"
#include "bot/store/subscriptions.h"
#include "tests/unit/expect.h"

#define START ((gint64)1800000000)
#define CONFIG                                                                                               \
    "[users]\nmail_domain = example.edu\n[email]\nfrom = qbot@example.edu\n[slack]\ntoken_file = /token\n"   \
    "[teams]\nwebhook_file = /webhook\n"

typedef struct {
    QbotSetup *setup;
    QbotDaemon *daemon;
    QbotTransaction *transaction;
    QbotHousekeeping housekeeping;
    gint64 now, uptime;
    gboolean queue_is_known;
} World;

static void
commit(World *world)
{
    g_autoptr(GError) error = NULL;
    gboolean committed = qbot_transaction_commit(world->transaction, &error);

    g_assert_no_error(error);
    g_assert_true(committed);
    qbot_transaction_free(world->transaction);
}

static void
pass(World *world, gint64 seconds)
{
    commit(world);
    world->now += seconds;
    world->uptime += seconds;
    g_assert_true(qbot_housekeeping_run(&world->housekeeping, world->daemon, world->now, world->uptime));
    world->transaction = qbot_store_begin(world->daemon->store);
}

static void
set_up(World *world, G_GNUC_UNUSED gconstpointer data)
{
    QbotStore *store = qbot_store_open(":memory:", NULL);

    *world = (World){.setup = g_new0(QbotSetup, 1), .now = START, .queue_is_known = TRUE};
    *world->setup =
        (QbotSetup){.config = qbot_config_parse(CONFIG, strlen(CONFIG), "qbot.ini", qbot_channels, NULL),
                    .templates = qbot_templates_load(NULL, NULL),
                    .references = 1};
    world->daemon = qbot_daemon_new(world->setup, store);
    world->transaction = qbot_store_begin(store);
    pass(world, 0);
}

static void
tear_down(World *world, G_GNUC_UNUSED gconstpointer data)
{
    commit(world);
    g_test_assert_expected_messages();
    qbot_housekeeping_clear(&world->housekeeping);
    qbot_daemon_free(world->daemon);
    qbot_setup_unref(world->setup);
}

static void
expect_warning(const char *pattern)
{
    g_test_expect_message(NULL, G_LOG_LEVEL_WARNING, pattern);
}

/* For ana, on Slack and, unless it is an edit, by mail. */
static gint64
post(World *world, QbotLetterKind kind, const char *subject, gint64 parent)
{
    g_autoptr(QbotMessage) message = qbot_message_new(subject, NULL);
    static const QbotDestination both[] = {{"email", ""}, {"slack", ""}, {0}};
    const QbotLetter letter = {.kind = kind,
                               .user = "ana",
                               .to = kind == QBOT_LETTER_EDIT ? &both[1] : both,
                               .message = message,
                               .parent = parent};

    return qbot_outbox_post(world->transaction, &letter, world->now);
}

static QbotDelivery *
claim(World *world, const char *channel)
{
    const QbotClaim any = {.channel = channel, .queue_is_known = world->queue_is_known};

    return qbot_outbox_claim(world->transaction, &any, world->now);
}

static void
settle(World *world, const QbotDelivery *delivery, QbotSendResult result)
{
    const QbotOutcome outcome = {.result = result, .answer = "the answer", .receipt = "the receipt"};

    qbot_delivery_record(world->transaction, world->setup, delivery, &outcome, world->now);
}

/* Tries all that is due, and returns the subjects in order. */
static char *
drain(World *world, const char *channel, QbotSendResult result)
{
    GString *subjects = g_string_new(NULL);

    for (QbotDelivery *delivery = NULL; (delivery = claim(world, channel)) != NULL;
         qbot_delivery_free(delivery)) {
        g_autoptr(QbotMessage) message = qbot_message_parse(delivery->body, NULL);

        g_string_append_printf(subjects, "%s%s;", message->subject, delivery->thread != NULL ? "^" : "");
        settle(world, delivery, result);
    }
    return g_string_free(subjects, FALSE);
}

static void
assert_mailed(World *world, const char *subjects)
{
    assert_text(drain(world, "email", QBOT_SEND_DELIVERED), subjects);
}

static gint64
ask(World *world, const char *sql)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(world->transaction, sql, "");

    g_assert_true(qbot_rows_next(rows));
    return qbot_rows_int(rows, 0);
}

static void
test_order(World *world, G_GNUC_UNUSED gconstpointer data)
{
    post(world, QBOT_LETTER_REPORT, "failed before", 0);
    assert_text(drain(world, "email", QBOT_SEND_RETRY), "failed before;");
    assert_mailed(world, "");
    pass(world, 11);
    post(world, QBOT_LETTER_DIGEST, "digest", 0);
    post(world, QBOT_LETTER_BROADCAST, "broadcast", 0);
    post(world, QBOT_LETTER_ALERT, "alert", 0);
    assert_mailed(world, "alert;failed before;broadcast;digest;");
}

static void
test_unknown_queue(World *world, G_GNUC_UNUSED gconstpointer data)
{
    for (QbotLetterKind kind = 0; kind <= QBOT_LETTER_ACCOUNT; kind++)
        post(world, kind, qbot_letter_kind_name(kind), 0);
    world->queue_is_known = FALSE;
    assert_mailed(world, "report;ended;account;broadcast;");
    world->queue_is_known = TRUE;
    assert_mailed(world, "alert;reminder;started;digest;notice;");
}

static void
test_threads_and_edits(World *world, G_GNUC_UNUSED gconstpointer data)
{
    gint64 alert = post(world, QBOT_LETTER_ALERT, "alert", 0);

    post(world, QBOT_LETTER_REMINDER, "reminder", alert);
    assert_text(drain(world, "slack", QBOT_SEND_RETRY), "alert;");
    pass(world, 11);
    assert_text(drain(world, "slack", QBOT_SEND_DELIVERED), "alert;reminder^;");
    post(world, QBOT_LETTER_EDIT, "edit", alert);
    assert_text(drain(world, "slack", QBOT_SEND_DELIVERED), "edit^;");
    assert_mailed(world, "alert;reminder^;");
}

static void
test_only_the_last_edit_counts(World *world, G_GNUC_UNUSED gconstpointer data)
{
    gint64 alert = post(world, QBOT_LETTER_ALERT, "alert", 0);

    assert_text(drain(world, "slack", QBOT_SEND_DELIVERED), "alert;");
    post(world, QBOT_LETTER_EDIT, "three left", alert);
    assert_text(drain(world, "slack", QBOT_SEND_BAD_MESSAGE), "three left^;");
    post(world, QBOT_LETTER_EDIT, "two left", alert);
    assert_text(drain(world, "slack", QBOT_SEND_RETRY), "two left^;");
    post(world, QBOT_LETTER_EDIT, "all over", alert);
    qbot_outbox_retry(world->transaction, QBOT_EVERY_DELIVERY, world->now);
    assert_text(drain(world, "slack", QBOT_SEND_DELIVERED), "all over^;");
}

static void
test_changes_in_mid_send(World *world, G_GNUC_UNUSED gconstpointer data)
{
    gint64 stale = post(world, QBOT_LETTER_ALERT, "stale", 0);
    gint64 changed = post(world, QBOT_LETTER_ALERT, "old words", 0);
    g_autoptr(QbotMessage) words = qbot_message_new("new words", NULL);
    g_autoptr(QbotDelivery) first = claim(world, "slack");
    g_autoptr(QbotDelivery) second = claim(world, "slack");

    g_assert_true(qbot_outbox_was_sent(world->transaction, stale));
    qbot_outbox_withdraw(world->transaction, stale, world->now);
    post(world, QBOT_LETTER_EDIT, "edit of what never arrived", stale);
    qbot_outbox_reword(world->transaction, changed, words);
    settle(world, first, QBOT_SEND_RETRY);
    settle(world, second, QBOT_SEND_RETRY);
    g_assert_false(qbot_outbox_was_sent(world->transaction, stale));
    pass(world, 11);

    assert_text(drain(world, "slack", QBOT_SEND_DELIVERED), "new words;");
    assert_mailed(world, "new words;");
}

static void
test_restart_in_mid_send(World *world, G_GNUC_UNUSED gconstpointer data)
{
    post(world, QBOT_LETTER_BROADCAST, "news", 0);

    g_autoptr(QbotDelivery) before = claim(world, "email");

    pass(world, 1);
    assert_mailed(world, "");
    world->housekeeping = (QbotHousekeeping){0};
    pass(world, 1);

    g_autoptr(QbotDelivery) after = claim(world, "email");

    g_assert_cmpstr(after->envelope_id, ==, before->envelope_id);
}

static void
test_refusal(World *world, G_GNUC_UNUSED gconstpointer data)
{
    QbotTransaction *transaction = world->transaction;
    const char *resting = "SELECT count(refusal) FROM subscriptions";

    qbot_subscription_set(transaction, "ana", "email", "", world->now);
    qbot_subscription_set(transaction, "ana", "slack", "", world->now);
    post(world, QBOT_LETTER_ALERT, "one", 0);
    post(world, QBOT_LETTER_ALERT, "two", 0);
    assert_text(drain(world, "slack", QBOT_SEND_REFUSED), "one;");
    assert_mailed(world, "one;two;qbot can no longer reach you on Slack;");
    g_assert_cmpint(ask(world, resting), ==, 1);

    g_assert_cmpint(qbot_outbox_retry(transaction, QBOT_EVERY_DELIVERY, world->now), ==, 2);
    g_assert_cmpint(ask(world, resting), ==, 0);
    assert_text(drain(world, "slack", QBOT_SEND_BAD_MESSAGE), "two;one;");
    qbot_outbox_drop_for(transaction, "ana", "slack", world->now);
    g_assert_cmpint(qbot_outbox_retry(transaction, QBOT_EVERY_DELIVERY, world->now), ==, 0);
}

static void
test_new_address(World *world, G_GNUC_UNUSED gconstpointer data)
{
    post(world, QBOT_LETTER_ALERT, "alert", 0);
    assert_text(drain(world, "email", QBOT_SEND_RETRY_ONE), "alert;");
    post(world, QBOT_LETTER_ACCOUNT, "code", 0);
    qbot_subscription_set(world->transaction, "ana", "email", "ana@example.org", world->now);

    g_autoptr(QbotDelivery) code = claim(world, "email");
    g_autoptr(QbotDelivery) alert = claim(world, "email");
    g_autoptr(QbotDelivery) on_slack = claim(world, "slack");

    g_assert_cmpstr(code->address, ==, "");
    g_assert_cmpstr(alert->address, ==, "ana@example.org");
    g_assert_cmpstr(on_slack->address, ==, "");
}

static void
test_ageing(World *world, G_GNUC_UNUSED gconstpointer data)
{
    post(world, QBOT_LETTER_ALERT, "alert", 0);
    assert_mailed(world, "alert;");
    pass(world, 4 * QBOT_DAY - 1);
    g_assert_cmpint(qbot_outbox_backlog(world->transaction, "slack", world->now).longest_wait, ==,
                    4 * QBOT_DAY - 1);
    expect_warning("*after four days*");
    pass(world, 1);
    pass(world, 89 * QBOT_DAY);
    g_assert_cmpint(qbot_outbox_backlog(world->transaction, "slack", world->now).failed, ==, 1);
    g_assert_cmpint(ask(world, "SELECT count(*) FROM delivery"), ==, 1);
    pass(world, 2 * QBOT_DAY);
    g_assert_cmpint(ask(world, "SELECT count(*) + (SELECT count(*) FROM letter) FROM message"), ==, 0);
    g_assert_cmpint(post(world, QBOT_LETTER_ALERT, "ids are not used again", 0), ==, 2);
}

static void
test_clock_jumps(World *world, G_GNUC_UNUSED gconstpointer data)
{
    static const gint64 jumps[] = {400 * QBOT_DAY, -800 * QBOT_DAY, QBOT_HOUR};

    for (gsize i = 0; i < G_N_ELEMENTS(jumps); i++) {
        post(world, QBOT_LETTER_BROADCAST, "news", 0);
        assert_text(drain(world, "email", QBOT_SEND_RETRY), "news;");
        expect_warning("the clock jumped*");
        world->now += jumps[i];
        pass(world, 2 * QBOT_HOUR);
        assert_mailed(world, "news;");
    }
    g_assert_cmpint(ask(world, "SELECT count(*) FROM delivery WHERE state IN ('sent', 'queued')"), ==, 6);
}

static void
subscribe_crowd(World *world, int count, const char *channel)
{
    for (int i = 0; i < count; i++) {
        g_autofree char *user = g_strdup_printf("u%d", i);

        qbot_subscription_set(world->transaction, user, channel, "", world->now);
    }
}

static gint64
schedule(World *world, gint64 due)
{
    QbotBroadcast broadcast = {
        .sender = "root", .audience = "subscribers", .subject = "news", .text = "text", .due = due};

    qbot_broadcast_add(world->transaction, &broadcast, world->now);
    return broadcast.id;
}

static void
assert_broadcast(World *world, gint64 id, const char *state, json_int_t mails_sent)
{
    g_autoptr(json_t) list = qbot_broadcast_list(world->transaction, id, 0);
    const json_t *found = json_array_get(list, 0);
    const json_t *email = json_object_get(json_object_get(found, "channels"), "email");

    g_assert_cmpstr(json_string_value(json_object_get(found, "state")), ==, state);
    g_assert_cmpint(json_integer_value(json_object_get(email, "sent")), ==, mails_sent);
}

static void
test_large_broadcast(World *world, G_GNUC_UNUSED gconstpointer data)
{
    const QbotConfig *config = world->setup->config;
    gint64 id = schedule(world, world->now + QBOT_HOUR);

    subscribe_crowd(world, 5000, "email");
    pass(world, QBOT_HOUR - 1);
    assert_broadcast(world, id, "scheduled", 0);
    pass(world, 1);
    g_assert_cmpint(ask(world, "SELECT count(*) FROM message"), ==, 1);
    g_assert_cmpint(qbot_broadcast_seconds_left(world->transaction, config, id), ==, 500);
    g_free(drain(world, "email", QBOT_SEND_DELIVERED));
    g_assert_false(qbot_broadcast_cancel(world->transaction, id, "root", world->now));
    pass(world, 31 * QBOT_DAY);
    g_assert_cmpint(ask(world, "SELECT count(*) FROM delivery"), ==, 0);
    assert_broadcast(world, id, "done", 5000);

    /* The site's Teams flow takes 25 posts in 300 seconds. */
    subscribe_crowd(world, 1001, "teams");
    id = schedule(world, world->now);
    pass(world, 0);
    g_assert_cmpint(qbot_broadcast_seconds_left(world->transaction, config, id), >=, 12000);
    g_assert_true(qbot_broadcast_cancel(world->transaction, id, "root", world->now));
    assert_mailed(world, "");
    assert_broadcast(world, id, "cancelled", 0);
}

static void
test_missed_broadcast(World *world, G_GNUC_UNUSED gconstpointer data)
{
    gint64 long_ago = schedule(world, world->now + QBOT_HOUR);
    gint64 late = schedule(world, world->now + 4 * QBOT_DAY);

    subscribe_crowd(world, 1, "email");
    pass(world, 5 * QBOT_DAY);
    assert_mailed(world, "news;");
    assert_broadcast(world, long_ago, "missed", 0);
    assert_broadcast(world, late, "done", 1);
}

static void
add(const char *name, void (*test)(World *, gconstpointer))
{
    g_test_add(name, World, NULL, set_up, test, tear_down);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/outbox/alerts-go-first", test_order);
    add("/outbox/word-of-the-queue-waits-for-a-poll", test_unknown_queue);
    add("/outbox/replies-and-edits-follow-their-parent", test_threads_and_edits);
    add("/outbox/only-the-last-edit-counts", test_only_the_last_edit_counts);
    add("/outbox/a-failed-try-is-not-repeated-stale", test_changes_in_mid_send);
    add("/outbox/restart-takes-up-a-send", test_restart_in_mid_send);
    add("/outbox/refused-address-is-tried-once", test_refusal);
    add("/outbox/what-waits-follows-a-new-address", test_new_address);
    add("/outbox/fails-after-four-days-and-is-pruned", test_ageing);
    add("/outbox/clock-jump-loses-nothing", test_clock_jumps);
    add("/broadcast/five-thousand-share-one-text", test_large_broadcast);
    add("/broadcast/too-late-is-missed", test_missed_broadcast);
    return g_test_run();
}
