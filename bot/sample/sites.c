#include "bot/sample/sites.h"

/* c1 and c2 are on one switch, and c3 and c4 on another. */
static void
set_up_network(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    QbotExtras *extras = qbot_sample_extras(sample, job);

    sample->snapshot->settings.topology = QBOT_TOPOLOGY_TREE;
    QBOT_EACH (QbotNode, node, sample->snapshot->nodes) {
        node->leaf = node->index / 2 + 1;
        node->island = cause == QBOT_CAUSE_NO_NODES_TOGETHER ? node->leaf : 1;
    }
    if (cause == QBOT_CAUSE_NO_NODES_TOGETHER) {
        qbot_sample_ask_size(job, 3, 3, 1);
        return;
    }
    qbot_sample_ask_size(job, 2, 2, 1);
    qbot_sample_running(sample, sample->batch, "c2,c3")->uid++;
    extras->contiguous = cause == QBOT_CAUSE_NODES_APART;
    extras->switches = cause == QBOT_CAUSE_WAITS_FOR_SWITCH;
    extras->switch_wait = 12 * QBOT_HOUR;
}

static void
set_up_gpus(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    QbotNode *node = qbot_sample_node(sample, "g1");
    QbotGres *gpus = (QbotGres *)node->gres;

    job->partition = sample->gpu->name;
    job->partitions->pdata[0] = sample->gpu;
    qbot_sample_ask_gpus(sample, job, 2);
    node->sockets = 2;
    node->cpus_used = 8;
    gpus->sockets = 1;
    gpus->split = cause == QBOT_CAUSE_GPUS_SPLIT ? 3 : 0;
    qbot_sample_extras(sample, job)->beside_gres = cause == QBOT_CAUSE_GPU_BINDING;
}

static void
set_up_shards(QbotSample *sample, QbotJob *job)
{
    const QbotGres shards = {
        .name = "shard", .count = 16, .on_one_gpu = 4, .tres = QBOT_TRES_NONE, .model_tres = QBOT_TRES_NONE};
    const QbotGresRequest request = {
        .name = "shard", .per_node = 1, .tres = QBOT_TRES_NONE, .model_tres = QBOT_TRES_NONE};
    QbotExtras *extras = qbot_sample_extras(sample, job);
    QbotNode *node = qbot_sample_node(sample, "c1");

    node->gres = qbot_arena_copy(sample->snapshot->arena, &shards, sizeof shards);
    extras->gres = qbot_arena_copy(sample->snapshot->arena, &request, sizeof request);
    node->gres_count = extras->gres_count = 1;
    job->size.exclusive = TRUE;
}

/* Each node is half in use. */
static void
set_up_sharing(QbotSample *sample, QbotCause cause)
{
    QBOT_EACH (QbotNode, node, sample->snapshot->nodes) {
        node->cpus_used = node->cpus / 2;
        node->claims = (QbotNodeClaims){
            .pause = cause == QBOT_CAUSE_NODES_COMPLETING   ? QBOT_NODE_COMPLETING
                     : cause == QBOT_CAUSE_NODES_RESTARTING ? QBOT_NODE_RESTARTING
                                                            : QBOT_NODE_READY,
            .has_owner = cause == QBOT_CAUSE_NODES_NOT_SHARED,
            .owner = QBOT_SAMPLE_UID + 1,
        };
    }
    if (cause == QBOT_CAUSE_PARTITION_CPU_CAP)
        sample->batch->max_cpus_per_node = 8;
}

static void
set_up_full_partition(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    QbotPartition *batch = sample->batch;

    qbot_sample_running(sample, batch, "c1,c2,c3,c4,m1")->uid++;
    job->reason = "Resources";
    if (cause == QBOT_CAUSE_DEADLINE) {
        job->deadline = sample->snapshot->now + 3 * QBOT_HOUR;
        job->start_time = job->deadline;
    } else if (cause == QBOT_CAUSE_CPUS_SHARED) {
        batch->jobs_per_cpu = 2;
        batch->forces_sharing = TRUE;
    } else {
        qbot_sample_job(sample, sample->longer)->uid++;
        sample->longer->tier = 1;
        batch->higher_tiers = sample->longer->name;
        batch->preemptible = cause == QBOT_CAUSE_PREEMPTION;
        if (batch->preemptible)
            batch->preemption = (QbotPreemption){.mode = QBOT_PREEMPT_REQUEUE, .by = batch->higher_tiers};
    }
}

static void
set_up_requeue(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    QbotNodeSet *nodes = (QbotNodeSet *)sample->batch->nodes;

    job->restarts = cause == QBOT_CAUSE_REQUEUE_LOOP ? 3 : 1;
    nodes->unseen = cause == QBOT_CAUSE_REQUEUED ? 0 : 8;
    if (cause == QBOT_CAUSE_CLOUD_NODES_DOWN) {
        qbot_sample_ask_size(job, 6, 6, 1);
        job->reason = "ReqNodeNotAvail";
        job->reason_text = "ReqNodeNotAvail, UnavailableNodes:cloud[1-8]";
        return;
    }
    sample->snapshot->settings.requeue_pause = 2 * QBOT_MINUTE;
    job->submit_time = sample->snapshot->now;
    job->begin_time = job->submit_time + 2 * QBOT_MINUTE;
    job->reason = "BeginTime";
}

void
qbot_sample_set_up_site(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    switch (cause) {
    case QBOT_CAUSE_NO_NODES_TOGETHER:
    case QBOT_CAUSE_NODES_APART:
    case QBOT_CAUSE_WAITS_FOR_SWITCH:
        set_up_network(sample, job, cause);
        break;
    case QBOT_CAUSE_GPUS_SPLIT:
    case QBOT_CAUSE_GPU_BINDING:
        set_up_gpus(sample, job, cause);
        break;
    case QBOT_CAUSE_SHARDS_ON_WHOLE_NODES:
        set_up_shards(sample, job);
        break;
    case QBOT_CAUSE_NODES_COMPLETING:
    case QBOT_CAUSE_NODES_RESTARTING:
    case QBOT_CAUSE_NODES_NOT_SHARED:
    case QBOT_CAUSE_PARTITION_CPU_CAP:
        set_up_sharing(sample, cause);
        break;
    case QBOT_CAUSE_DEADLINE:
    case QBOT_CAUSE_CPUS_SHARED:
    case QBOT_CAUSE_PRIORITY_TIER:
    case QBOT_CAUSE_PREEMPTION:
        set_up_full_partition(sample, job, cause);
        break;
    case QBOT_CAUSE_REQUEUED:
    case QBOT_CAUSE_REQUEUE_LOOP:
    case QBOT_CAUSE_CLOUD_NODES_DOWN:
        set_up_requeue(sample, job, cause);
        break;
    case QBOT_CAUSE_DEPENDENCY_REQUEUED:
        qbot_sample_running(sample, sample->batch, "c1")->restarts = 1;
        qbot_sample_depend(sample, job, "afterok:4702(failed)");
        job->reason = "DependencyNeverSatisfied";
        break;
    case QBOT_CAUSE_DEADLINE_MISSED:
        job->time_limit = 4 * QBOT_HOUR;
        job->begin_time = sample->snapshot->now + 5 * QBOT_HOUR;
        job->deadline = job->begin_time + 3 * QBOT_HOUR;
        break;
    case QBOT_CAUSE_NOT_MODELLED:
        qbot_sample_extras(sample, job)->burst_buffer = TRUE;
        break;
    default:
        break;
    }
}
