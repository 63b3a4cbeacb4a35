#include "bot/sample/cluster.h"

#include "bot/cluster/finish.h"

static const char *
intern(const QbotSample *sample, const char *text)
{
    return qbot_arena_intern(sample->snapshot->arena, text);
}

static QbotNode *
add_node(QbotSample *sample, const char *name, gint64 cpus, gint64 memory, const char *features)
{
    QbotNode *node = qbot_arena_new(sample->snapshot->arena, QbotNode, 1);

    *node = (QbotNode){.name = intern(sample, name),
                       .index = sample->snapshot->nodes->len,
                       .slot = sample->snapshot->nodes->len,
                       .cpus = cpus,
                       .threads_per_core = 1,
                       .sockets = 1,
                       .cores_per_socket = cpus,
                       .memory = memory,
                       .features = intern(sample, features)};
    g_ptr_array_add(sample->snapshot->nodes, node);
    return node;
}

QbotNode *
qbot_sample_node(QbotSample *sample, const char *name)
{
    QBOT_EACH (QbotNode, node, sample->snapshot->nodes) {
        if (g_str_equal(node->name, name))
            return node;
    }
    g_assert_not_reached();
}

const QbotNodeSet *
qbot_sample_nodes(QbotSample *sample, const char *names)
{
    GPtrArray *nodes = qbot_arena_list(sample->snapshot->arena);

    QBOT_EACH (QbotNode, node, sample->snapshot->nodes) {
        if (qbot_list_has(names, node->name))
            g_ptr_array_add(nodes, node);
    }
    return qbot_snapshot_add_node_set(sample->snapshot, names, nodes);
}

static QbotPartition *
add_partition(QbotSample *sample, const char *name, const char *nodes, gint64 days)
{
    QbotPartition *partition = qbot_arena_new(sample->snapshot->arena, QbotPartition, 1);

    *partition = (QbotPartition){.name = intern(sample, name),
                                 .index = sample->snapshot->partitions->len,
                                 .nodes = qbot_sample_nodes(sample, nodes),
                                 .accepts = TRUE,
                                 .starts = TRUE,
                                 .max_time = days * QBOT_DAY,
                                 .has_default_time = TRUE,
                                 .max_nodes = QBOT_UNLIMITED,
                                 .max_cpus_per_node = QBOT_UNLIMITED,
                                 .default_memory = {.size = 1000, .per_cpu = TRUE}};
    g_ptr_array_add(sample->snapshot->partitions, partition);
    return partition;
}

static QbotQos *
add_qos(QbotSample *sample, const char *name)
{
    QbotQos *qos = qbot_arena_new(sample->snapshot->arena, QbotQos, 1);

    *qos = (QbotQos){.id = sample->snapshot->qos->len + 1, .name = intern(sample, name), .usage_factor = 1};
    g_ptr_array_add(sample->snapshot->qos, qos);
    return qos;
}

static QbotAssociation *
add_association(QbotSample *sample, const char *account, const QbotAssociation *parent)
{
    QbotAssociation *association = qbot_arena_new(sample->snapshot->arena, QbotAssociation, 1);

    *association = (QbotAssociation){.account = intern(sample, account), .parent = parent, .fair_share = -1};
    return association;
}

static void
add_accounts(QbotSample *sample)
{
    static const guint32 both_qos[] = {1, 2};
    QbotUser *user = qbot_snapshot_add_user(sample->snapshot, QBOT_SAMPLE_UID);

    sample->normal = add_qos(sample, "normal");
    sample->large = add_qos(sample, "large");
    sample->parent = add_association(sample, "phys", NULL);
    sample->account = add_association(sample, "astro", sample->parent);
    sample->own = add_association(sample, "astro", sample->account);
    sample->own->user = user->name = "user";
    sample->own->qos_ids = both_qos;
    sample->own->qos_count = G_N_ELEMENTS(both_qos);
    user->first_association = sample->own;
}

static void
add_machines(QbotSample *sample)
{
    static const QbotGres gpus = {.name = "gpu",
                                  .model = "a100",
                                  .count = 4,
                                  .tres = QBOT_SAMPLE_TRES_GPU,
                                  .model_tres = QBOT_TRES_NONE};

    for (char name[] = "c1"; name[1] <= '4'; name[1]++)
        add_node(sample, name, 16, 64000, "intel");
    add_node(sample, "m1", 32, 512000, "amd");

    QbotNode *g1 = add_node(sample, "g1", 16, 128000, NULL);

    g1->gres = qbot_arena_copy(sample->snapshot->arena, &gpus, sizeof gpus);
    g1->gres_count = 1;
    sample->batch = add_partition(sample, "batch", "c1,c2,c3,c4", 2);
    sample->longer = add_partition(sample, "long", "c3,c4", 14);
    sample->gpu = add_partition(sample, "gpu", "g1", 1);
    sample->bigmem = add_partition(sample, "bigmem", "m1", 1);
    sample->matlab = qbot_arena_new(sample->snapshot->arena, QbotLicence, 1);
    *sample->matlab = (QbotLicence){.name = "matlab", .total = 2};
    g_ptr_array_add(sample->snapshot->licences, sample->matlab);
}

QbotSample
qbot_sample_new(gint64 now)
{
    QbotSample sample = {.snapshot = qbot_snapshot_new(now)};

    sample.snapshot->cluster_name = "cluster";
    sample.snapshot->settings = (QbotSettings){
        .release = QBOT_RELEASE(24, 11),
        .enforces_associations = TRUE,
        .enforces_limits = TRUE,
        .enforces_qos = TRUE,
        .safe_budgets = TRUE,
        .unit = QBOT_UNIT_CORE,
        .counts_memory = TRUE,
        .gres_prefix = "gres/",
        .backfills = TRUE,
        .backfill_interval = 30,
        .backfill_window = QBOT_DAY,
        .backfill_depth = 500,
    };
    g_ptr_array_add(sample.snapshot->tres, "gres/gpu");
    add_accounts(&sample);
    add_machines(&sample);
    return sample;
}

QbotSurvey *
qbot_sample_survey(QbotSample *sample)
{
    qbot_snapshot_finish(sample->snapshot);
    return qbot_survey_new(g_steal_pointer(&sample->snapshot), NULL);
}

static GPtrArray *
list_of(QbotSample *sample, gpointer item)
{
    GPtrArray *list = qbot_arena_list(sample->snapshot->arena);

    g_ptr_array_add(list, item);
    return list;
}

QbotJob *
qbot_sample_job(QbotSample *sample, QbotPartition *partition)
{
    QbotSnapshot *snapshot = sample->snapshot;
    QbotJob *job = qbot_arena_new(snapshot->arena, QbotJob, 1);
    guint32 id = QBOT_SAMPLE_FIRST_JOB + snapshot->jobs->len;

    *job = (QbotJob){
        .id = id,
        .family = id,
        .uid = QBOT_SAMPLE_UID,
        .tasks = 1,
        .task = QBOT_NO_TASK,
        .name = intern(sample, "train"),
        .partition = partition->name,
        .partitions = list_of(sample, partition),
        .qos_name = sample->normal->name,
        .qos = list_of(sample, sample->normal),
        .account = sample->own->account,
        .association = sample->own,
        .state_name = "PENDING",
        .reason = "None",
        .submit_time = snapshot->now - 5 * QBOT_HOUR,
        .waiting_since = snapshot->now - 5 * QBOT_HOUR,
        .time_limit = QBOT_HOUR,
        .priority = 1000,
        .extras = &qbot_no_extras,
    };
    qbot_sample_ask_size(job, 0, 1, 1);
    g_ptr_array_add(snapshot->jobs, job);
    return job;
}

QbotJob *
qbot_sample_running(QbotSample *sample, QbotPartition *partition, const char *nodes)
{
    QbotJob *job = qbot_sample_job(sample, partition);

    job->state = QBOT_JOB_RUNNING;
    job->state_name = "RUNNING";
    job->start_time = sample->snapshot->now - QBOT_HOUR;
    job->end_time = sample->snapshot->now + 3 * QBOT_HOUR;
    QBOT_EACH (QbotNode, node, sample->snapshot->nodes)
        node->cpus_used = qbot_list_has(nodes, node->name) ? node->cpus : node->cpus_used;
    return job;
}

QbotExtras *
qbot_sample_extras(QbotSample *sample, QbotJob *job)
{
    QbotExtras *extras = qbot_arena_copy(sample->snapshot->arena, job->extras, sizeof *extras);

    job->extras = extras;
    return extras;
}

void
qbot_sample_ask_gpus(QbotSample *sample, QbotJob *job, gint64 per_node)
{
    QbotGresRequest gpus = {
        .name = "gpu", .per_node = per_node, .tres = QBOT_SAMPLE_TRES_GPU, .model_tres = QBOT_TRES_NONE};
    QbotExtras *extras = qbot_sample_extras(sample, job);

    extras->gres = qbot_arena_copy(sample->snapshot->arena, &gpus, sizeof gpus);
    extras->gres_count = 1;
    job->total_gpus = per_node;
}

void
qbot_sample_ask_licences(QbotSample *sample, QbotJob *job, gint64 count)
{
    QbotLicenceRequest request = {.name = sample->matlab->name, .count = count, .tres = QBOT_TRES_NONE};
    QbotExtras *extras = qbot_sample_extras(sample, job);

    extras->licences = qbot_arena_copy(sample->snapshot->arena, &request, sizeof request);
    extras->licence_count = 1;
}

void
qbot_sample_ask_size(QbotJob *job, gint32 nodes, gint32 tasks, gint32 cpus_per_task)
{
    job->size.min_nodes = MAX(nodes, 1);
    job->size.max_nodes = nodes;
    job->size.tasks = tasks;
    job->size.tasks_asked = tasks != job->size.min_nodes;
    job->size.cpus_per_task = job->size.cpus_per_node = cpus_per_task;
    job->size.cpus = tasks * cpus_per_task;
    job->total_cpus = job->size.cpus;
}

void
qbot_sample_depend(QbotSample *sample, QbotJob *job, const char *terms)
{
    job->dependency = qbot_dependency_parse(sample->snapshot->arena, terms);
    job->reason = "Dependency";
}

QbotReservation *
qbot_sample_reserve(QbotSample *sample, const char *name, const char *nodes, gint64 in, gint64 length)
{
    QbotReservation *reservation = qbot_arena_new(sample->snapshot->arena, QbotReservation, 1);

    *reservation = (QbotReservation){.name = name,
                                     .node_list = nodes != NULL ? nodes : "",
                                     .nodes = nodes != NULL ? qbot_sample_nodes(sample, nodes) : NULL,
                                     .start = sample->snapshot->now + in,
                                     .end = sample->snapshot->now + in + length,
                                     .longest_gap = QBOT_UNLIMITED,
                                     .users = "root"};
    g_ptr_array_add(sample->snapshot->reservations, reservation);
    return reservation;
}

void
qbot_sample_limit(QbotSample *sample, QbotLimits *limits, QbotLimitKind kind, int tres, gint64 value)
{
    QbotLimit *items = qbot_arena_new(sample->snapshot->arena, QbotLimit, limits->count + 1);

    for (guint i = 0; i < limits->count; i++)
        items[i] = limits->items[i];
    items[limits->count++] = (QbotLimit){.kind = kind, .tres = tres, .value = value};
    limits->items = items;
}

const gint64 *
qbot_sample_use(QbotSample *sample, int tres, gint64 value)
{
    gint64 *values = qbot_arena_new(sample->snapshot->arena, gint64, sample->snapshot->tres->len);

    values[tres] = value;
    return values;
}
