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

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/placement/switches", test_switches_are_a_wish_that_expires);
    g_test_add_func("/placement/islands", test_some_jobs_may_span_islands);
    g_test_add_func("/placement/owners", test_a_node_is_open_to_its_owner_alone);
    g_test_add_func("/placement/excluded", test_excluding_a_busy_node_takes_no_free_one);
    g_test_add_func("/placement/layers", test_any_layer_of_a_resource_may_serve);
    return g_test_run();
}
