/* What a job asked for in nodes, tasks, CPUs and memory, which is not always what Slurm shows. */
#include "bot/cluster/reader.h"
#include "bot/cluster/tres.h"

static gint32
count_or(uint32_t value, uint32_t unset, gint32 otherwise)
{
    return value == 0 || value >= unset ? otherwise : (gint32)MIN(value, (uint32_t)G_MAXINT32);
}

/* In 22.05 the job's TRES totals still hold the CPUs and the memory as they were typed, which gives away the
 * factor that Slurm applied. */
static void
undo_by_totals(QbotSize *size, gint64 cap, const slurm_job_info_t *info)
{
    gint64 cpus = MAX(qbot_tres_count(info->tres_req_str, "cpu"), 1);
    gint64 typed = qbot_tres_count(info->tres_req_str, "mem") / cpus, factor = (typed + cap - 1) / cap;

    if (factor < 2 || size->cpus_per_task % factor != 0 ||
        (typed + factor - 1) / factor != size->memory.size ||
        cpus * factor != (gint64)size->tasks * size->cpus_per_task)
        return;
    size->memory.size = typed;
    size->cpus = (gint32)MIN(size->cpus, cpus);
    size->cpus_per_task /= (gint32)factor;
    size->cpus_per_node = MIN(size->cpus_per_node, size->cpus_per_task * MAX(size->tasks_per_node, 1));
}

/* Slurm meets a partition's MaxMemPerCPU by adding CPUs (_valid_pn_min_mem in slurmctld/job_mgr.c), and shows
 * the result as if it had been asked for. But it starts again from the real request in each partition and
 * after each update, so the rules need that request back. */
static void
undo_added_cpus(QbotSize *size, const QbotPartition *partition, const slurm_job_info_t *info)
{
    gboolean cpus_asked = (info->bitflags & JOB_CPUS_SET) != 0;
    const GPtrArray *nodes = partition->nodes->nodes;
    gint64 cap = partition->max_memory.size;
    gint64 per_node = size->memory.size == 0 && nodes->len > 0 ? ((const QbotNode *)nodes->pdata[0])->memory
                                                               : size->memory.size;
    gint32 tasks_per_node = MAX(size->tasks_per_node, 1), shown = size->cpus_per_node + size->cpus_per_task;

    /* From 23.02 Slurm rounds the added CPUs up to whole tasks, and raises the job's total too. */
    gint64 rounding = size->cpus_per_node - (per_node + cap - 1) / cap;

    if (!size->memory.per_cpu && rounding >= 0 && rounding < (SLURM_AT_LEAST(23, 2) ? size->tasks : 1)) {
        gint64 typed = qbot_tres_count(info->tres_per_task, "cpu");

        /* In 22.05, with --ntasks-per-node, only the total still shows the CPUs for each task as they were
         * typed. */
        if (typed == 0 && size->tasks_per_node > 0)
            typed = size->cpus / size->tasks;
        size->cpus_per_task =
            cpus_asked ? (gint32)(typed > 0 ? MIN(typed, size->cpus_per_task) : size->cpus_per_task) : 1;
        size->cpus_per_node = MIN(size->cpus_per_node, size->cpus_per_task * tasks_per_node);
        if (SLURM_AT_LEAST(23, 2))
            size->cpus = (gint32)MIN(size->cpus, (gint64)size->tasks * size->cpus_per_task);
    } else if (size->memory.per_cpu && !cpus_asked && size->cpus_per_task > 1 && size->memory.size <= cap &&
               (size->memory.size * size->cpus_per_task + cap - 1) / cap == size->cpus_per_task) {
        size->memory.size *= size->cpus_per_task;
        size->cpus = MIN(size->cpus, MAX(size->tasks, size->min_nodes));
        size->cpus_per_task = 1;
        size->cpus_per_node = tasks_per_node;
    } else if (size->memory.per_cpu && cpus_asked) {
        undo_by_totals(size, cap, info);
    }
    /* Slurm adds no CPUs to a job that is held or not yet due, but may do so before its owner runs a fix. */
    size->cpus_added |=
        size->cpus_per_node + size->cpus_per_task != shown ||
        (size->memory.per_cpu ? size->memory.size > cap : per_node > cap * size->cpus_per_node);
}

/* From 26.05, Slurm shows a most number of nodes that the owner never gave: the number of tasks, which it
 * flags, or else 1 until it has tried to place the job. Only GPUs counted for the whole job can need more
 * than that one. */
static gint32
most_nodes_asked(const QbotJob *job, const slurm_job_info_t *info)
{
    gint32 shown = count_or(info->max_nodes, NO_VAL, 0);
    gboolean may_be_made_up = SLURM_AT_LEAST(26, 5) && shown == 1 && info->tres_per_job != NULL &&
                              job->extras->gres_count > 0 && !(info->bitflags & JOB_NTASKS_SET);

    return info->bitflags & JOB_IMPLICIT_MAX_NODES || may_be_made_up ? 0 : shown;
}

/* Where a job has memory for each GPU, even as its partition's default, newer releases of libslurm put that
 * in place of --mem and --mem-per-cpu (common/slurm_protocol_pack.c, in 24.11 and 26.05). The TRES totals
 * still hold what was asked for, but not whether it was for each node or each CPU. For a job whose number of
 * nodes is open this assumes each CPU, which rules out fewer nodes, unless that gives a number that
 * nobody would type. */
QbotMemory
qbot_read_memory(const slurm_job_info_t *info)
{
    const char *list = info->mem_per_tres;
    QbotTresItem each;

    if (!SLURM_AT_LEAST(23, 2) || !qbot_tres_next(&list, &each) || (guint64)each.count != info->pn_min_memory)
        return qbot_slurm_memory(info->pn_min_memory);
    /* Only a default lacks the prefix. */
    if (each.is_gres || !(info->bitflags & JOB_MEM_SET))
        return (QbotMemory){0};

    gint64 total = qbot_tres_count(info->tres_req_str, "mem");
    gint64 nodes = MAX(qbot_tres_count(info->tres_req_str, "node"), 1);
    gint64 cpus = MAX(qbot_tres_count(info->tres_req_str, "cpu"), 1);
    gboolean may_spread = info->max_nodes != nodes && info->num_tasks > nodes && info->num_tasks < NO_VAL;
    gboolean is_round = total % (cpus * 100) == 0 || total % (cpus * 128) == 0;

    return may_spread && is_round ? (QbotMemory){.size = total / cpus, .per_cpu = TRUE}
                                  : (QbotMemory){.size = total / nodes};
}

void
qbot_read_size(QbotJob *job, const slurm_job_info_t *info)
{
    QbotSize *size = &job->size;
    /* For a pending job num_nodes is only Slurm's guess, whereas the TRES totals keep what was asked for. */
    gint64 nodes = qbot_tres_count(info->tres_req_str, "node");

    size->max_nodes = most_nodes_asked(job, info);
    size->min_nodes = (gint32)CLAMP(nodes < NO_VAL ? nodes : 1, 1,
                                    MAX(count_or(info->num_nodes, NO_VAL, 1), size->max_nodes));
    size->nodes_lost = job->state == QBOT_JOB_PENDING && info->num_nodes == INFINITE;
    size->tasks_per_node = count_or(info->ntasks_per_node, NO_VAL16, 0);
    size->tasks = count_or(info->num_tasks, NO_VAL, size->min_nodes);
    size->tasks_asked = (info->bitflags & JOB_NTASKS_SET) != 0 || size->tasks != size->min_nodes;
    size->cpus_per_task = count_or(info->cpus_per_task, NO_VAL16, 1);
    size->cpus_asked = (info->bitflags & JOB_CPUS_SET) != 0;
    size->cpus = count_or(info->num_cpus, NO_VAL, 1);
    size->cpus_per_node = count_or(info->pn_min_cpus, NO_VAL16, 1);
    size->memory = qbot_read_memory(info);
    size->memory_asked = (info->bitflags & JOB_MEM_SET) != 0;
    size->memory_shown = size->memory_asked ? size->memory.size : 0;
    QBOT_EACH (const QbotPartition, partition, job->partitions) {
        if (partition->max_memory.per_cpu && partition->max_memory.size > 0 && job->state == QBOT_JOB_PENDING)
            undo_added_cpus(size, partition, info);
        size->maybe_exclusive |= partition->whole_nodes;
    }
    /* Slurm shows the same value for --exclusive as for any job in a partition that shares no node. */
    size->shown_exclusive = info->shared == JOB_SHARED_NONE;
#if SLURM_AT_LEAST(26, 5)
    /* In a partition with OverSubscribe=FORCE, only this newer field still shows --exclusive. */
    size->shown_exclusive |= info->exclusive == JOB_EXCLUSIVE_NODE;
#endif
    size->exclusive = size->shown_exclusive && !size->maybe_exclusive;
}
