/* What the daemon's history makes of a series of polls. Times are minutes after the first. */
#include "bot/alert/period_report.h"
#include "bot/daemon/history.h"
#include "bot/sample/cluster.h"
#include "bot/store/past_jobs.h"
#include "tests/unit/expect.h"

#define FIRST_POLL 1799748000
#define AT(minute) (FIRST_POLL + (minute)*QBOT_MINUTE)

/* A job as a poll lists it. A time of 0 is "not yet". */
typedef struct {
    guint32 id;
    gint64 eligible, start, end;
    guint32 family, tasks;
    gboolean held, too_long;
} Listed;

typedef struct {
    QbotStore *store;
    QbotHistory *history;
    QbotSurvey *survey;
} Fixture;

static void
set_up(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    *f = (Fixture){.store = qbot_store_open(":memory:", NULL)};
    f->history = qbot_history_new(f->store);
}

static void
tear_down(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_clear_pointer(&f->survey, qbot_survey_unref);
    qbot_history_free(f->history);
    qbot_store_close(f->store);
}

static void
restart(Fixture *f)
{
    qbot_history_free(f->history);
    f->history = qbot_history_new(f->store);
}

static void
list_job(QbotSample *sample, const Listed *listed)
{
    static const QbotRun run = {.nodes = "c1"};
    QbotJob *job = qbot_sample_job(sample, sample->batch);

    job->id = listed->id;
    job->is_array = listed->family != 0;
    job->family = job->is_array ? listed->family : listed->id;
    job->tasks = MAX(listed->tasks, 1);
    job->task = job->is_array && listed->tasks == 0 ? listed->id : QBOT_NO_TASK;
    job->submit_time = job->waiting_since = AT(listed->eligible);
    job->state = listed->end != 0 ? QBOT_JOB_ENDED : listed->start != 0 ? QBOT_JOB_RUNNING : QBOT_JOB_PENDING;
    job->run = listed->start != 0 ? &run : NULL;
    job->start_time = listed->start != 0 ? AT(listed->start) : 0;
    job->end_time = AT(listed->end);
    job->priority = listed->held ? 0 : 1000;
    job->reason = listed->held ? "JobHeldUser" : listed->too_long ? "PartitionTimeLimit" : "Priority";
    job->time_limit = listed->too_long ? 3 * QBOT_DAY : QBOT_HOUR;
}

static void
poll_list(Fixture *f, gint64 minute, const Listed *jobs)
{
    QbotSample sample = qbot_sample_new(AT(minute));

    for (; jobs->id != 0; jobs++)
        list_job(&sample, jobs);
    g_clear_pointer(&f->survey, qbot_survey_unref);
    f->survey = qbot_sample_survey(&sample);
    g_assert_true(qbot_history_update(f->history, f->survey, NULL));
}

#define POLL(minute, ...) poll_list(f, minute, (const Listed[]){__VA_ARGS__, {0}})

static int
minute_of(guint32 time)
{
    return time != 0 ? (int)((time - FIRST_POLL) / QBOT_MINUTE) : 0;
}

/* Each stored job as "id:eligible,start,end", and "xN" for several tasks. */
static void
assert_stored(const Fixture *f, const char *expected)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(f->store);
    g_autoptr(QbotJobLog) log = qbot_past_jobs_load(transaction, 0);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < log->jobs->len; i++) {
        const QbotLoggedJob *job = qbot_job_log_at(log, i);

        g_string_append_printf(text, "%s%u:%d,%d,%d", i > 0 ? " " : "", job->id, minute_of(job->eligible),
                               minute_of(job->start), minute_of(job->end));
        if (job->tasks > 1)
            g_string_append_printf(text, "x%u", job->tasks);
    }
    assert_text(g_string_free(text, FALSE), expected);
}

static void
test_starts_ends_and_cancellations(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    POLL(10, {1, 1}, {2, 2}, {3, 9});
    assert_stored(f, "");
    /* Job 4 comes and goes between the polls, and job 3 is cancelled too soon to say anything. */
    POLL(20, {1, 1, 12}, {2, 2, 0, 15}, {3, 9, 0, 11}, {4, 13, 14, 16});
    assert_stored(f, "1:1,12,0 4:13,14,16 2:2,0,15");
    POLL(30, {1, 1, 12, 25}, {4, 13, 14, 16});
    POLL(40, {0});
    assert_stored(f, "1:1,12,25 4:13,14,16 2:2,0,15");
}

static void
test_time_that_a_job_was_stuck_is_no_wait(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    POLL(10, {1, 1, .too_long = TRUE});
    POLL(500, {1, 1, .too_long = TRUE});
    POLL(501, {1, 1});
    POLL(510, {1, 1, 505});
    assert_stored(f, "1:500,505,0");
}

static void
test_a_requeued_job_waits_again(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    POLL(10, {1, 1, 5});
    POLL(20, {1, 18});
    POLL(30, {1, 18, 25});
    assert_stored(f, "1:1,5,20 1:18,25,0");
}

static void
test_a_start_that_moves_while_nodes_boot(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    POLL(10, {1, 1, 5});
    POLL(20, {1, 1, 12});
    assert_stored(f, "1:1,5,0");
}

static void
test_arrays(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    POLL(10, {1, 1, .family = 1, .tasks = 10});
    POLL(20, {1, 1, .family = 1, .tasks = 7}, {2, 1, 12, .family = 1}, {3, 1, 13, 14, 1},
         {4, 1, .family = 1});
    POLL(30, {1, 1, .family = 1, .tasks = 7}, {2, 1, 12, .family = 1}, {4, 1, 22, .family = 1});
    POLL(40, {1, 1, 0, 35, 1, 7}, {2, 1, 12, 35, 1}, {4, 1, 22, 35, 1});
    assert_stored(f, "2:1,12,35 3:1,13,14 4:1,22,35 1:1,0,35x7");
}

static void
test_a_restart_keeps_jobs_and_forecasts(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    const Listed waiting = {1000, 6000};
    QbotWaitForecast before, after;

    for (guint32 id = 1; id < 60; id++) {
        gint64 minute = 100 * (gint64)id;

        POLL(minute + 90, {id, minute, minute + 10 + (gint64)id % 7 * 10, minute + 80});
    }
    POLL(6010, waiting);

    QbotLoggedJob request = qbot_describe_pending(f->survey, f->survey->snapshot->jobs->pdata[0]);
    QbotForecastSource *source = f->survey->forecasts;

    g_assert_cmpint(source->predict(source, &request, AT(6010), &before), ==, QBOT_FORECAST_GIVEN);
    restart(f);
    POLL(6010, waiting);
    request = qbot_describe_pending(f->survey, f->survey->snapshot->jobs->pdata[0]);
    source = f->survey->forecasts;
    g_assert_cmpint(source->predict(source, &request, AT(6010), &after), ==, QBOT_FORECAST_GIVEN);
    g_assert_cmpuint(after.basis, ==, before.basis);
    g_assert_cmpfloat_with_epsilon((double)after.likely / (double)before.likely, 1, 0.01);
    g_assert_cmpint(after.likely, >, 15 * QBOT_MINUTE);
    g_assert_cmpint(after.likely, <, QBOT_HOUR);
}

static void
test_jobs_that_end_while_the_daemon_is_away(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    POLL(10, {1, 1, 2}, {2, 1, 3});
    restart(f);
    POLL(200, {2, 1, 3, 30});
    assert_stored(f, "1:1,2,62 2:1,3,30");
}

static Listed
random_job(GRand *random, guint32 id, gint64 minute)
{
    Listed job = {.id = id, .eligible = minute + g_rand_int_range(random, -30, 2), .family = id <= 4 ? 1 : 0};

    job.tasks = id == 1 ? (guint32)g_rand_int_range(random, 0, 5) : 0;
    job.start = g_rand_int_range(random, 0, 3) == 0 ? minute + g_rand_int_range(random, -30, 2) : 0;
    job.end = g_rand_int_range(random, 0, 5) == 0 ? minute + g_rand_int_range(random, -30, 2) : 0;
    job.held = g_rand_int_range(random, 0, 8) == 0;
    return job;
}

/* Slurm may lose its state, reuse an id, or run on a host whose clock differs. */
static void
test_any_series_of_polls_gives_a_sound_history(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    gint64 minute = 1000;

    for (guint poll = 0; poll < 250; poll++) {
        Listed jobs[8] = {0};
        guint count = 0;

        minute += g_rand_int_range(random, 0, 50) == 0 ? -15 : g_rand_int_range(random, -1, 9);
        for (guint32 id = 1; id < G_N_ELEMENTS(jobs); id++) {
            if (g_rand_int_range(random, 0, 6) > 0)
                jobs[count++] = random_job(random, id, minute);
        }
        poll_list(f, minute, jobs);
    }

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(f->store);
    g_autoptr(QbotJobLog) log = qbot_past_jobs_load(transaction, 0);

    g_assert_cmpuint(log->jobs->len, >, 100);
    for (guint i = 0; i < log->jobs->len; i++) {
        const QbotLoggedJob *job = qbot_job_log_at(log, i);

        g_assert_cmpuint(job->eligible, <=, qbot_wait_ended_at(job));
        g_assert_true(job->end == 0 || job->end >= job->start);
    }
}

static void
test_the_history_is_bounded(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autoptr(QbotJobLog) log = qbot_job_log_new();
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(f->store);

    for (guint32 i = 1; i <= QBOT_HISTORY_JOBS + 10; i++)
        qbot_job_log_add(log,
                         &(QbotLoggedJob){NULL, "ana", "batch", i, FIRST_POLL, FIRST_POLL + i, .tasks = 1});
    qbot_past_jobs_save(transaction, log);
    qbot_past_jobs_prune(transaction, AT(10000));
    g_assert_cmpint(qbot_past_jobs_oldest(transaction), ==, FIRST_POLL + 11);
    qbot_past_jobs_prune(transaction, FIRST_POLL + QBOT_HISTORY_DAYS * QBOT_DAY + 500);
    g_assert_cmpint(qbot_past_jobs_oldest(transaction), ==, FIRST_POLL + 500);
}

static void
assert_members(const json_t *row, const char *expected)
{
    g_autoptr(json_t) members = json_loads(expected, 0, NULL);
    const char *key = NULL;
    json_t *value = NULL;

    g_assert_nonnull(members);
    json_object_foreach (members, key, value) {
        if (!json_equal(json_object_get(row, key), value))
            g_error("%s is not as expected in %s", key, json_dumps(row, 0));
    }
}

static void
test_the_report_on_a_period(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    const Listed still = {4, 1, .family = 4, .tasks = 5, .too_long = TRUE};

    POLL(5, {9, 1, .held = TRUE});
    POLL(10, {1, 1, .too_long = TRUE}, {2, 1, .too_long = TRUE}, {3, 1, .held = TRUE}, still);
    restart(f);
    POLL(20, {1, 1, 15}, {2, 1, 0, 12}, {3, 1, .too_long = TRUE}, still);
    POLL(60, {3, 1, 50}, still);

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(f->store);
    g_autoptr(json_t) report = qbot_period_report_build(transaction, AT(11), AT(60), TRUE);
    const json_t *causes = json_object_get(report, "causes");

    assert_members(json_object_get(report, "total"),
                   "{\"jobs\": 8, \"users\": 1, \"mended\": 2, \"cancelled\": 1,"
                   " \"still_stuck\": 5, \"told_users\": 0}");
    g_assert_cmpuint(json_array_size(causes), ==, 2);
    assert_members(json_array_get(causes, 0), "{\"cause\": \"partition-time-limit\", \"subject\": \"batch\","
                                              " \"jobs\": 8, \"job_ids\": [\"1\", \"2\", \"3\", \"4\"]}");
    assert_members(json_array_get(causes, 1), "{\"cause\": \"held-by-owner\", \"changed_cause\": 1}");
    assert_members(
        json_array_get(json_object_get(report, "waits"), 0),
        "{\"partition\": \"batch\", \"jobs\": 2, \"median_wait_seconds\": 840, \"p90_wait_seconds\": 1800}");
}

#define ADD(name, test) g_test_add("/history/" name, Fixture, NULL, set_up, test, tear_down)

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD("starts-and-ends", test_starts_ends_and_cancellations);
    ADD("stuck-is-no-wait", test_time_that_a_job_was_stuck_is_no_wait);
    ADD("requeue", test_a_requeued_job_waits_again);
    ADD("booting", test_a_start_that_moves_while_nodes_boot);
    ADD("arrays", test_arrays);
    ADD("restart", test_a_restart_keeps_jobs_and_forecasts);
    ADD("away", test_jobs_that_end_while_the_daemon_is_away);
    ADD("any-polls", test_any_series_of_polls_gives_a_sound_history);
    ADD("bounded", test_the_history_is_bounded);
    ADD("report", test_the_report_on_a_period);
    return g_test_run();
}
