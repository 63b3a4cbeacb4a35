/* Which stuck jobs `qbot why` may explain from the daemon's last poll. */
#include "bot/cluster/finish.h"
#include "bot/diagnose/outdated.h"
#include "bot/sample/cluster.h"

#define NOW ((gint64)1800000000)

static const QbotUnchanged SMALL_CLUSTER = {.partitions = TRUE, .nodes = TRUE, .reservations = TRUE};
static const QbotUnchanged LARGE_CLUSTER = {.partitions = TRUE};
static const QbotUnchanged NOTHING = {0};

typedef void Shape(QbotSample *sample, QbotJob *job);

static gboolean
is_answered_from_poll(Shape *shape, QbotUnchanged unchanged)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *job = qbot_sample_job(&sample, sample.batch);

    shape(&sample, job);
    qbot_snapshot_finish(sample.snapshot);

    g_autoptr(QbotSurvey) survey = qbot_survey_new(sample.snapshot, NULL);

    g_assert_cmpint(qbot_survey_problem_of(survey, job)->verdict, ==, QBOT_VERDICT_NEVER);
    return !qbot_needs_fresh_diagnosis(survey, job, unchanged, NOW);
}

static void
held(G_GNUC_UNUSED QbotSample *sample, QbotJob *job)
{
    job->priority = 0;
    job->reason = "JobHeldUser";
}

static void
too_long(G_GNUC_UNUSED QbotSample *sample, QbotJob *job)
{
    job->time_limit = 3 * QBOT_DAY;
}

static void
too_wide(G_GNUC_UNUSED QbotSample *sample, QbotJob *job)
{
    qbot_sample_ask_size(job, 0, 1, 40);
}

static void
test_only_what_the_caller_compares_counts(void)
{
    g_assert_true(is_answered_from_poll(held, NOTHING));
    g_assert_true(is_answered_from_poll(too_long, LARGE_CLUSTER));
    g_assert_false(is_answered_from_poll(too_long, NOTHING));
    g_assert_true(is_answered_from_poll(too_wide, SMALL_CLUSTER));
    g_assert_false(is_answered_from_poll(too_wide, LARGE_CLUSTER));
}

static void
over_a_limit(QbotSample *sample, G_GNUC_UNUSED QbotJob *job)
{
    qbot_sample_limit(sample, &sample->normal->limits, QBOT_LIMIT_WALL, QBOT_TRES_NONE, 10);
}

static void
over_a_limit_that_slurm_names(QbotSample *sample, QbotJob *job)
{
    over_a_limit(sample, job);
    job->reason = "QOSMaxWallDurationPerJobLimit";
}

static void
named_in_two_partitions(QbotSample *sample, QbotJob *job)
{
    over_a_limit_that_slurm_names(sample, job);
    job->partitions = qbot_arena_list(sample->snapshot->arena);
    g_ptr_array_add(job->partitions, sample->batch);
    g_ptr_array_add(job->partitions, sample->longer);
}

static void
test_slurms_reason_confirms_a_limit(void)
{
    g_assert_false(is_answered_from_poll(over_a_limit, SMALL_CLUSTER));
    g_assert_true(is_answered_from_poll(over_a_limit_that_slurm_names, NOTHING));
    g_assert_false(is_answered_from_poll(named_in_two_partitions, SMALL_CLUSTER));
}

static void
too_long_over_a_limit(QbotSample *sample, QbotJob *job)
{
    over_a_limit(sample, job);
    too_long(sample, job);
}

static void
over_a_limit_in_maintenance(QbotSample *sample, QbotJob *job)
{
    over_a_limit(sample, job);
    qbot_sample_reserve(sample, "work", "c1,c2,c3,c4", 60, QBOT_DAY)->maintenance = TRUE;
}

static void
test_one_cause_must_bear_out_the_verdict(void)
{
    g_assert_true(is_answered_from_poll(too_long_over_a_limit, SMALL_CLUSTER));
    g_assert_false(is_answered_from_poll(too_long_over_a_limit, NOTHING));
    g_assert_false(is_answered_from_poll(over_a_limit_in_maintenance, SMALL_CLUSTER));
}

/* The job is too long to end before maintenance, so its fix is a time limit that ends within the gap. */
static gboolean
gap_is_outdated(gint64 gap, gint64 age)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *job = qbot_sample_job(&sample, sample.batch);
    QbotReservation *work = qbot_sample_reserve(&sample, "work", NULL, gap, QBOT_DAY);

    work->nodes = sample.batch->nodes;
    work->maintenance = TRUE;
    job->time_limit = gap + QBOT_MINUTE;

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

    g_assert_cmpstr(qbot_survey_problem_of(survey, job)->cause, ==, "maintenance");
    return qbot_needs_fresh_diagnosis(survey, job, (QbotUnchanged){TRUE, TRUE, TRUE}, NOW + age);
}

static void
test_a_time_limit_must_still_fit_its_gap(void)
{
    g_assert_false(gap_is_outdated(20 * QBOT_MINUTE, QBOT_MINUTE));
    g_assert_true(gap_is_outdated(20 * QBOT_MINUTE, 3 * QBOT_MINUTE));
    g_assert_false(gap_is_outdated(QBOT_DAY, 30 * QBOT_MINUTE));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/outdated/compared", test_only_what_the_caller_compares_counts);
    g_test_add_func("/outdated/one-cause", test_one_cause_must_bear_out_the_verdict);
    g_test_add_func("/outdated/reason", test_slurms_reason_confirms_a_limit);
    g_test_add_func("/outdated/gap", test_a_time_limit_must_still_fit_its_gap);
    return g_test_run();
}
