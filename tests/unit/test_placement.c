/* Placement under the rules of a site: switches, rows of nodes, owners, and resources that come in layers. */
#include "bot/cluster/finish.h"
#include "bot/diagnose/placement/placement.h"
#include "bot/sample/cluster.h"

#define NOW ((gint64)1800000000)

/* c1 and c2 are on one leaf switch, and c3 and c4 each on one of its own. */
static QbotJob *
job_on_tree(QbotSample *sample, gint32 nodes)
{
    QbotJob *job = qbot_sample_job(sample, sample->batch);

    sample->snapshot->settings.topology = QBOT_TOPOLOGY_TREE;
    QBOT_EACH (QbotNode, node, sample->snapshot->nodes) {
        node->leaf = MAX(node->index, 1) + QBOT_NO_SWITCH;
        node->island = QBOT_NO_SWITCH + 1;
    }
    qbot_sample_ask_size(job, nodes, nodes, 1);
    return job;
}

static gboolean
fits(QbotSample *sample, const QbotJob *job, QbotNeeds in_use)
{
    g_autoptr(QbotSnapshot) snapshot = sample->snapshot;

    qbot_snapshot_finish(snapshot);

    QbotJobRequest request = qbot_job_request(snapshot, job, sample->batch, NULL, QBOT_OPTIMISTIC);

    return qbot_place(&request, &(QbotNodeFilter){.in_use = in_use}).fits;
}

static void
test_switches_are_a_wish_that_expires(void)
{
    static const struct {
        gint32 nodes;
        gint64 switches, wait;
        const char *named;
        QbotNeeds in_use;
        gboolean fits;
    } rows[] = {
        {2, 1, QBOT_DAY, NULL, QBOT_NEED_ALL, TRUE},
        {3, 1, QBOT_DAY, NULL, QBOT_NEED_ALL, FALSE},
        {3, 1, QBOT_DAY, NULL, 0, TRUE},
        {3, 1, QBOT_HOUR, NULL, QBOT_NEED_ALL, TRUE},
        {3, 2, QBOT_DAY, NULL, QBOT_NEED_ALL, TRUE},
        {4, 2, QBOT_DAY, NULL, QBOT_NEED_ALL, FALSE},
        {2, 1, QBOT_DAY, "c4", QBOT_NEED_ALL, FALSE},
        {3, 2, QBOT_DAY, "c4", QBOT_NEED_ALL, TRUE},
        {3, 2, QBOT_DAY, "c3,c4", QBOT_NEED_ALL, FALSE},
    };

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job = job_on_tree(&sample, rows[i].nodes);
        QbotExtras *extras = qbot_sample_extras(&sample, job);

        extras->switches = rows[i].switches;
        extras->switch_wait = rows[i].wait;
        extras->named = rows[i].named != NULL ? qbot_sample_nodes(&sample, rows[i].named) : NULL;
        if (fits(&sample, job, rows[i].in_use) != rows[i].fits)
            g_error("row %u is wrong", i);
    }
}

static void
test_a_range_of_nodes_may_spoil_the_wish(void)
{
    static const struct {
        gint32 most_nodes;
        int release;
        gboolean fits;
    } rows[] = {
        {2, QBOT_RELEASE(22, 5), TRUE}, {3, QBOT_RELEASE(22, 5), FALSE}, {3, QBOT_RELEASE(23, 2), TRUE}};

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job = job_on_tree(&sample, 1);
        QbotExtras *extras = qbot_sample_extras(&sample, job);

        sample.snapshot->settings.release = rows[i].release;
        job->size.max_nodes = rows[i].most_nodes;
        extras->switches = 1;
        extras->switch_wait = QBOT_DAY;
        if (fits(&sample, job, QBOT_NEED_ALL) != rows[i].fits)
            g_error("row %u is wrong", i);
    }
}

static void
test_a_whole_socket_needs_memory_for_all_its_cpus(void)
{
    for (gint64 each = 4000; each <= 4001; each++) {
        QbotSample sample = qbot_sample_new(NOW);
        g_autoptr(QbotSnapshot) snapshot = sample.snapshot;
        QbotJob *job = qbot_sample_job(&sample, sample.batch);

        snapshot->settings.unit = QBOT_UNIT_SOCKET;
        job->size.memory = (QbotMemory){.size = each, .per_cpu = TRUE};
        job->size.memory_asked = TRUE;
        qbot_snapshot_finish(snapshot);

        QbotJobRequest request = qbot_job_request(snapshot, job, sample.batch, NULL, QBOT_PESSIMISTIC);

        g_assert_cmpint(qbot_place(&request, &(QbotNodeFilter){0}).fits, ==, each == 4000);
    }
}

static void
test_some_jobs_may_span_islands(void)
{
    enum {
        PLAIN,
        CONTIGUOUS,
        SPREAD,
        LEAST_LOADED,
        OPTIONAL,
        WAYS
    };

    for (int way = PLAIN; way < WAYS; way++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job = job_on_tree(&sample, 4);
        QbotExtras *extras = qbot_sample_extras(&sample, job);

        qbot_sample_node(&sample, "c4")->island++;
        extras->contiguous = way == CONTIGUOUS;
        extras->spread = way == SPREAD;
        sample.batch->least_loaded = way == LEAST_LOADED;
        sample.snapshot->settings.topology_optional = way == OPTIONAL;
        g_assert_cmpint(fits(&sample, job, 0), ==, way != PLAIN);
    }
}

static void
test_a_node_is_open_to_its_owner_alone(void)
{
    for (guint32 owner = QBOT_SAMPLE_UID; owner <= QBOT_SAMPLE_UID + 1; owner++) {
        QbotSample sample = qbot_sample_new(NOW);

        QBOT_EACH (QbotNode, node, sample.snapshot->nodes) {
            node->cpus_used = 1;
            node->claims = (QbotNodeClaims){.has_owner = TRUE, .owner = owner};
        }
        g_assert_cmpint(fits(&sample, qbot_sample_job(&sample, sample.batch), QBOT_NEED_ALL), ==,
                        owner == QBOT_SAMPLE_UID);
    }
}

static void
test_excluding_a_busy_node_takes_no_free_one(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *job = qbot_sample_job(&sample, sample.batch);

    qbot_sample_running(&sample, sample.batch, "c1,c2,c3");
    qbot_sample_extras(&sample, job)->excluded = qbot_sample_nodes(&sample, "c1");
    g_assert_true(fits(&sample, job, QBOT_NEED_ALL));
}

static void
test_any_layer_of_a_resource_may_serve(void)
{
    static const struct {
        gint64 asked;
        const char *cause;
    } rows[] = {{3, "queue"}, {6, "licences-in-use"}, {11, "too-few-licences"}};

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotLicence larger = {.name = sample.matlab->name, .total = 10, .used = 5, .for_some_nodes = TRUE};

        sample.matlab->for_some_nodes = TRUE;
        g_ptr_array_add(sample.snapshot->licences, &larger);
        qbot_sample_ask_licences(&sample, qbot_sample_job(&sample, sample.batch), rows[i].asked);

        g_autoptr(QbotSurvey) survey = qbot_sample_survey(&sample);

        g_assert_cmpstr(((const QbotProblem *)survey->problems->pdata[0])->cause, ==, rows[i].cause);
    }
}

/* Gives each of c1-c4 two sockets, and four GPUs on those in the mask. The job gets the request. */
static QbotJob *
job_with_gpus(QbotSample *sample, guint64 sockets, QbotGresRequest request)
{
    QbotArena *arena = sample->snapshot->arena;
    QbotGres gpus = {.name = "gpu", .count = 4, .sockets = sockets};
    QbotJob *job = qbot_sample_job(sample, sample->batch);
    QbotExtras *extras = qbot_sample_extras(sample, job);

    QBOT_EACH (QbotNode, node, sample->batch->nodes->nodes) {
        node->sockets = 2;
        node->cores_per_socket = 8;
        node->gres = qbot_arena_copy(arena, &gpus, sizeof gpus);
        node->gres_count = 1;
    }
    request.name = "gpu";
    extras->gres = qbot_arena_copy(arena, &request, sizeof request);
    extras->gres_count = 1;
    return job;
}

static void
test_binding_may_leave_a_job_sockets_without_gpus(void)
{
    static const struct {
        QbotGresRequest gpus;
        guint64 sockets;
        int release;
        gboolean fits;
    } rows[] = {
        {{.per_job = 6}, 1, QBOT_RELEASE(22, 5), TRUE},  {{.per_job = 6}, 1, QBOT_RELEASE(23, 2), FALSE},
        {{.per_job = 4}, 1, QBOT_RELEASE(22, 5), FALSE}, {{.per_node = 1}, 1, QBOT_RELEASE(22, 5), FALSE},
        {{.per_node = 1}, 2, QBOT_RELEASE(22, 5), TRUE}, {{.per_node = 1}, 2, QBOT_RELEASE(23, 2), FALSE},
    };

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job = job_with_gpus(&sample, rows[i].sockets, rows[i].gpus);

        sample.snapshot->settings.release = rows[i].release;
        qbot_sample_ask_size(job, 0, 1, 12);
        qbot_sample_extras(&sample, job)->beside_gres = TRUE;
        if (fits(&sample, job, 0) != rows[i].fits)
            g_error("row %u is wrong", i);
    }
}

static void
test_a_range_of_nodes_shortens_the_row(void)
{
    static const struct {
        QbotGresRequest gpus;
        gint32 most_nodes;
        gboolean fits;
    } rows[] = {
        {{.per_job = 6}, 4, TRUE},
        {{.per_job = 6}, 3, FALSE},
        {{.per_job = 9}, 4, FALSE},
        {{.per_node = 2}, 4, FALSE},
    };

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job = job_with_gpus(&sample, 0, rows[i].gpus);

        sample.batch->nodes = qbot_sample_nodes(&sample, "c1,c2,c4");
        qbot_sample_ask_size(job, 3, 3, 1);
        job->size.max_nodes = rows[i].most_nodes;
        qbot_sample_extras(&sample, job)->contiguous = TRUE;
        if (fits(&sample, job, 0) != rows[i].fits)
            g_error("row %u is wrong", i);
    }
}

static void
test_tasks_per_gpu_need_their_share_of_cpus_on_each_node(void)
{
    static const struct {
        gint32 nodes, tasks;
        int release;
        gboolean fits;
    } rows[] = {
        {0, 16, QBOT_RELEASE(22, 5), TRUE},
        {0, 24, QBOT_RELEASE(22, 5), FALSE},
        {3, 24, QBOT_RELEASE(22, 5), TRUE},
        {0, 24, QBOT_RELEASE(24, 11), TRUE},
    };

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        QbotSample sample = qbot_sample_new(NOW);
        QbotJob *job =
            job_with_gpus(&sample, 0, (QbotGresRequest){.per_job = rows[i].tasks / 2, .tasks_each = 2});

        sample.snapshot->settings.release = rows[i].release;
        qbot_sample_ask_size(job, rows[i].nodes, rows[i].tasks, 1);
        if (fits(&sample, job, 0) != rows[i].fits)
            g_error("row %u is wrong", i);
    }
}

static void
test_a_cpu_without_its_gpu_is_of_no_use(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    g_autoptr(QbotSnapshot) snapshot = sample.snapshot;
    QbotJob *job = job_with_gpus(&sample, 0, (QbotGresRequest){.per_task = 2});

    qbot_sample_ask_size(job, 4, 10, 3);
    qbot_snapshot_finish(snapshot);

    QbotJobRequest request = qbot_job_request(snapshot, job, sample.batch, NULL, QBOT_OPTIMISTIC);
    QbotPlacement placement = qbot_place(&request, &(QbotNodeFilter){0});

    g_assert_false(placement.fits);
    g_assert_cmpint(placement.cpus, ==, 24);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/placement/switches", test_switches_are_a_wish_that_expires);
    g_test_add_func("/placement/range-and-switches", test_a_range_of_nodes_may_spoil_the_wish);
    g_test_add_func("/placement/sockets", test_a_whole_socket_needs_memory_for_all_its_cpus);
    g_test_add_func("/placement/islands", test_some_jobs_may_span_islands);
    g_test_add_func("/placement/owners", test_a_node_is_open_to_its_owner_alone);
    g_test_add_func("/placement/excluded", test_excluding_a_busy_node_takes_no_free_one);
    g_test_add_func("/placement/layers", test_any_layer_of_a_resource_may_serve);
    g_test_add_func("/placement/binding", test_binding_may_leave_a_job_sockets_without_gpus);
    g_test_add_func("/placement/row", test_a_range_of_nodes_shortens_the_row);
    g_test_add_func("/placement/tasks-per-gpu", test_tasks_per_gpu_need_their_share_of_cpus_on_each_node);
    g_test_add_func("/placement/gpus-per-task", test_a_cpu_without_its_gpu_is_of_no_use);
    return g_test_run();
}
