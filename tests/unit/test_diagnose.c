/* The rules and fixes, on the sample cluster. What Slurm makes of them is for tests/e2e/diagnosis/. */
#include "bot/cluster/finish.h"
#include "bot/message/explain.h"
#include "bot/sample/causes.h"
#include "notifiers/notifier.h"

#include <string.h>

#define NOW ((gint64)1800000000)

static QbotRenderContext context;

static const char *
text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_t *
explain(const QbotSurvey *survey, guint32 job, QbotExplainFlags flags)
{
    return qbot_explain_id(&context, survey, &(QbotJobId){.job = job, .task = QBOT_NO_TASK}, flags);
}

/* As in "never | unblocks: COMMAND; COMMAND | cancels: COMMAND". Advice is left out. */
static char *
outline(const json_t *entry)
{
    GString *text = g_string_new(text_of(entry, "verdict"));
    const json_t *fix = NULL, *command = NULL;
    gsize i = 0, j = 0;

    json_array_foreach (json_object_get(entry, "fixes"), i, fix) {
        json_array_foreach (json_object_get(fix, "commands"), j, command) {
            if (j == 0)
                g_string_append_printf(text, " | %s:", text_of(fix, "effect"));
            g_string_append_printf(text, "%s %s", j > 0 ? ";" : "", json_string_value(command));
        }
    }
    return g_string_free(text, FALSE);
}

static void
assert_answer(const QbotSurvey *survey, guint32 job, QbotExplainFlags flags, const char *pattern)
{
    g_autoptr(json_t) entry = explain(survey, job, flags);
    g_autofree char *seen = outline(entry);

    if (!g_pattern_match_simple(pattern, seen))
        g_error("job %u: \"%s\" is not \"%s\"", job, seen, pattern);
}

/* Surveys the sample, and checks its first job. */
static void
assert_first(QbotSample *sample, QbotExplainFlags flags, const char *pattern)
{
    g_autoptr(QbotSurvey) survey = qbot_sample_survey(sample);

    assert_answer(survey, QBOT_SAMPLE_FIRST_JOB, flags, pattern);
}

/* Surveys the sample, and checks the words of its first job's first finding. */
static void
assert_first_says(QbotSample *sample, const char *pattern)
{
    g_autoptr(QbotSurvey) survey = qbot_sample_survey(sample);
    g_autoptr(json_t) entry = explain(survey, QBOT_SAMPLE_FIRST_JOB, 0);
    const char *text = text_of(json_array_get(json_object_get(entry, "findings"), 0), "text");

    if (!g_pattern_match_simple(pattern, text))
        g_error("\"%s\" is not \"%s\"", text, pattern);
}

static QbotJob *
too_long(QbotSample *sample)
{
    QbotJob *job = qbot_sample_job(sample, sample->batch);

    job->time_limit = 3 * QBOT_DAY;
    return job;
}

static void
assert_well_worded(const char *text)
{
    /* A value that is missing leaves a hole of one of these forms. */
    g_assert_nonnull(text);
    if (*text == '\0' || g_regex_match_simple("\\S  | [,.;:)]|\\(\\)|\"\"|\\{\\{|[,;:] *[,.;]", text, 0, 0))
        g_error("badly worded: %s", text);
}

static void
test_each_cause_has_a_sample_and_words(void)
{
    for (QbotCause cause = 0; cause < QBOT_CAUSE_COUNT; cause++) {
        g_autoptr(QbotSurvey) survey = qbot_sample_with_cause(cause, NOW);
        g_autoptr(json_t) entry = explain(survey, QBOT_SAMPLE_FIRST_JOB, 0);
        const json_t *item = NULL;
        gboolean found = FALSE;
        gsize i = 0;

        assert_well_worded(text_of(entry, "summary"));
        json_array_foreach (json_object_get(entry, "findings"), i, item) {
            found |= strcmp(text_of(item, "cause"), qbot_cause_name(cause)) == 0;
            assert_well_worded(text_of(item, "text"));
        }
        json_array_foreach (json_object_get(entry, "fixes"), i, item)
            assert_well_worded(text_of(item, "text"));
        if (!found)
            g_error("the sample for %s does not show it", qbot_cause_name(cause));
    }
}

static void
test_similar_jobs_get_one_short_command(void)
{
    QbotSample sample = qbot_sample_new(NOW);

    for (int i = 0; i < 200; i++)
        too_long(&sample);
    assert_first(
        &sample, QBOT_EXPLAIN_WHOLE_PROBLEM,
        "never | unblocks: scontrol update JobId=$(seq -s, 4701 4900) Partition=long | unblocks: * | "
        "cancels: scancel $(seq 4701 4900)");
}

static void
test_scattered_jobs_are_left_to_qbot_fix(void)
{
    QbotSample sample = qbot_sample_new(NOW);

    for (int i = 0; i < 1000; i++)
        too_long(&sample)->time_limit = i % 2 == 0 ? 3 * QBOT_DAY : QBOT_HOUR;

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

    assert_answer(survey, 4701, QBOT_EXPLAIN_WHOLE_PROBLEM,
                  "never | unblocks: qbot fix 4701 --all --pick 1 | *--pick 3");
    assert_answer(survey, 4701, QBOT_EXPLAIN_WHOLE_PROBLEM | QBOT_EXPLAIN_NO_SHELL,
                  "never | unblocks: scontrol update JobId=4701,4703,*,5699 Partition=long | *");
}

static void
test_a_job_that_differs_is_not_cut_on_the_side(void)
{
    QbotSample sample = qbot_sample_new(NOW);

    too_long(&sample);
    /* This one is too wide for long, and a fix that reads as harmless must not cut it. */
    qbot_sample_ask_size(too_long(&sample), 3, 3, 1);
    assert_first(&sample, QBOT_EXPLAIN_WHOLE_PROBLEM,
                 "never | unblocks: scontrol update JobId=4701 Partition=long | "
                 "unblocks: scontrol update JobId=4701,4702 TimeLimit=2-00:00:00 | *");
}

static void
test_a_deep_chain_is_one_problem(void)
{
    enum {
        DEPTH = 50000
    };
    QbotSample sample = qbot_sample_new(NOW);
    const QbotJob *last = too_long(&sample);

    for (int i = 0; i < DEPTH; i++) {
        g_autofree char *term = g_strdup_printf("afterok:%u(unfulfilled)", last->id);
        QbotJob *job = qbot_sample_job(&sample, sample.batch);

        qbot_sample_depend(&sample, job, term);
        last = job;
    }

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

    g_assert_cmpuint(survey->problems->len, ==, 1);
    g_assert_cmpuint(((const QbotProblem *)survey->problems->pdata[0])->tasks, ==, DEPTH + 1);
    assert_answer(survey, last->id, 0, "never | unblocks: scontrol update JobId=4701 Partition=long | *");
}

static void
test_dependencies_on_stuck_jobs(void)
{
    static const char *const rows[][2] = {
        {"afterok:4702(unfulfilled)?afterok:4703(unfulfilled)", "scheduled"},
        {"afterok:4702(unfulfilled)?afterok:9(failed)", "never | unblocks: scontrol update JobId=4702 *"},
        {"afterok:9(failed),afterany:4703(unfulfilled)",
         "never | unblocks: * JobId=4701 Dependency=afterany:4703 | *"},
        {"afternotok:4702(unfulfilled)",
         "never | unblocks: scontrol update JobId=4701 Dependency= | cancels: *"},
        {"afterok:4704(unfulfilled)", "blocked*"},
        {"afterok:4704(unfulfilled)?afterok:4702(unfulfilled)", "blocked*"},
        {"afterok:4705(unfulfilled)",
         "never | unblocks: scontrol update JobId=4701 Dependency= | cancels: scancel 4701"},
    };

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        QbotSample sample = qbot_sample_new(NOW);

        qbot_sample_depend(&sample, qbot_sample_job(&sample, sample.batch), rows[i][0]);
        too_long(&sample);
        qbot_sample_running(&sample, sample.batch, "c1");
        qbot_sample_job(&sample, sample.bigmem);
        too_long(&sample)->uid++;
        sample.bigmem->starts = FALSE;
        assert_first(&sample, 0, rows[i][1]);
    }
}

static void
test_cancelling_spares_a_job_that_it_frees(void)
{
    QbotSample sample = qbot_sample_new(NOW);

    too_long(&sample);
    qbot_sample_depend(&sample, qbot_sample_job(&sample, sample.batch), "afterok:4701(unfulfilled)");
    qbot_sample_depend(&sample, qbot_sample_job(&sample, sample.batch), "afterany:4701(unfulfilled)");
    qbot_sample_depend(&sample, qbot_sample_job(&sample, sample.batch), "afterok:4703(unfulfilled)");
    assert_first(&sample, QBOT_EXPLAIN_WHOLE_PROBLEM, "* | cancels: scancel 4701 4702");
}

static void
test_a_singleton_keeps_waiting_for_a_running_namesake(void)
{
    QbotSample sample = qbot_sample_new(NOW);

    too_long(&sample);
    qbot_sample_running(&sample, sample.batch, "c1");
    qbot_sample_depend(&sample, qbot_sample_job(&sample, sample.batch), "singleton(unfulfilled)");

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

    assert_answer(survey, 4703, 0, "never | * JobId=4701 TimeLimit=2-00:00:00 | cancels: scancel 4703");
}

static void
test_memory_counts_only_where_it_is_handed_out(void)
{
    for (gboolean counted = FALSE; counted <= TRUE; counted++) {
        QbotSample sample = qbot_sample_new(NOW);

        qbot_sample_job(&sample, sample.batch);
        sample.snapshot->settings.counts_memory = counted;
        qbot_sample_limit(&sample, &sample.normal->limits, QBOT_LIMIT_PER_JOB, QBOT_TRES_MEMORY, 500);
        assert_first(&sample, 0, counted ? "never*" : "waiting*");
    }
}

static void
test_the_first_to_set_a_limit_wins(void)
{
    for (gboolean overrides = FALSE; overrides <= TRUE; overrides++) {
        QbotSample sample = qbot_sample_new(NOW);

        qbot_sample_ask_size(qbot_sample_job(&sample, sample.batch), 0, 20, 1);
        sample.batch->qos = sample.large;
        sample.normal->overrides_partition = overrides;
        qbot_sample_limit(&sample, &sample.large->limits, QBOT_LIMIT_GROUP_TRES, QBOT_TRES_CPU, 64);
        qbot_sample_limit(&sample, &sample.normal->limits, QBOT_LIMIT_GROUP_TRES, QBOT_TRES_CPU, 8);
        qbot_sample_limit(&sample, &sample.parent->limits, QBOT_LIMIT_GROUP_TRES, QBOT_TRES_CPU, 4);
        assert_first(&sample, 0, overrides ? "never*" : "waiting");
    }
}

static void
test_whole_nodes_are_costed_at_their_cheapest(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *job = qbot_sample_job(&sample, sample.batch);

    /* Of the ways to find 64 CPUs on three nodes, only one leaves the GPUs alone. */
    sample.batch->nodes = qbot_sample_nodes(&sample, "c1,c3,m1,g1");
    qbot_sample_ask_size(job, 3, 64, 1);
    job->size.exclusive = TRUE;
    qbot_sample_limit(&sample, &sample.normal->limits, QBOT_LIMIT_PER_JOB, QBOT_SAMPLE_TRES_GPU, 1);
    assert_first(&sample, 0, "waiting*");
}

static void
test_one_partition_makes_a_job_exclusive_in_all(void)
{
    for (int i = 0; i < 4; i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job = qbot_sample_job(&sample, sample.batch);
        gboolean tried = i % 2, first = i / 2;

        sample.bigmem->whole_nodes = TRUE;
        g_ptr_array_insert(job->partitions, first ? 0 : 1, sample.bigmem);
        job->size.shown_exclusive = job->size.maybe_exclusive = TRUE;
        job->reason = tried ? "Priority" : "None";
        qbot_sample_limit(&sample, &sample.normal->limits, QBOT_LIMIT_PER_JOB, QBOT_TRES_CPU, 8);
        assert_first(&sample, 0, tried && first ? "never*" : "waiting*");
    }
}

static void
test_only_reserved_nodes_are_within_the_limit(void)
{
    QbotSample sample = qbot_sample_new(NOW);

    sample.batch->nodes = qbot_sample_nodes(&sample, "c1,m1");
    qbot_sample_job(&sample, sample.batch)->size.exclusive = TRUE;
    qbot_sample_limit(&sample, &sample.normal->limits, QBOT_LIMIT_PER_JOB, QBOT_TRES_CPU, 16);
    qbot_sample_reserve(&sample, "course", "c1", 0, QBOT_DAY)->users = "root";
    assert_first(&sample, 0, "blocked | unblocks: *");
}

static void
test_a_job_that_slurm_lets_through_is_not_called_never(void)
{
    QbotSample sample = qbot_sample_new(NOW);

    too_long(&sample)->reason = "Resources";
    assert_first(&sample, 0, "waiting");
}

static void
test_a_reason_may_date_from_before_a_move(void)
{
    QbotSample sample = qbot_sample_new(NOW);

    too_long(&sample)->reason = "Priority";
    assert_first_says(&sample, "It asks for 3 days, but batch allows only 2 days*exempted*moved*");
}

static void
test_a_shortage_is_one_that_sinfo_shows(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotNode *node = qbot_sample_node(&sample, "g1");
    QbotGres gpus = node->gres[0];

    /* Shards hold the one GPU that is shown as free, but the memory is gone too. */
    gpus.used = 3;
    gpus.split = 1;
    node->gres = &gpus;
    node->cpus_used = 1;
    node->memory_used = node->memory;
    qbot_sample_ask_gpus(&sample, qbot_sample_job(&sample, sample.gpu), 1);
    assert_first_says(&sample, "*too little memory*");
}

static void
test_busy_cpus_may_be_shared_where_the_memory_is(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotNode *idle = qbot_sample_node(&sample, "c4");

    sample.batch->jobs_per_cpu = 2;
    sample.batch->forces_sharing = TRUE;
    qbot_sample_job(&sample, sample.batch);
    qbot_sample_running(&sample, sample.batch, "c1,c2,c3");
    idle->cpus_used = 1;
    idle->memory_used = idle->memory;

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);
    g_autoptr(json_t) entry = explain(survey, QBOT_SAMPLE_FIRST_JOB, 0);
    const json_t *queue = json_array_get(json_object_get(entry, "findings"), 0);

    g_assert_cmpstr(text_of(json_object_get(queue, "facts"), "as"), ==, "cpus-shared");
}

static void
test_a_deadline_keeps_a_job_from_being_shortened(void)
{
    static const struct {
        gint64 deadline;
        const char *answer;
    } rows[] = {
        {0, "waiting*"},
        {NOW + 10 * QBOT_HOUR, "waiting*"},
        {NOW + 21 * QBOT_HOUR, "blocked | *unblocks: * TimeLimit=*"},
        {NOW + 3 * QBOT_DAY, "blocked | *sooner: * TimeLimit=*"},
    };

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job = qbot_sample_job(&sample, sample.batch);

        job->time_limit = QBOT_DAY;
        job->time_min = QBOT_HOUR;
        job->deadline = rows[i].deadline;
        qbot_sample_reserve(&sample, "course", "c1,c2,c3,c4", 20 * QBOT_HOUR, QBOT_HOUR);
        assert_first(&sample, 0, rows[i].answer);
    }
}

static void
test_a_range_of_nodes_keeps_half_to_start_sooner(void)
{
    for (int reserved = 1; reserved <= 2; reserved++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job = qbot_sample_job(&sample, sample.batch);

        /* This is how Slurm shows -N 4-6. */
        qbot_sample_ask_size(job, 4, 4, 1);
        job->size.max_nodes = 6;
        job->size.cpus = 1;
        sample.longer->accepts = sample.bigmem->accepts = FALSE;
        qbot_sample_reserve(&sample, "course", reserved == 2 ? "c3,c4" : "c4", 0, QBOT_DAY)->users = "user";
        assert_first(&sample, 0, reserved == 2 ? "blocked | sooner: * NumNodes=2-2 *" : "blocked");
    }
}

static void
test_two_jobs_that_need_changes_get_one_cut(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *job = too_long(&sample);

    /* The job could move to long, but its parent is too wide for that. */
    qbot_sample_depend(&sample, job, "afterok:4702(unfulfilled)");
    qbot_sample_ask_size(too_long(&sample), 3, 3, 1);

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);
    g_autoptr(json_t) entry = explain(survey, job->id, 0);
    const json_t *fix = NULL;
    gsize i = 0;
    int cuts = 0;

    json_array_foreach (json_object_get(entry, "fixes"), i, fix)
        cuts += g_str_equal(text_of(fix, "rank"), "cut");
    g_assert_cmpint(cuts, ==, 1);
}

static void
test_what_must_not_be_suggested(void)
{
    for (int way = 0; way < 4; way++) {
        QbotSample sample = qbot_sample_new(NOW);

        too_long(&sample);
        sample.gpu->max_time = QBOT_UNLIMITED;
        sample.longer->preemptible = way == 0;
        sample.longer->accepts = way != 1;
        sample.longer->deny_accounts = way == 2 ? "astro" : NULL;
        qbot_snapshot_finish(sample.snapshot);

        g_autoptr(QbotSurvey) survey = qbot_survey_new(
            sample.snapshot, &(QbotSite){.never_suggest = (char *[]){way == 3 ? "LONG" : NULL, NULL}});

        assert_answer(survey, 4701, 0,
                      "never | unblocks: scontrol update JobId=4701 TimeLimit=2-00:00:00 | cancels: *");
    }
}

static void
test_text_stays_text_in_a_command(void)
{
    QbotSample sample = qbot_sample_new(NOW);

    too_long(&sample);
    sample.longer->name = "a b;$(c)'";
    assert_first(&sample, 0, "never | unblocks: scontrol update JobId=4701 Partition='a b;$(c)'\\''' | *");
}

static void
test_the_summary_says_nothing_twice(void)
{
    QbotSample sample = qbot_sample_new(NOW);

    qbot_sample_ask_size(qbot_sample_job(&sample, sample.batch), 2, 2, 4);
    qbot_sample_limit(&sample, &sample.normal->limits, QBOT_LIMIT_PER_JOB, QBOT_TRES_CPU, 4);
    qbot_sample_limit(&sample, &sample.normal->limits, QBOT_LIMIT_PER_JOB, QBOT_TRES_NODE, 1);

    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);
    g_autoptr(json_t) entry = explain(survey, QBOT_SAMPLE_FIRST_JOB, 0);

    g_assert_cmpuint(json_array_size(json_object_get(entry, "findings")), ==, 2);
    g_assert_null(strstr(text_of(entry, "summary"), ", and "));
}

static void
test_a_reason_from_submission_exempts_nobody(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *job = too_long(&sample);

    job->reason = "Resources";
    job->reason_is_early = TRUE;
    assert_first(&sample, 0, "never | *");
}

/* With MaxNodes=1, a job that names a node can take no other, however many tasks it has. */
static void
test_a_job_bound_to_another_node_is_not_ahead(void)
{
    for (gint64 max_nodes = 1; max_nodes <= 2; max_nodes++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *own = qbot_sample_job(&sample, sample.batch),
                *other = qbot_sample_job(&sample, sample.batch);

        sample.batch->max_nodes = max_nodes;
        qbot_sample_extras(&sample, own)->named = qbot_sample_nodes(&sample, "c1");
        qbot_sample_extras(&sample, other)->named = qbot_sample_nodes(&sample, "c2");
        qbot_sample_ask_size(other, 0, 4, 1);
        other->priority = own->priority + 1;

        g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);
        g_autoptr(json_t) entry = explain(survey, QBOT_SAMPLE_FIRST_JOB, 0);
        const json_t *facts = json_object_get(json_array_get(json_object_get(entry, "findings"), 0), "facts");

        g_assert_cmpint(json_integer_value(json_object_get(facts, "ahead")), ==, max_nodes - 1);
    }
}

int
main(int argc, char **argv)
{
    g_autoptr(QbotConfig) config = qbot_config_parse("", 0, "empty", qbot_channels, NULL);
    g_autoptr(QbotTemplates) templates = qbot_templates_load(NULL, NULL);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();

    context = (QbotRenderContext){.config = config, .templates = templates, .zone = zone};
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/diagnose/each-cause", test_each_cause_has_a_sample_and_words);
    g_test_add_func("/diagnose/similar-jobs", test_similar_jobs_get_one_short_command);
    g_test_add_func("/diagnose/scattered-jobs", test_scattered_jobs_are_left_to_qbot_fix);
    g_test_add_func("/diagnose/jobs-that-differ", test_a_job_that_differs_is_not_cut_on_the_side);
    g_test_add_func("/diagnose/deep-chain", test_a_deep_chain_is_one_problem);
    g_test_add_func("/diagnose/dependencies", test_dependencies_on_stuck_jobs);
    g_test_add_func("/diagnose/cancelling", test_cancelling_spares_a_job_that_it_frees);
    g_test_add_func("/diagnose/singleton", test_a_singleton_keeps_waiting_for_a_running_namesake);
    g_test_add_func("/diagnose/uncounted-memory", test_memory_counts_only_where_it_is_handed_out);
    g_test_add_func("/diagnose/order-of-limits", test_the_first_to_set_a_limit_wins);
    g_test_add_func("/diagnose/whole-nodes", test_whole_nodes_are_costed_at_their_cheapest);
    g_test_add_func("/diagnose/made-exclusive", test_one_partition_makes_a_job_exclusive_in_all);
    g_test_add_func("/diagnose/limit-and-reservation", test_only_reserved_nodes_are_within_the_limit);
    g_test_add_func("/diagnose/exempted", test_a_job_that_slurm_lets_through_is_not_called_never);
    g_test_add_func("/diagnose/early-reason", test_a_reason_from_submission_exempts_nobody);
    g_test_add_func("/diagnose/old-reason", test_a_reason_may_date_from_before_a_move);
    g_test_add_func("/diagnose/shortage", test_a_shortage_is_one_that_sinfo_shows);
    g_test_add_func("/diagnose/shared-cpus", test_busy_cpus_may_be_shared_where_the_memory_is);
    g_test_add_func("/diagnose/deadline", test_a_deadline_keeps_a_job_from_being_shortened);
    g_test_add_func("/diagnose/half-of-a-range", test_a_range_of_nodes_keeps_half_to_start_sooner);
    g_test_add_func("/diagnose/one-cut", test_two_jobs_that_need_changes_get_one_cut);
    g_test_add_func("/diagnose/bound-to-a-node", test_a_job_bound_to_another_node_is_not_ahead);
    g_test_add_func("/diagnose/summary", test_the_summary_says_nothing_twice);
    g_test_add_func("/diagnose/never-suggested", test_what_must_not_be_suggested);
    g_test_add_func("/diagnose/quoting", test_text_stays_text_in_a_command);
    return g_test_run();
}
