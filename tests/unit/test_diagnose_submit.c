/* The rules and the search for fixes, on a job that is not in the queue. */
#include "bot/diagnose/fix/search.h"
#include "bot/diagnose/queue/queue.h"
#include "bot/sample/cluster.h"

#define NOW ((gint64)1800000000)

static QbotJob *
unsubmitted_job(QbotSample *sample)
{
    QbotJob *job = qbot_sample_job(sample, sample->batch);

    g_ptr_array_remove(sample->snapshot->jobs, job);
    return job;
}

static const char *
cause_of(const QbotSurvey *survey, const QbotJob *job, QbotBound bound, QbotAction action)
{
    g_autoptr(QbotArena) details = qbot_arena_create();
    QbotFindings findings;
    QbotRuleContext c = {
        .job = job, .bound = bound, .action = action, .details = details, .findings = &findings};

    qbot_queue_judge(survey->queue, &c);
    return qbot_cause_name(qbot_findings_worst(&findings)->key.cause);
}

static void
test_a_submission_gets_a_verdict_and_fixes(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *job = unsubmitted_job(&sample);
    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);
    g_autoptr(QbotArena) arena = qbot_arena_create();

    job->time_limit = 3 * QBOT_DAY;
    g_assert_cmpstr(cause_of(survey, job, QBOT_OPTIMISTIC, QBOT_ACTION_SUBMIT), ==, "partition-time-limit");

    QbotChanges changes =
        qbot_find_changes(survey->fix_context, job, QBOT_ACTION_SUBMIT, QBOT_VERDICT_BLOCKED, arena);

    g_assert_cmpuint(changes.count, ==, 2);
    g_assert_true(changes.items[0].partition == sample.longer);
    g_assert_cmpint(changes.items[1].values[QBOT_ADJUST_TIME], ==, 2 * QBOT_DAY);
}

static void
test_the_bound_decides_a_doubt(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *job = unsubmitted_job(&sample);

    /* The job is within the limit on c1, and over it on m1. */
    sample.batch->nodes = qbot_sample_nodes(&sample, "c1,m1");
    job->size.exclusive = TRUE;
    qbot_sample_limit(&sample, &sample.normal->limits, QBOT_LIMIT_PER_JOB, QBOT_TRES_CPU, 16);

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

    g_assert_cmpstr(cause_of(survey, job, QBOT_OPTIMISTIC, QBOT_ACTION_SUBMIT), ==, "queue");
    g_assert_cmpstr(cause_of(survey, job, QBOT_PESSIMISTIC, QBOT_ACTION_SUBMIT), ==, "limit-exceeded");
}

static void
test_some_checks_are_made_only_at_submission(void)
{
    static const char *const causes[] = {"limit-exceeded", "partition-access", "invalid-account"};

    for (guint i = 0; i < G_N_ELEMENTS(causes); i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job = unsubmitted_job(&sample);

        qbot_sample_limit(&sample, &sample.normal->limits, QBOT_LIMIT_USER_SUBMITTED, QBOT_TRES_NONE,
                          i == 0 ? 0 : 1);
        sample.batch->submit_hosts = i == 1 ? "login1" : NULL;
        job->association = i == 2 ? NULL : job->association;

        g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

        g_assert_cmpstr(cause_of(survey, job, QBOT_OPTIMISTIC, QBOT_ACTION_QUEUED), ==, "queue");
        g_assert_cmpstr(cause_of(survey, job, QBOT_OPTIMISTIC, QBOT_ACTION_SUBMIT), ==, causes[i]);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/submit/verdict-and-fixes", test_a_submission_gets_a_verdict_and_fixes);
    g_test_add_func("/submit/bound", test_the_bound_decides_a_doubt);
    g_test_add_func("/submit/action", test_some_checks_are_made_only_at_submission);
    return g_test_run();
}
