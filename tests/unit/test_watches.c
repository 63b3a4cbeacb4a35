/* Watches, failures and the ends of jobs, on a made-up cluster in simulated time. */
#include "bot/alert/watches.h"
#include "bot/message/explain_result.h"
#include "bot/sample/cluster.h"
#include "bot/store/subscriptions.h"
#include "bot/store/watches.h"
#include "notifiers/notifier.h"
#include "tests/unit/expect.h"

#define START ((gint64)1800000000)
#define CONFIG "[watch]\nburst = 2\n[users]\nmail_domain = example.edu\n[email]\nfrom = qbot@example.edu\n"
#define USER "ana"

typedef struct {
    QbotConfig *config;
    QbotTemplates *templates;
    QbotStore *store;
    QbotSample sample; /* of the next poll */
    GString *sent;
} World;

static void
add_watch(World *world, guint32 job)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(world->store);

    qbot_subscription_set(transaction, USER, "email", "", START);
    qbot_watches_add(transaction,
                     &(QbotWatch){.user = USER, .job = job, .uid = QBOT_SAMPLE_UID, .created = START});
    g_assert_true(qbot_transaction_commit(transaction, NULL));
}

static void
set_up(World *world, G_GNUC_UNUSED gconstpointer data)
{
    *world = (World){.config = qbot_config_parse(CONFIG, strlen(CONFIG), "qbot.ini", qbot_channels, NULL),
                     .templates = qbot_templates_load(NULL, NULL),
                     .store = qbot_store_open(":memory:", NULL),
                     .sample = qbot_sample_new(START + QBOT_MINUTE),
                     .sent = g_string_new(NULL)};
}

static void
tear_down(World *world, G_GNUC_UNUSED gconstpointer data)
{
    qbot_survey_unref(qbot_sample_survey(&world->sample));
    qbot_store_close(world->store);
    qbot_templates_free(world->templates);
    qbot_config_free(world->config);
    g_string_free(world->sent, TRUE);
}

static void
show(const QbotLetter *letter, gpointer data)
{
    g_autofree char *text = qbot_message_to_text(letter->message, 0);

    g_string_append_printf(data, "<%s\n%s>", letter->message->subject, text);
}

/* What slurmdbd answers to a search for failures, and to a query by id. With no record it does not answer. */
static QbotJobRecord found_by_search, found_by_id;

static gboolean
read_accounting(G_GNUC_UNUSED const QbotSnapshot *snapshot, const QbotAccountingQuery *query,
                QbotJobRecords *records, G_GNUC_UNUSED GError **error)
{
    const QbotJobRecord *record = query->id_count > 0 ? &found_by_id : &found_by_search;

    if (record->id != 0)
        qbot_job_records_add(records, record);
    return record->id != 0;
}

/* Polls the sample, checks what is sent against the pattern, and starts the sample of the next poll. */
static void
assert_poll(World *world, const char *pattern, gint64 next_in)
{
    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&world->sample);
    gint64 now = survey->snapshot->now;
    QbotPoll poll = {.config = world->config,
                     .templates = world->templates,
                     .survey = survey,
                     .now = now,
                     .show = show,
                     .show_data = world->sent};

    g_assert_true(qbot_alert_watches(world->store, &poll, now, read_accounting, NULL));
    if (!g_pattern_match_simple(pattern, world->sent->str) || strstr(world->sent->str, "><") != NULL)
        g_error("expected one message like \"%s\", but got \"%s\"", pattern, world->sent->str);
    g_string_truncate(world->sent, 0);
    world->sample = qbot_sample_new(now + next_in);
}

static QbotJob *
add_ended(World *world, guint32 id, const char *state, int exit_code)
{
    static const QbotRun run = {.nodes = "c1", .memory = 1000};
    QbotJob *job = qbot_sample_job(&world->sample, world->sample.batch);

    job->id = job->family = id;
    job->state = QBOT_JOB_ENDED;
    job->state_name = state;
    job->succeeded = g_str_equal(state, "COMPLETED");
    job->exit_code = exit_code;
    job->run = &run;
    job->start_time = job->submit_time = START;
    job->end_time = world->sample.snapshot->now - 10;
    return job;
}

static void
add_failed_tasks(World *world, guint32 first, guint32 last)
{
    for (guint32 task = first; task <= last; task++) {
        QbotJob *job = add_ended(world, 5000 + task, "FAILED", 1);

        job->is_array = TRUE;
        job->family = 4701;
        job->task = task;
    }
}

static void
test_ten_thousand_failed_tasks_are_one_message(World *world, G_GNUC_UNUSED gconstpointer data)
{
    QbotJob *rest = qbot_sample_job(&world->sample, world->sample.batch);

    rest->is_array = TRUE;
    rest->task_list = "5001-10000";
    rest->tasks = 5000;
    add_watch(world, QBOT_WATCH_FAILURES);
    add_failed_tasks(world, 1, 5000);
    assert_poll(world, "", QBOT_HOUR);
    /* slurmctld has forgotten the first half by now. */
    add_failed_tasks(world, 5001, 10000);
    assert_poll(world, "<*Job 4701 *10000 of its tasks failed*--array=1-10000*>", 0);
    add_failed_tasks(world, 5001, 10000);
    assert_poll(world, "", 0);
}

static void
test_failures_past_the_burst_wait_and_are_not_lost(World *world, G_GNUC_UNUSED gconstpointer data)
{
    add_watch(world, QBOT_WATCH_FAILURES);
    add_ended(world, 1, "FAILED", 1);
    assert_poll(world, "<*Job 1 *>", QBOT_MINUTE);
    add_ended(world, 2, "FAILED", 2);
    add_ended(world, 3, "CANCELLED", 0);
    assert_poll(world, "<*Job 2 *error\n*>", QBOT_MINUTE);
    add_ended(world, 4, "FAILED", 4);
    assert_poll(world, "", QBOT_MINUTE);
    add_ended(world, 5, "FAILED", 1);
    assert_poll(world, "", QBOT_HOUR);
    assert_poll(world, "<*Job 4 *(and 1 more job)*Job 5 *>", QBOT_DAY);
    assert_poll(world, "", 0);
}

static void
test_a_watch_on_the_job_of_another_tells_nothing(World *world, G_GNUC_UNUSED gconstpointer data)
{
    add_watch(world, 7);
    add_ended(world, 7, "FAILED", 1)->uid = QBOT_SAMPLE_UID + 1;
    assert_poll(world, "", QBOT_HOUR);
    assert_poll(world, "", 0);
}

static void
test_a_job_that_vanished_waits_for_accounting(World *world, G_GNUC_UNUSED gconstpointer data)
{
    add_watch(world, 7);
    world->sample.snapshot->settings.keeps_accounting = TRUE;
    assert_poll(world, "", QBOT_MINUTE);
    world->sample.snapshot->settings.keeps_accounting = FALSE;
    assert_poll(world, "<*Job 7 has left the queue\n*no longer has a record*>", QBOT_MINUTE);
    assert_poll(world, "", 0);
}

/* Polls a cluster that has accounting, and whose controller lists no job. */
static void
assert_poll_after_outage(World *world, const char *pattern)
{
    for (int poll = 0; poll < 2; poll++) {
        world->sample.snapshot->settings.keeps_accounting = TRUE;
        world->sample.snapshot->settings.min_job_age = 5 * QBOT_MINUTE;
        assert_poll(world, poll == 0 ? "" : pattern, QBOT_MINUTE);
    }
    found_by_search.id = found_by_id.id = 0;
}

static QbotJobRecord
accounted_run(const char *state, gint64 end)
{
    return (QbotJobRecord){.id = 7,
                           .family = 7,
                           .task = QBOT_NO_TASK,
                           .uid = QBOT_SAMPLE_UID,
                           .tasks = 1,
                           .state = QBOT_JOB_ENDED,
                           .state_name = state,
                           .name = "",
                           .nodes = "c1",
                           .submit_time = end - 10,
                           .start_time = end - 10,
                           .end_time = end};
}

static void
test_a_long_outage_repeats_no_failure(World *world, G_GNUC_UNUSED gconstpointer data)
{
    add_watch(world, QBOT_WATCH_FAILURES);

    gint64 end = add_ended(world, 7, "FAILED", 1)->end_time;

    assert_poll(world, "<*Job 7 *>", 3 * QBOT_DAY);
    found_by_search = found_by_id = accounted_run("FAILED", end);
    assert_poll_after_outage(world, "");
}

static void
test_only_the_last_run_of_a_requeued_job_counts(World *world, G_GNUC_UNUSED gconstpointer data)
{
    add_watch(world, QBOT_WATCH_FAILURES);
    assert_poll(world, "", QBOT_DAY);
    found_by_search = accounted_run("NODE_FAIL", START + QBOT_HOUR);
    found_by_id = accounted_run("COMPLETED", START + 2 * QBOT_HOUR);
    assert_poll_after_outage(world, "");
    assert_poll(world, "", QBOT_DAY);
    found_by_search = accounted_run("PREEMPTED", START + 30 * QBOT_HOUR);
    found_by_id = accounted_run("TIMEOUT", START + 31 * QBOT_HOUR);
    assert_poll_after_outage(world, "<*Job 7 *ran out of time*>");
}

static void
test_a_job_that_is_being_requeued_has_not_started(World *world, G_GNUC_UNUSED gconstpointer data)
{
    add_watch(world, 7);
    add_ended(world, 7, "PENDING", 0)->state = QBOT_JOB_PENDING;
    assert_poll(world, "", 0);
}

static void
test_advice_stays_within_the_partition(World *world, G_GNUC_UNUSED gconstpointer data)
{
    static const struct {
        const char *state;
        gint64 limit, ran, asked, used;
        const char *pattern;
    } cases[] = {
        {"TIMEOUT", QBOT_HOUR, QBOT_HOUR + 20, 1000, 0, "*limit of 1 hour*--time=2:00:00.*"},
        {"TIMEOUT", 30 * QBOT_HOUR, 30 * QBOT_HOUR, 1000, 0, "*--time=2-00:00:00.*"},
        {"TIMEOUT", 2 * QBOT_DAY, 2 * QBOT_DAY, 1000, 0, "*batch allows no more than 2 days*"},
        {"TIMEOUT", QBOT_DAY, QBOT_HOUR, 1000, 0, "*after 1 hour*reservation ends*\"fixes\": []*"},
        {"OUT_OF_MEMORY", QBOT_HOUR, 90, 4096, 4000, "*--mem=8G.*"},
        {"OUT_OF_MEMORY", QBOT_HOUR, 90, 40000, 0, "*--mem=64000M.*"},
        {"OUT_OF_MEMORY", QBOT_HOUR, 90, 64000, 0, "*no more than 64000 MB*"},
        {"PREEMPTED", QBOT_HOUR, 90, 1000, 0, "*preempted*nothing was wrong with your script*"},
        {"COMPLETED", QBOT_DAY, QBOT_HOUR, 32768, 1500, "*--time=1:30:00 is enough*--mem=3G would*"},
        {"COMPLETED", QBOT_DAY, 5, 32768, 10, "*\"fixes\": []*"},
    };
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    QbotRenderContext context = {.config = world->config, .templates = world->templates, .zone = zone};
    QbotSample sample = qbot_sample_new(START);
    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        QbotJobRecord record = {.family = 7,
                                .task = QBOT_NO_TASK,
                                .tasks = 1,
                                .state = QBOT_JOB_ENDED,
                                .state_name = cases[i].state,
                                .partition = "batch",
                                .nodes = "c1",
                                .start_time = START,
                                .end_time = START + cases[i].ran,
                                .time_limit = cases[i].limit,
                                .memory_asked = cases[i].asked,
                                .memory_used = cases[i].used};
        g_autoptr(GPtrArray) records = g_ptr_array_new();

        g_ptr_array_add(records, &record);

        g_autoptr(json_t) entry = qbot_explain_result(&context, survey->snapshot, records, TRUE);
        g_autofree char *text = json_dumps(entry, 0);

        if (!g_pattern_match_simple(cases[i].pattern, text))
            g_error("%s is not like %s", text, cases[i].pattern);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name, test) g_test_add("/watches/" name, World, NULL, set_up, test, tear_down)
    ADD("array", test_ten_thousand_failed_tasks_are_one_message);
    ADD("burst", test_failures_past_the_burst_wait_and_are_not_lost);
    ADD("private", test_a_watch_on_the_job_of_another_tells_nothing);
    ADD("vanished", test_a_job_that_vanished_waits_for_accounting);
    ADD("outage", test_a_long_outage_repeats_no_failure);
    ADD("last-run", test_only_the_last_run_of_a_requeued_job_counts);
    ADD("requeuing", test_a_job_that_is_being_requeued_has_not_started);
    ADD("advice", test_advice_stays_within_the_partition);
    return g_test_run();
}
