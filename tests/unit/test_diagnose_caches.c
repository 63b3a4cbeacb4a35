/* The caches must never give one job another's answer. */
#include "bot/cluster/finish.h"
#include "bot/message/explain.h"
#include "bot/sample/cluster.h"
#include "notifiers/notifier.h"

#define NOW ((gint64)1800000000)
#define ONE_OF(random, ...)                                                                                  \
    ((const gint32[]){                                                                                       \
        __VA_ARGS__}[g_rand_int_range(random, 0, sizeof((gint32[]){__VA_ARGS__}) / sizeof(gint32))])

enum {
    CLUSTERS = 32,
    JOBS = 120,
    LONGEST_WALK = 8
};

static QbotRenderContext context;

/* Jobs share these, as those of a real queue do. Otherwise no cache would ever be hit. */
typedef struct {
    GRand *random;
    GPtrArray *templates; /* QbotJob, each with its own partition, QOS or extras */
} Generator;

static void
vary_nodes(QbotSample *sample, GRand *random)
{
    QbotNode *threaded = qbot_sample_node(sample, "c1");

    sample->batch->nodes = qbot_sample_nodes(sample, "c1,c2,c3,c4,m1,g1");
    sample->batch->max_memory = (QbotMemory){.size = ONE_OF(random, 0, 4000), .per_cpu = TRUE};
    sample->batch->max_cpus_per_node = g_rand_boolean(random) ? 12 : QBOT_UNLIMITED;
    sample->batch->allow_accounts = g_rand_int_range(random, 0, 6) == 0 ? "chem" : NULL;
    sample->longer->submit_hosts = "login1";
    threaded->threads_per_core = 2;
    threaded->cores_per_socket = 8;
    QBOT_EACH (QbotNode, node, sample->snapshot->nodes) {
        node->cpus_used = ONE_OF(random, 0, 10, 14);
        node->memory_used = node->memory - ONE_OF(random, 500, 3000, 20000);
    }
    qbot_sample_node(sample, "c2")->out_of_service = g_rand_boolean(random);
    qbot_sample_reserve(sample, "course", "m1,c4", 3 * QBOT_HOUR, QBOT_DAY)->users = "user";
    qbot_sample_reserve(sample, "upgrade", "g1,c1", 30 * QBOT_HOUR, QBOT_DAY)->maintenance = TRUE;
}

static void
vary_limits(QbotSample *sample, GRand *random)
{
    QbotLimits *limits = &sample->normal->limits;

    qbot_sample_limit(sample, limits, QBOT_LIMIT_PER_JOB, QBOT_TRES_CPU, ONE_OF(random, 8, 24, 64));
    qbot_sample_limit(sample, limits, QBOT_LIMIT_PER_JOB, QBOT_TRES_MEMORY, ONE_OF(random, 30000, 200000));
    qbot_sample_limit(sample, limits, QBOT_LIMIT_PER_NODE, QBOT_TRES_CPU, ONE_OF(random, 6, 16));
    qbot_sample_limit(sample, &sample->large->limits, QBOT_LIMIT_PER_JOB, QBOT_TRES_NODE, 2);
}

static GPtrArray *
add_templates(QbotSample *sample)
{
    GPtrArray *templates = qbot_arena_list(sample->snapshot->arena);
    QbotPartition *partitions[] = {sample->batch, sample->batch,  sample->batch, sample->batch,
                                   sample->batch, sample->longer, sample->gpu};

    for (guint i = 0; i < G_N_ELEMENTS(partitions); i++)
        g_ptr_array_add(templates, qbot_sample_job(sample, partitions[i]));

    QbotJob **jobs = (QbotJob **)templates->pdata;

    qbot_sample_ask_gpus(sample, jobs[1], 2);
    qbot_sample_extras(sample, jobs[2])->features = qbot_features_parse(sample->snapshot->arena, "intel");
    qbot_sample_extras(sample, jobs[3])->reservation = "course";
    qbot_sample_extras(sample, jobs[4])->tasks_per_core = 1;
    jobs[5]->qos->pdata[0] = sample->large;
    jobs[5]->qos_name = sample->large->name;
    return templates;
}

static void
vary_size(GRand *random, QbotSize *size)
{
    switch (g_rand_int_range(random, 0, 9)) {
    case 0:
        size->min_nodes = ONE_OF(random, 1, 2, 3, 7);
        break;
    case 1:
        size->max_nodes = ONE_OF(random, 0, 1, 2, 4);
        break;
    case 2:
        size->tasks = ONE_OF(random, 1, 4, 20, 40);
        break;
    case 3:
        size->cpus_per_task = ONE_OF(random, 1, 2, 3, 20);
        break;
    case 4:
        size->cpus_per_node = ONE_OF(random, 1, 7, 14, 20);
        break;
    case 5:
        size->tasks_per_node = ONE_OF(random, 0, 1, 4);
        break;
    case 6:
        size->memory.size = ONE_OF(random, 0, 1000, 5000, 70000);
        size->memory_asked = TRUE;
        break;
    case 7:
        size->memory.per_cpu = !size->memory.per_cpu;
        break;
    default:
        size->exclusive = !size->exclusive;
    }
    size->max_nodes = size->max_nodes > 0 ? MAX(size->max_nodes, size->min_nodes) : 0;
    size->tasks = MAX(size->tasks, size->min_nodes);
    size->tasks_asked = size->tasks != size->min_nodes;
    size->cpus = size->tasks * size->cpus_per_task;
}

/* A cache goes wrong on jobs that differ in just the one thing that its key lacks. */
static void
vary_one_thing(const Generator *generator, QbotJob *job)
{
    GRand *random = generator->random;
    const QbotJob *other =
        generator->templates->pdata[g_rand_int_range(random, 0, (gint32)generator->templates->len)];

    switch (g_rand_int_range(random, 0, 20)) {
    case 0:
        job->partition = other->partition;
        job->partitions = other->partitions;
        break;
    case 1:
        job->qos_name = other->qos_name;
        job->qos = other->qos;
        break;
    case 2:
    case 3:
        job->extras = other->extras;
        job->total_gpus = other->total_gpus;
        break;
    case 4:
        job->time_limit = ONE_OF(random, 1, 10, 40, 72, 400) * QBOT_HOUR;
        break;
    case 5:
        job->time_min = ONE_OF(random, 0, 1) * QBOT_HOUR;
        break;
    case 6:
        job->priority = job->priority == 0 ? 1000 : 0;
        job->reason = job->priority == 0 ? "JobHeldUser" : "None";
        break;
    case 7:
        job->submit_host = g_strcmp0(job->submit_host, "login1") == 0 ? "login2" : "login1";
        break;
    case 8:
        job->begin_time = job->begin_time == 0 ? NOW + 29 * QBOT_HOUR : 0;
        break;
    case 9:
        job->start_time = ONE_OF(random, 0, 1) * (NOW + g_rand_int_range(random, 1, 9999));
        break;
    default:
        vary_size(random, &job->size);
    }
}

/* Each job is the one before it with one thing changed, and now and then the walk starts afresh. */
static QbotSnapshot *
generate(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    QbotSample sample = qbot_sample_new(NOW);
    Generator generator = {.random = random, .templates = add_templates(&sample)};
    const QbotJob *last = NULL;

    vary_nodes(&sample, random);
    vary_limits(&sample, random);
    for (guint i = 0; i < JOBS; i++) {
        QbotJob *job = qbot_sample_job(&sample, sample.batch);
        guint32 id = job->id;

        *job = i % LONGEST_WALK == 0 ? *(const QbotJob *)generator.templates->pdata[0] : *last;
        job->id = job->family = id;
        if (i % LONGEST_WALK == 0) {
            job->time_limit = ONE_OF(random, 1, 10, 72) * QBOT_HOUR;
            qbot_sample_ask_size(job, ONE_OF(random, 0, 2), ONE_OF(random, 2, 12), ONE_OF(random, 1, 3));
            job->submit_host = "login1";
            /* With this reason, the verdict depends on whether nodes are free now. */
            job->reason = g_rand_boolean(random) ? "QOSMaxCpuPerJobLimit" : "None";
        }
        vary_one_thing(&generator, job);
        last = job;
    }
    qbot_snapshot_finish(sample.snapshot);
    return sample.snapshot;
}

static char *
explain(const QbotSurvey *survey, const QbotJob *job, QbotExplainFlags flags)
{
    QbotJobId id = {.job = job->id, .task = QBOT_NO_TASK};
    g_autoptr(json_t) entry = qbot_explain_id(&context, survey, &id, flags | QBOT_EXPLAIN_NO_SHELL);

    return json_dumps(entry, 0);
}

static void
assert_same_answer(const QbotSurvey *cached, const QbotSurvey *plain, guint index, QbotExplainFlags flags)
{
    g_autofree char *with = explain(cached, cached->snapshot->jobs->pdata[index], flags);
    g_autofree char *without = explain(plain, plain->snapshot->jobs->pdata[index], flags);

    g_assert_nonnull(with);
    g_assert_cmpstr(with, ==, without);
}

static void
test_the_caches_change_no_answer(void)
{
    guint verdicts[QBOT_VERDICT_NEVER + 1] = {0};

    for (guint32 seed = 1; seed <= CLUSTERS; seed++) {
        g_autoptr(QbotSurvey) cached = qbot_survey_new(generate(seed), NULL);
        g_autoptr(QbotSurvey) plain = qbot_survey_new_without_caches(generate(seed), NULL);

        for (guint i = 0; i < plain->snapshot->jobs->len; i++)
            assert_same_answer(cached, plain, i, 0);
        QBOT_EACH (const QbotProblem, problem, plain->problems) {
            const QbotJob *first = problem->jobs->pdata[0];

            assert_same_answer(cached, plain, first->index, QBOT_EXPLAIN_WHOLE_PROBLEM);
            verdicts[problem->verdict] += problem->jobs->len;
        }
    }
    /* The comparison would prove little if the jobs all ended up alike. */
    for (guint i = 0; i < G_N_ELEMENTS(verdicts); i++)
        g_assert_cmpuint(verdicts[i], >=, 10);
}

static gboolean
may_differ_within_a_group(gsize offset)
{
#define WITHIN(member) (offset - offsetof(QbotNode, member) < sizeof(__typeof__((QbotNode){0}.member)))
    return WITHIN(name) || WITHIN(index) || WITHIN(group) || WITHIN(state) || WITHIN(reason) ||
           WITHIN(cpus_used) || WITHIN(memory_used) || WITHIN(gres) || WITHIN(gres_count) || WITHIN(claims) ||
           WITHIN(slot) || WITHIN(leaf);
#undef WITHIN
}

/* This goes byte by byte, so that it also covers members that are added later. */
static void
test_any_difference_between_nodes_splits_their_group(void)
{
    for (gsize offset = 0; offset < sizeof(QbotNode); offset++) {
        QbotSample sample = qbot_sample_new(NOW);
        g_autoptr(QbotSnapshot) snapshot = sample.snapshot;
        QbotNode *one = qbot_sample_node(&sample, "c1"), *other = qbot_sample_node(&sample, "c2");
        gboolean alike = may_differ_within_a_group(offset);

        if (!alike)
            ((guint8 *)other)[offset] ^= 1;
        qbot_snapshot_finish(snapshot);
        g_assert_cmpint(one->group == other->group, ==, alike);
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
    g_test_add_func("/caches/same-answers", test_the_caches_change_no_answer);
    g_test_add_func("/caches/node-groups", test_any_difference_between_nodes_splits_their_group);
    return g_test_run();
}
