/* Updates that Slurm refuses an owner, although the job that they would make is sound. */
#include "bot/diagnose/change.h"
#include "bot/diagnose/limits.h"

/* scontrol takes these two keys only for an id that names exactly one record. A constraint
 * that counts nodes would be at odds with a new count. */
static gboolean
may_change_nodes(const QbotSnapshot *snapshot, const QbotJob *job, const QbotJob *changed)
{
    if (changed->size.min_nodes == job->size.min_nodes && changed->size.max_nodes == job->size.max_nodes &&
        changed->extras->named == job->extras->named)
        return TRUE;
    for (guint i = 0; changed->extras->features != NULL && i < changed->extras->features->count; i++) {
        if (changed->extras->features->terms[i].nodes > 0)
            return FALSE;
    }
    return !job->is_component &&
           (job->task_list == NULL || qbot_snapshot_family(snapshot, job->family)->records == 1);
}

static gboolean
counts_billing(G_GNUC_UNUSED const QbotSnapshot *snapshot, const QbotLimit *limit)
{
    return limit->tres == QBOT_TRES_BILLING;
}

/* With DenyOnLimit, Slurm tests a job that is moved by totals that are partly still the old ones. */
static gboolean
qos_would_take(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job,
               const QbotJob *changed)
{
    const QbotQos *qos = changed->qos->len > 0 ? changed->qos->pdata[0] : NULL;
    const QbotPartition *old = job->partitions->len > 0 ? job->partitions->pdata[0] : NULL;
    gboolean moved = change->partition != NULL || change->qos != NULL || change->account != NULL;
    gboolean denies = qos != NULL && qos->denies_on_limit;

    QBOT_EACH (const QbotPartition, partition, changed->partitions)
        denies |= partition->qos != NULL && partition->qos->denies_on_limit;
    if (qos != NULL && qos->needs_reservation && changed->extras->reservation == NULL &&
        (change->qos != NULL || job->extras->reservation != NULL))
        return FALSE;
    /* So it does with a heterogeneous job, whose bill it does not work out again. */
    if ((denies || job->is_component) && change->partition != NULL && old != NULL &&
        (old->billing_weights != NULL || change->partition->billing_weights != NULL) &&
        qbot_job_has_limit(snapshot, changed, counts_billing))
        return FALSE;
    return !moved || !denies ||
           (changed->size.cpus == job->size.cpus && changed->size.memory.size == job->size.memory.size &&
            changed->extras->gres == job->extras->gres && changed->extras->licences == job->extras->licences);
}

/* Slurm takes such an update, but then finds no node for devices with more CPUs than the tasks use. */
static gboolean
has_spare_cpus_with_gres(const QbotJob *job, const QbotJob *changed)
{
    return changed->extras->gres_count > 0 && changed->size.cpus != job->size.cpus &&
           changed->size.cpus > changed->size.tasks * changed->size.cpus_per_task;
}

/* Slurm holds the memory of a whole node to MaxMemPerCPU times the CPUs of the partition's first, unless it
 * has had to add CPUs. */
static gboolean
has_too_much_memory_for_first_node(const QbotJob *changed)
{
    const QbotSize *size = &changed->size;

    QBOT_EACH (const QbotPartition, partition, changed->partitions) {
        const GPtrArray *nodes = partition->nodes->nodes;

        if (!(size->exclusive || partition->whole_nodes) || size->memory.per_cpu ||
            !partition->max_memory.per_cpu || partition->max_memory.size == 0 || nodes->len == 0)
            continue;

        gint64 cpus = qbot_divide_up(size->memory.size, partition->max_memory.size);

        if (cpus <= size->cpus_per_node && cpus > ((const QbotNode *)nodes->pdata[0])->cpus)
            return TRUE;
    }
    return FALSE;
}

gboolean
qbot_change_is_refused(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job,
                       const QbotJob *changed)
{
    return job->is_cron || has_too_much_memory_for_first_node(changed) ||
           has_spare_cpus_with_gres(job, changed) || !may_change_nodes(snapshot, job, changed) ||
           !qos_would_take(snapshot, change, job, changed);
}
