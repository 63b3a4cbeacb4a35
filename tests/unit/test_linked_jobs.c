/* Which other jobs `qbot why` must read before it believes the daemon's last poll. */
#include "bot/diagnose/linked_jobs.h"
#include "bot/sample/cluster.h"

#define NOW ((gint64)1800000000)

enum {
    TOO_MANY = -1
};

static QbotJob *
add_child(QbotSample *sample, const QbotJob *parent)
{
    QbotJob *child = qbot_sample_job(sample, sample->batch);
    g_autofree char *term = g_strdup_printf("afterok:%u(unfulfilled)", parent->id);

    qbot_sample_depend(sample, child, term);
    return child;
}

static int
count_linked(const QbotSurvey *survey, const QbotJob *job, gboolean whole_owner)
{
    const QbotJob *first = whole_owner ? qbot_snapshot_user(survey->snapshot, job->uid)->first_job : job;
    g_autoptr(GPtrArray) linked = qbot_linked_jobs(survey, first, whole_owner);

    return linked != NULL ? (int)linked->len : TOO_MANY;
}

static void
assert_chain(guint length, gboolean is_stuck, int of_root, int of_last)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *root = qbot_sample_job(&sample, sample.batch), *last = root;

    root->time_limit = is_stuck ? 3 * QBOT_DAY : QBOT_DAY;
    for (guint i = 1; i < length; i++)
        last = add_child(&sample, last);

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

    g_assert_cmpint(count_linked(survey, root, FALSE), ==, of_root);
    g_assert_cmpint(count_linked(survey, last, FALSE), ==, of_last);
    g_assert_cmpint(count_linked(survey, last, TRUE), ==, 0);
}

static void
test_chains(void)
{
    assert_chain(3, FALSE, 0, 2);
    assert_chain(9, TRUE, 8, 8);
    assert_chain(10, TRUE, TOO_MANY, TOO_MANY);
}

static void
test_a_singleton_needs_all_of_its_owners_jobs(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *job = qbot_sample_job(&sample, sample.batch);

    qbot_sample_depend(&sample, job, "singleton(unfulfilled)");

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

    g_assert_cmpint(count_linked(survey, job, FALSE), ==, TOO_MANY);
    g_assert_cmpint(count_linked(survey, job, TRUE), ==, 0);
}

static void
test_another_owners_job_is_named_only_if_slurm_shows_it(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *parent = qbot_sample_job(&sample, sample.batch), *job = add_child(&sample, parent);

    parent->uid++;

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

    g_assert_cmpint(count_linked(survey, job, TRUE), ==, 1);
    survey->snapshot->hidden_from_users = QBOT_HIDDEN_JOBS;
    g_assert_cmpint(count_linked(survey, job, TRUE), ==, TOO_MANY);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/linked-jobs/chains", test_chains);
    g_test_add_func("/linked-jobs/singleton", test_a_singleton_needs_all_of_its_owners_jobs);
    g_test_add_func("/linked-jobs/other-owner", test_another_owners_job_is_named_only_if_slurm_shows_it);
    return g_test_run();
}
