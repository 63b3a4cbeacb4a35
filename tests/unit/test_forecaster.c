/* The method, on made-up logs. */
#include "bot/forecast/score.h"

#include <math.h>

#define FIRST_SECOND 1799748000

static QbotLoggedJob
job_at(gint64 eligible, gint64 wait, guint32 cpus)
{
    return (QbotLoggedJob){.user = "ana",
                           .partition = "batch",
                           .eligible = (guint32)(FIRST_SECOND + eligible),
                           .start = (guint32)(FIRST_SECOND + eligible + wait),
                           .end = (guint32)(FIRST_SECOND + eligible + wait + QBOT_HOUR),
                           .time_limit = 2 * QBOT_HOUR,
                           .cpus = cpus,
                           .tasks = 1};
}

/* Small jobs wait about 20 minutes and large ones about 5 hours. From the job `slower` on, all wait 4 times
 * as long. Every time is a whole ten minutes, so that many events share a second. */
static QbotJobLog *
make_log(guint count, guint slower)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    QbotJobLog *log = qbot_job_log_new();

    for (guint i = 0; i < count; i++) {
        gboolean large = g_rand_boolean(random);
        double wait = (large ? 30 : 2) * (i >= slower ? 4 : 1) * exp(g_rand_double_range(random, -1, 1));
        QbotLoggedJob job =
            job_at((gint64)(i / 2) * 2 * QBOT_HOUR, llround(wait) * 10 * QBOT_MINUTE, large ? 64 : 1);

        job.id = i;
        qbot_job_log_add(log, &job);
    }
    return log;
}

static void
test_it_learns_and_follows_a_change(void)
{
    g_autoptr(QbotJobLog) log = make_log(700, 200);
    QbotScore score = {.since = qbot_job_log_at(log, 400)->eligible};

    qbot_replay(log, &(QbotReplayQuestion){0, qbot_score_add, &score}, 1);
    g_assert_cmpuint(score.earlier + score.inside + score.later, ==, 300);
    g_assert_cmpuint(score.inside, >=, 300 * 72 / 100);
    g_assert_cmpuint(score.inside, <=, 300 * 90 / 100);
    /* A forecast that knew the very distribution would be this close for 69% of them, and one that was blind
     * to the job's size for none. */
    g_assert_cmpuint(score.within_twice, >=, 300 * 50 / 100);
}

static void
keep_forecast(const QbotLoggedJob *job, const QbotWaitForecast *forecast, gpointer forecasts)
{
    if (forecast != NULL)
        ((QbotWaitForecast *)forecasts)[job->id] = *forecast;
}

/* The starts of the very second in which a job is asked about are unknown too. */
static void
test_it_knows_only_the_past(gconstpointer after_seconds)
{
    enum {
        JOBS = 120,
        LAST = 91
    };
    g_autoptr(QbotJobLog) log = make_log(JOBS, JOBS), early = qbot_job_log_new();
    gint64 after = GPOINTER_TO_INT(after_seconds), now = qbot_job_log_at(log, LAST)->eligible + after;
    QbotWaitForecast whole[JOBS] = {0}, cut[JOBS] = {0};
    guint compared = 0;

    for (guint i = 0; i <= LAST; i++) {
        QbotLoggedJob job = *qbot_job_log_at(log, i);

        job.start = job.start < now ? job.start : 0;
        job.end = job.end <= now ? job.end : 0;
        qbot_job_log_add(early, &job);
    }
    early->until = now;
    qbot_replay(log, &(QbotReplayQuestion){after, keep_forecast, whole}, 1);
    qbot_replay(early, &(QbotReplayQuestion){after, keep_forecast, cut}, 1);
    for (guint i = 0; i <= LAST; i++) {
        g_assert_cmpint(cut[i].earliest, ==, whole[i].earliest);
        g_assert_cmpint(cut[i].likely, ==, whole[i].likely);
        g_assert_cmpint(cut[i].latest, ==, whole[i].latest);
        compared += cut[i].basis > 0;
    }
    g_assert_cmpuint(compared, >, 20);
}

static void
run_job(QbotForecaster *forecaster, gint64 eligible, gint64 wait)
{
    QbotLoggedJob job = job_at(eligible, wait, 1);

    qbot_forecaster_advance(forecaster, job.eligible);

    QbotWaiter *waiter = qbot_forecaster_arrive(forecaster, &job);

    qbot_forecaster_advance(forecaster, job.start);
    qbot_forecaster_start(forecaster, waiter, &job);
    qbot_forecaster_leave(forecaster, waiter);
    qbot_forecaster_advance(forecaster, job.end);
    qbot_forecaster_end(forecaster, &job);
}

static void
test_too_little_history_gives_no_forecast(void)
{
    g_autoptr(QbotForecaster) forecaster = qbot_forecaster_new();
    QbotLoggedJob job = job_at(40 * QBOT_DAY, 0, 1);
    QbotWaitForecast forecast;

    for (gint64 day = 0; day < 20; day++) {
        g_assert_false(qbot_forecaster_predict_new(forecaster, &job, job.eligible, &forecast));
        run_job(forecaster, day * QBOT_DAY, 10 * QBOT_MINUTE);
    }
    g_assert_true(qbot_forecaster_predict_new(forecaster, &job, job.eligible, &forecast));
    g_assert_cmpuint(forecast.basis, ==, 20);
    /* No job has ever waited this long. */
    g_assert_false(qbot_forecaster_predict_new(forecaster, &job, job.eligible + QBOT_HOUR, &forecast));
}

static void
test_it_learns_from_jobs_that_still_wait(void)
{
    g_autoptr(QbotForecaster) forecaster = qbot_forecaster_new();
    QbotWaiter *waiters[40];
    QbotLoggedJob job;
    QbotWaitForecast forecast;

    for (gint64 i = 0; i < 40; i++)
        run_job(forecaster, i * 2 * QBOT_HOUR, 10 * QBOT_MINUTE);
    for (guint i = 0; i < G_N_ELEMENTS(waiters); i++) {
        job = job_at((gint64)(40 + i) * 2 * QBOT_HOUR, 0, 1);
        qbot_forecaster_advance(forecaster, job.eligible);
        waiters[i] = qbot_forecaster_arrive(forecaster, &job);
    }
    g_assert_true(qbot_forecaster_predict_new(forecaster, &job, job.eligible, &forecast));
    g_assert_cmpint(forecast.likely, >, 12 * QBOT_HOUR);
    g_assert_true(qbot_waiter_is_overdue(waiters[0], job.eligible));
    g_assert_false(qbot_waiter_is_overdue(waiters[39], job.eligible + 50 * QBOT_MINUTE));
    for (guint i = 0; i < G_N_ELEMENTS(waiters); i++)
        qbot_forecaster_leave(forecaster, waiters[i]);
}

static void
test_the_list_counts_those_ahead(void)
{
    enum {
        JOBS = 500
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    QbotWaitingList list = {0};
    QbotListPlace places[JOBS];
    guint32 tasks[JOBS];

    for (guint added = 0; added < JOBS; added++) {
        guint32 ahead = 0;

        tasks[added] = (guint32)g_rand_int_range(random, 1, 4);
        qbot_waiting_list_add(&list, &places[added], tasks[added]);
        for (guint i = 0; i <= added; i++) {
            if (tasks[i] > 0 && g_rand_int_range(random, 0, 9) == 0) {
                qbot_waiting_list_remove(&list, &places[i], 1);
                tasks[i]--;
            }
            if (tasks[i] > 0 && ahead == 0)
                g_assert_true(qbot_waiting_list_first(&list) == &places[i]);
            if (tasks[i] > 0)
                g_assert_cmpuint(qbot_waiting_list_ahead(&list, &places[i]), ==, ahead);
            ahead += tasks[i];
        }
        g_assert_cmpuint(list.tasks, ==, ahead);
    }
    qbot_waiting_list_clear(&list);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/forecaster/learns", test_it_learns_and_follows_a_change);
    g_test_add_data_func("/forecaster/only-the-past/at-once", NULL, test_it_knows_only_the_past);
    g_test_add_data_func("/forecaster/only-the-past/later", GINT_TO_POINTER(1200),
                         test_it_knows_only_the_past);
    g_test_add_func("/forecaster/too-little", test_too_little_history_gives_no_forecast);
    g_test_add_func("/forecaster/still-waiting", test_it_learns_from_jobs_that_still_wait);
    g_test_add_func("/forecaster/list", test_the_list_counts_those_ahead);
    return g_test_run();
}
