/* 10,000 polls of a changing queue, over 140 simulated days: memory and the store stay flat. */
#include <malloc.h>

#include "bot/alert/audiences.h"
#include "bot/alert/plan.h"
#include "bot/daemon/delivery.h"
#include "bot/daemon/housekeeping.h"
#include "bot/store/sql.h"
#include "notifiers/notifier.h"
#include "tests/unit/simulation_queue.h"

#define START ((gint64)1800000000)
#define CONFIG "[users]\npolicy = opt-out\nmail_domain = example.edu\n[email]\nfrom = qbot@example.edu\n"

enum {
    POLLS = 10000,
    POLL_SECONDS = 1200,
    JOB_LIFE = 6, /* polls */
};

static void
act(Queue *queue, char *taken, gint64 now)
{
    g_auto(GStrv) words = g_strsplit(taken, " ", -1);

    g_assert_true(queue_act(queue, words, START, now));
    g_free(taken);
}

static void
poll_queue(QbotStore *store, const QbotSetup *setup, Queue *queue, int number, gint64 now)
{
    static const char *const kinds[] = {"too-long", "waits",  "too-wide", "held",
                                        "later",    "capped", "blocked"};

    /* Few enough that each problem ends, and is news when it comes again. */
    if (number % 3 == 0)
        act(queue, g_strdup_printf("submit %d %s", number, kinds[number % G_N_ELEMENTS(kinds)]), now);
    if (number % 3 == 0 && number > JOB_LIFE)
        act(queue, g_strdup_printf("cancel %d", number - JOB_LIFE), now);

    g_autoptr(QbotSurvey) survey = queue_survey(queue, now);
    const QbotPoll poll = {
        .config = setup->config, .templates = setup->templates, .survey = survey, .now = now};

    g_assert_true(qbot_audiences_remember(store, survey->snapshot, now, NULL));
    g_assert_true(qbot_alert_plan(store, &poll, NULL));
}

static gboolean
deliver(QbotStore *store, const QbotSetup *setup, gint64 now)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);
    const QbotClaim claim = {.channel = "email", .queue_is_known = TRUE};
    g_autoptr(QbotDelivery) delivery = qbot_outbox_claim(transaction, &claim, now);

    if (delivery != NULL)
        qbot_delivery_record(transaction, setup, delivery, &(QbotOutcome){.answer = "250"}, now);
    g_assert_true(qbot_transaction_commit(transaction, NULL));
    return delivery != NULL;
}

static gint64
store_pages(QbotStore *store)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, "PRAGMA page_count", "");

    g_assert_true(qbot_rows_next(rows));
    return qbot_rows_int(rows, 0);
}

static void
test_flat(void)
{
    QbotStore *store = qbot_store_open(":memory:", NULL);
    g_autoptr(QbotSetup) setup = g_new0(QbotSetup, 1);
    g_auto(QbotHousekeeping) housekeeping = {0};
    Queue *queue = queue_new();
    gint64 pages_halfway = 0;
    gsize heap_halfway = 0;
    int sent = 0;

    *setup = (QbotSetup){.config = qbot_config_parse(CONFIG, strlen(CONFIG), "qbot.ini", qbot_channels, NULL),
                         .templates = qbot_templates_load(NULL, NULL),
                         .references = 1};

    g_autoptr(QbotDaemon) daemon = qbot_daemon_new(setup, store);

    for (int number = 1; number <= POLLS; number++) {
        gint64 uptime = (gint64)number * POLL_SECONDS;

        poll_queue(store, setup, queue, number, START + uptime);
        sent += deliver(store, setup, START + uptime);
        g_assert_true(qbot_housekeeping_run(&housekeeping, daemon, START + uptime, uptime));
        if (number == POLLS / 2) {
            pages_halfway = store_pages(store);
            heap_halfway = mallinfo2().uordblks;
        }
    }
    g_test_message("%d sent; from halfway to the end, pages %d to %d and heap %zu to %zu", sent,
                   (int)pages_halfway, (int)store_pages(store), heap_halfway, mallinfo2().uordblks);
    g_assert_cmpint(sent, >, 500);
    g_assert_cmpint(store_pages(store), <=, pages_halfway * 21 / 20);
    /* A sanitizer has a heap of its own, so this is then zero, and it is for the sanitizer to find leaks. */
    g_assert_cmpuint(mallinfo2().uordblks, <=, heap_halfway * 21 / 20);
    queue_free(queue);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/endurance/memory-and-store-stay-flat", test_flat);
    return g_test_run();
}
