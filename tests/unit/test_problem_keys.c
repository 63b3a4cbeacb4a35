/* The store holds each problem's key and verdict. The literals here are those that release 1.0.0 writes, and
 * if one changed, owners would be told of their problems again after an upgrade. */
#include "bot/sample/causes.h"

#define NOW ((gint64)1800000000)

static void
assert_key(const QbotSurvey *survey, const char *expected)
{
    const QbotProblem *problem =
        qbot_survey_problem_of(survey, qbot_snapshot_job(survey->snapshot, QBOT_SAMPLE_FIRST_JOB));
    g_autofree char *seen = g_strdup_printf("%d %s", (int)problem->verdict, problem->key);

    g_assert_cmpstr(seen, ==, expected);
}

static void
test_the_key_of_each_cause(void)
{
    static const struct {
        QbotCause cause;
        const char *key;
    } rows[] = {
        {QBOT_CAUSE_DEPENDENCY_FAILED, "3 dependency-failed::4702"},
        {QBOT_CAUSE_SINGLETON_PARTS, "3 singleton-parts:"},
        {QBOT_CAUSE_INVALID_ACCOUNT, "3 invalid-account:chem"},
        {QBOT_CAUSE_INVALID_QOS, "3 invalid-qos:normal"},
        {QBOT_CAUSE_PARTITION_ACCESS, "3 partition-access:batch"},
        {QBOT_CAUSE_PARTITION_TIME_LIMIT, "3 partition-time-limit:batch"},
        {QBOT_CAUSE_NODE_COUNT_LOST, "3 node-count-lost:batch"},
        {QBOT_CAUSE_PARTITION_MAX_NODES, "3 partition-max-nodes:batch"},
        {QBOT_CAUSE_PARTITION_MIN_NODES, "3 partition-min-nodes:batch"},
        {QBOT_CAUSE_PARTITION_MEMORY_LIMIT, "3 partition-memory-limit:batch"},
        {QBOT_CAUSE_PARTITION_TOO_SMALL, "3 partition-too-small:batch"},
        {QBOT_CAUSE_RESERVATION_UNUSABLE, "3 reservation-unusable:course"},
        {QBOT_CAUSE_NAMED_NODE_UNFIT, "3 named-node-unfit:batch"},
        {QBOT_CAUSE_NO_NODE_FITS, "3 no-node-fits:batch:2"},
        {QBOT_CAUSE_TOO_FEW_NODES, "3 too-few-nodes:batch"},
        {QBOT_CAUSE_TOO_FEW_LICENCES, "3 too-few-licences:matlab"},
        {QBOT_CAUSE_LIMIT_TIME, "3 limit-time:normal:1"},
        {QBOT_CAUSE_LIMIT_EXCEEDED, "3 limit-exceeded:normal:32773"},
        {QBOT_CAUSE_LIMIT_MINIMUM, "3 limit-minimum:normal:16389"},
        {QBOT_CAUSE_BUDGET_TOO_SMALL, "3 budget-too-small:astro:57348"},
        {QBOT_CAUSE_NO_TIME_LIMIT, "3 no-time-limit:normal:12293"},
        {QBOT_CAUSE_RESERVATION_GAP, "3 reservation-gap:course"},
        {QBOT_CAUSE_MAINTENANCE, "2 maintenance:firmware"},
        {QBOT_CAUSE_PARTITION_DOWN, "2 partition-down:batch"},
        {QBOT_CAUSE_NODES_OUT_OF_SERVICE, "2 nodes-out-of-service:c2"},
        {QBOT_CAUSE_NODES_RESERVED, "2 nodes-reserved:course"},
        {QBOT_CAUSE_LICENCES_RESERVED, "2 licences-reserved:matlab"},
        {QBOT_CAUSE_BUDGET_SPENT, "2 budget-spent:astro:57348"},
        {QBOT_CAUSE_FAIR_SHARE_TOO_LOW, "2 fair-share-too-low:normal"},
        {QBOT_CAUSE_HELD_BY_STAFF, "3 held-by-staff:"},
        {QBOT_CAUSE_HELD_REQUEUE_LIMIT, "3 held-requeue-limit:"},
        {QBOT_CAUSE_HELD_AFTER_REQUEUE, "3 held-after-requeue:"},
        {QBOT_CAUSE_HELD_RESERVATION_DELETED, "3 held-reservation-deleted:"},
        {QBOT_CAUSE_HELD_BAD_CONSTRAINTS, "3 held-bad-constraints:"},
        {QBOT_CAUSE_ACCESS_RESTORED, "3 access-restored:"},
        {QBOT_CAUSE_HELD_BY_OWNER, "3 held-by-owner:"},
        {QBOT_CAUSE_DEPENDENCY_STUCK, "3 partition-time-limit:batch"},
        {QBOT_CAUSE_LIMIT_IN_USE, "1 limit-in-use:astro:40964"},
        {QBOT_CAUSE_BUDGET_CLAIMED, "1 budget-claimed:astro:57348"},
        {QBOT_CAUSE_LICENCES_IN_USE, "1 licences-in-use:matlab"},
        {QBOT_CAUSE_OTHER_REASON, "1 other-reason:BurstBufferStageIn"},
        {QBOT_CAUSE_QUEUE, "1 queue:batch"},
        {QBOT_CAUSE_SCRONTAB, "0 scrontab:"},
        {QBOT_CAUSE_BEGINS_LATER, "0 begins-later:"},
        {QBOT_CAUSE_DEPENDENCY_ALIVE, "0 dependency-alive:"},
        {QBOT_CAUSE_RESERVATION_AHEAD, "0 reservation-ahead:course"},
        {QBOT_CAUSE_ARRAY_THROTTLE, "0 array-throttle:"},
    };

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(QbotSurvey) survey = qbot_sample_with_cause(rows[i].cause, NOW);

        assert_key(survey, rows[i].key);
    }
}

typedef enum {
    IN_QOS,
    IN_ACCOUNT,
    IN_USER
} Holder;

static void
test_the_key_of_each_limit(void)
{
    static const struct {
        QbotLimitKind kind;
        int tres;
        Holder holder;
        const char *key;
    } rows[] = {
        {QBOT_LIMIT_WALL, QBOT_TRES_NONE, IN_QOS, "3 limit-time:normal:1"},
        {QBOT_LIMIT_PER_JOB, QBOT_TRES_CPU, IN_QOS, "3 limit-exceeded:normal:4101"},
        {QBOT_LIMIT_PER_NODE, QBOT_TRES_CPU, IN_QOS, "3 limit-exceeded:normal:8197"},
        {QBOT_LIMIT_MINUTES_PER_JOB, QBOT_TRES_CPU, IN_QOS, "3 limit-exceeded:normal:12293"},
        {QBOT_LIMIT_LEAST_PER_JOB, QBOT_TRES_CPU, IN_QOS, "3 limit-minimum:normal:16389"},
        {QBOT_LIMIT_USER_JOBS, QBOT_TRES_NONE, IN_QOS, "3 limit-exceeded:normal:20481"},
        {QBOT_LIMIT_ACCOUNT_JOBS, QBOT_TRES_NONE, IN_QOS, "3 limit-exceeded:normal:24577"},
        {QBOT_LIMIT_GROUP_JOBS, QBOT_TRES_NONE, IN_QOS, "3 limit-exceeded:normal:28673"},
        {QBOT_LIMIT_USER_TRES, QBOT_TRES_CPU, IN_QOS, "3 limit-exceeded:normal:32773"},
        {QBOT_LIMIT_ACCOUNT_TRES, QBOT_TRES_CPU, IN_QOS, "3 limit-exceeded:normal:36869"},
        {QBOT_LIMIT_GROUP_TRES, QBOT_TRES_CPU, IN_QOS, "3 limit-exceeded:normal:40965"},
        {QBOT_LIMIT_USER_RUN_MINUTES, QBOT_TRES_CPU, IN_QOS, "3 limit-exceeded:normal:45061"},
        {QBOT_LIMIT_ACCOUNT_RUN_MINUTES, QBOT_TRES_CPU, IN_QOS, "3 limit-exceeded:normal:49157"},
        {QBOT_LIMIT_GROUP_RUN_MINUTES, QBOT_TRES_CPU, IN_QOS, "3 limit-exceeded:normal:53253"},
        {QBOT_LIMIT_GROUP_MINUTES, QBOT_TRES_CPU, IN_QOS, "3 budget-too-small:normal:57349"},
        {QBOT_LIMIT_GROUP_WALL, QBOT_TRES_NONE, IN_QOS, "3 budget-too-small:normal:61441"},
        {QBOT_LIMIT_GROUP_TRES, QBOT_TRES_MEMORY, IN_ACCOUNT, "3 limit-exceeded:astro:40968"},
        {QBOT_LIMIT_GROUP_TRES, QBOT_TRES_NODE, IN_ACCOUNT, "3 limit-exceeded:astro:40976"},
        {QBOT_LIMIT_GROUP_TRES, QBOT_TRES_BILLING, IN_USER, "3 limit-exceeded:astro:40982"},
        {QBOT_LIMIT_GROUP_TRES, QBOT_SAMPLE_TRES_GPU, IN_USER, "3 limit-exceeded:astro:40986"},
    };

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotLimits *holders[] = {&sample.normal->limits, &sample.account->limits, &sample.own->limits};

        qbot_sample_ask_gpus(&sample, qbot_sample_job(&sample, sample.gpu), 1);
        qbot_sample_limit(&sample, holders[rows[i].holder], rows[i].kind, rows[i].tres,
                          rows[i].kind == QBOT_LIMIT_LEAST_PER_JOB ? 99 : 0);

        g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

        assert_key(survey, rows[i].key);
    }
}

static void
test_the_key_of_each_thing_that_nodes_lack(void)
{
    static const char *const keys[] = {
        "3 no-node-fits:batch:1",        "3 no-node-fits:batch:2",  "3 no-node-fits:batch:4",
        "3 no-node-fits:batch:8",        "3 no-node-fits:batch:16", "3 no-node-fits:batch:32",
        "3 partition-too-small:batch:1",
    };

    for (guint i = 0; i < G_N_ELEMENTS(keys); i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job = qbot_sample_job(&sample, sample.batch);

        if (i == 2)
            qbot_sample_ask_gpus(&sample, job, 1);

        QbotExtras *extras = qbot_sample_extras(&sample, job);

        qbot_sample_ask_size(job, i == 6 ? 9 : 1, i == 6 ? 9 : 1, i == 0 ? 20 : 1);
        job->size.memory.size = i == 1 ? 100000 : 100;
        job->size.memory_asked = TRUE;
        extras->features = qbot_features_parse(sample.snapshot->arena, i == 3 ? "amd" : NULL);
        extras->disk = i == 4 ? 100 : 0;
        extras->sockets_per_node = i == 5 ? 2 : 0;

        g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

        assert_key(survey, keys[i]);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/problem-keys/causes", test_the_key_of_each_cause);
    g_test_add_func("/problem-keys/limits", test_the_key_of_each_limit);
    g_test_add_func("/problem-keys/node-needs", test_the_key_of_each_thing_that_nodes_lack);
    return g_test_run();
}
