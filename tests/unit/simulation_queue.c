#include "tests/unit/simulation_queue.h"

#include "bot/cluster/finish.h"

#include "tests/unit/simulation.h"

#include <string.h>

#define UID 1000

typedef struct {
    const char *kind, *partition; /* interned */
    gint64 submit_time, start_time;
    guint32 restarts;
    gboolean running, booting;
} Job;

struct Queue {
    GHashTable *jobs;         /* id → Job */
    GHashTable *reservations; /* interned name → QbotReservation */
    gboolean hidden;
};

Queue *
queue_new(void)
{
    Queue *queue = g_new0(Queue, 1);

    queue->jobs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    queue->reservations = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return queue;
}

void
queue_free(Queue *queue)
{
    g_hash_table_unref(queue->jobs);
    g_hash_table_unref(queue->reservations);
    g_free(queue);
}

static void
reserve(Queue *queue, char **words, gint64 origin)
{
    const char *flag = words[3] != NULL ? words[3] : "";
    gint64 start = origin + simulation_duration(words[1]);
    gint64 length = simulation_duration(words[2]);
    gint64 days = g_str_equal(flag, "weekly") ? 7 : g_str_equal(flag, "daily");
    QbotReservation reservation = {
        .name = g_intern_string(words[0]),
        .start = start,
        .end = start + length,
        .period = days * QBOT_DAY,
        .longest_gap = days > 0 ? days * QBOT_DAY - length : QBOT_UNLIMITED,
        .maintenance = !g_str_equal(flag, "plain"),
        .floating = g_str_equal(flag, "floating"),
        .all_nodes = !g_str_equal(flag, "some"),
        .users = "root",
    };

    g_hash_table_insert(queue->reservations, (gpointer)reservation.name,
                        g_memdup2(&reservation, sizeof reservation));
}

gboolean
queue_act(Queue *queue, char **words, gint64 origin, gint64 now)
{
    gpointer id = GUINT_TO_POINTER(words[1] != NULL ? g_ascii_strtoull(words[1], NULL, 10) : 0);
    Job *job = g_hash_table_lookup(queue->jobs, id);

    if (g_str_equal(words[0], "submit")) {
        Job submitted = {.kind = g_intern_string(words[2]),
                         .partition = g_intern_string(words[3] != NULL ? words[3] : "batch"),
                         .submit_time = now};

        g_hash_table_insert(queue->jobs, id, g_memdup2(&submitted, sizeof submitted));
    } else if (g_str_equal(words[0], "become")) {
        job->kind = g_intern_string(words[2]);
    } else if (g_str_equal(words[0], "start") || g_str_equal(words[0], "boot")) {
        job->running = TRUE;
        job->booting = g_str_equal(words[0], "boot");
        job->start_time = now;
    } else if (g_str_equal(words[0], "requeue")) {
        job->running = job->booting = FALSE;
        job->submit_time = now;
        job->restarts++;
    } else if (g_str_equal(words[0], "cancel")) {
        g_hash_table_remove(queue->jobs, id);
    } else if (g_str_equal(words[0], "reserve")) {
        reserve(queue, words + 1, origin);
    } else if (g_str_equal(words[0], "unreserve")) {
        g_hash_table_remove(queue->reservations, g_intern_string(words[1]));
    } else if (g_str_equal(words[0], "hide") || g_str_equal(words[0], "show")) {
        queue->hidden = g_str_equal(words[0], "hide");
    } else {
        return FALSE;
    }
    return TRUE;
}

/* The snapshot's node sets, in order. */
enum {
    ALL_NODES,
    DRAINED_NODE
};

static void
add_machines(QbotSnapshot *snapshot)
{
    static const char *const nodes[] = {"c1", "c2", "c3", "c4"};
    static const char *const partitions[] = {"batch", "gpu"};
    static const QbotLicence licence = {.name = "matlab", .total = 1, .used = 1};
    GPtrArray *drained = qbot_arena_list(snapshot->arena);

    for (guint i = 0; i < G_N_ELEMENTS(nodes); i++) {
        QbotNode node = {.name = nodes[i],
                         .index = i,
                         .cpus = 8,
                         .cpus_used = 8,
                         .threads_per_core = 1,
                         .sockets = 1,
                         .cores_per_socket = 8,
                         .memory = 8000,
                         .out_of_service = i == 0,
                         .state = i == 0 ? "drained" : NULL};

        g_ptr_array_add(snapshot->nodes, qbot_arena_copy(snapshot->arena, &node, sizeof node));
    }
    g_ptr_array_add(drained, snapshot->nodes->pdata[0]);
    qbot_snapshot_add_node_set(snapshot, "c[1-4]", snapshot->nodes);
    qbot_snapshot_add_node_set(snapshot, "c1", drained);
    for (guint i = 0; i < G_N_ELEMENTS(partitions); i++) {
        QbotPartition partition = {.name = partitions[i],
                                   .index = i,
                                   .nodes = snapshot->node_sets->pdata[ALL_NODES],
                                   .accepts = TRUE,
                                   .starts = TRUE,
                                   .max_time = 2 * QBOT_DAY,
                                   .max_nodes = 2,
                                   .max_cpus_per_node = QBOT_UNLIMITED};

        g_ptr_array_add(snapshot->partitions, qbot_arena_copy(snapshot->arena, &partition, sizeof partition));
    }
    g_ptr_array_add(snapshot->licences, (gpointer)&licence);
}

/* As Slurm does, it moves one that repeats on when it has ended, and drops another. */
static void
add_reservation(G_GNUC_UNUSED gpointer name, gpointer planned, gpointer data)
{
    QbotSnapshot *snapshot = data;
    QbotReservation *reservation = qbot_arena_copy(snapshot->arena, planned, sizeof *reservation);

    while (reservation->period != 0 && reservation->end <= snapshot->now) {
        reservation->start += reservation->period;
        reservation->end += reservation->period;
    }
    reservation->nodes = snapshot->node_sets->pdata[reservation->all_nodes ? ALL_NODES : DRAINED_NODE];
    reservation->node_list = reservation->nodes->text;
    reservation->node_count = reservation->nodes->nodes->len;
    if (reservation->end > snapshot->now)
        g_ptr_array_add(snapshot->reservations, reservation);
}

static void
give_cause(QbotSnapshot *snapshot, QbotJob *job, const char *kind)
{
    static const QbotLicenceRequest licence = {.name = "matlab", .count = 1, .tres = QBOT_TRES_NONE};
    static const QbotExtras licensed = {.licences = &licence, .licence_count = 1};

    if (g_str_equal(kind, "too-long")) {
        job->time_limit = 3 * QBOT_DAY;
        job->reason = "PartitionTimeLimit";
    } else if (g_str_equal(kind, "too-wide")) {
        job->size.min_nodes = job->size.tasks = job->size.cpus = 3;
        job->reason = "PartitionNodeLimit";
    } else if (g_str_equal(kind, "held")) {
        job->priority = 0;
        job->reason = "JobHeldUser";
    } else if (g_str_equal(kind, "capped")) {
        job->extras = &licensed;
        job->reason = "Licenses";
    } else if (g_str_equal(kind, "blocked")) {
        QbotExtras named = {.named = snapshot->node_sets->pdata[DRAINED_NODE]};

        job->extras = qbot_arena_copy(snapshot->arena, &named, sizeof named);
        job->reason = "ReqNodeNotAvail";
    } else if (g_str_equal(kind, "later")) {
        job->begin_time = snapshot->now + 99 * QBOT_DAY;
        job->reason = "BeginTime";
    } else if (g_str_equal(kind, "orphan")) {
        g_autofree char *dependency = g_strdup_printf("afterok:%u(failed)", job->id + 9000);

        job->dependency = qbot_dependency_parse(snapshot->arena, dependency);
        job->reason = "DependencyNeverSatisfied";
    } else {
        g_assert_cmpstr(kind, ==, "waits");
    }
}

static void
add_job(gpointer id, gpointer value, gpointer data)
{
    QbotSnapshot *snapshot = data;
    const Job *planned = value;
    QbotJob *job = qbot_arena_new(snapshot->arena, QbotJob, 1);

    *job = (QbotJob){
        .id = GPOINTER_TO_UINT(id),
        .family = GPOINTER_TO_UINT(id),
        .uid = UID,
        .tasks = 1,
        .task = QBOT_NO_TASK,
        .state = planned->running ? QBOT_JOB_RUNNING : QBOT_JOB_PENDING,
        .state_name = planned->running ? "RUNNING" : "PENDING",
        .reason = "Priority",
        .name = "train",
        .partition = planned->partition,
        .partitions = qbot_arena_list(snapshot->arena),
        .qos = snapshot->qos,
        .submit_time = planned->submit_time,
        .waiting_since = planned->submit_time,
        .time_limit = 8 * QBOT_HOUR,
        .start_time = planned->start_time,
        .restarts = planned->restarts,
        .is_configuring = planned->booting,
        .priority = 100,
        .total_cpus = 1,
        .size = {.min_nodes = 1, .tasks = 1, .cpus_per_task = 1, .cpus = 1, .cpus_per_node = 1},
        .extras = &qbot_no_extras,
    };
    QBOT_EACH (QbotPartition, partition, snapshot->partitions) {
        if (strstr(planned->partition, partition->name) != NULL)
            g_ptr_array_add(job->partitions, partition);
    }
    if (planned->restarts > 0 && snapshot->now < planned->submit_time + 2 * QBOT_MINUTE) {
        job->begin_time = planned->submit_time + 2 * QBOT_MINUTE;
        job->reason = "BeginTime";
    }
    give_cause(snapshot, job, planned->kind);
    g_ptr_array_add(snapshot->jobs, job);
}

QbotSurvey *
queue_survey(Queue *queue, gint64 now)
{
    QbotSnapshot *snapshot = qbot_snapshot_new(now);

    snapshot->cluster_name = "lab";
    snapshot->settings.requeue_pause = 2 * QBOT_MINUTE;
    snapshot->settings.gres_prefix = "gres:";
    qbot_snapshot_add_user(snapshot, UID)->name = "ana";
    add_machines(snapshot);
    g_hash_table_foreach(queue->reservations, add_reservation, snapshot);
    if (queue->hidden)
        snapshot->hidden = QBOT_HIDDEN_JOBS;
    else
        g_hash_table_foreach(queue->jobs, add_job, snapshot);
    qbot_snapshot_finish(snapshot);
    return qbot_survey_new(snapshot, NULL);
}
