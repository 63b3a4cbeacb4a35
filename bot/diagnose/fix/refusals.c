#include "bot/diagnose/fix/refusals.h"

#include "bot/diagnose/placement/request.h"
#include "bot/diagnose/quirks/job_updates.h"
#include "bot/diagnose/quirks/limit_checks.h"
#include "bot/diagnose/quirks/node_selection.h"
#include "bot/diagnose/rules/limits/limit.h"

static gboolean
moves(const QbotChange *change)
{
    return change->partition != NULL || change->qos != NULL || change->account != NULL;
}

/* Whether NumNodes and ReqNodeList can be set, if the change needs that. A constraint that counts nodes, such
 * as "a*2", would be at odds with a new number of nodes. */
static gboolean
may_change_nodes(const QbotSnapshot *snapshot, const QbotJob *job, const QbotJob *changed)
{
    if (changed->size.min_nodes == job->size.min_nodes && changed->size.max_nodes == job->size.max_nodes &&
        changed->extras->named == job->extras->named)
        return TRUE;

    gboolean one_record = !job->is_component && (job->task_list == NULL ||
                                                 qbot_snapshot_family(snapshot, job->family)->records == 1);

    return !qbot_features_count_nodes(changed->extras->features) &&
           (one_record || !qbot_has_quirk(&snapshot->settings, QBOT_QUIRK_NODE_KEYS_NEED_ONE_RECORD));
}

static gboolean
counts_billing(G_GNUC_UNUSED const QbotSnapshot *snapshot, const QbotLimit *limit)
{
    return limit->tres == QBOT_TRES_BILLING;
}

static gboolean
requires_memory(G_GNUC_UNUSED const QbotSnapshot *snapshot, const QbotLimit *limit)
{
    return limit->kind == QBOT_LIMIT_LEAST_PER_JOB && limit->tres == QBOT_TRES_MEMORY;
}

/* With DenyOnLimit, Slurm refuses an update that is over a limit, but it tests totals that are partly the old
 * ones. So a job is moved only if the old totals would do as well as the new. */
static gboolean
passes_with_old_totals(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job,
                       const QbotJob *changed)
{
    const QbotQos *qos = changed->qos->len > 0 ? changed->qos->pdata[0] : NULL;
    const QbotPartition *old = job->partitions->len > 0 ? job->partitions->pdata[0] : NULL;
    gboolean denies = qos != NULL && qos->denies_on_limit;

    QBOT_EACH (const QbotPartition, partition, changed->partitions)
        denies |= partition->qos != NULL && partition->qos->denies_on_limit;

    /* The billing differs between partitions, and Slurm would test that of the old one. */
    if ((denies || job->is_component) && change->partition != NULL && old != NULL &&
        (old->billing_weights != NULL || change->partition->billing_weights != NULL) &&
        qbot_job_has_limit(snapshot, changed, counts_billing))
        return FALSE;
    return !moves(change) || !denies ||
           (changed->size.cpus == job->size.cpus && changed->size.memory.size == job->size.memory.size &&
            changed->extras->gres == job->extras->gres &&
            changed->extras->licences == job->extras->licences &&
            !qbot_job_has_limit(snapshot, changed, requires_memory));
}

/* Whether the update leaves a job with GRES more CPUs than its tasks use. */
static gboolean
has_spare_cpus_with_gres(const QbotJob *job, const QbotJob *changed)
{
    return changed->extras->gres_count > 0 && changed->size.cpus != job->size.cpus &&
           changed->size.cpus > changed->size.tasks * changed->size.cpus_per_task;
}

/* For a job on whole nodes, Slurm allows MaxMemPerCPU times the CPUs of the partition's first node, unless it
 * has had to add CPUs to the job. */
static gboolean
has_too_much_memory_for_first_node(const QbotJob *changed)
{
    const QbotSize *size = &changed->size;

    QBOT_EACH (const QbotPartition, partition, changed->partitions) {
        const GPtrArray *nodes = partition->nodes->nodes;

        if (!(size->exclusive || size->maybe_exclusive || partition->whole_nodes) || size->memory.per_cpu ||
            !partition->max_memory.per_cpu || partition->max_memory.size == 0 || nodes->len == 0)
            continue;

        const QbotNode *first = nodes->pdata[0];
        gint64 memory = size->memory_asked && size->memory.size == 0 ? first->memory : size->memory.size;
        gint64 cpus = qbot_divide_up(memory, partition->max_memory.size);

        if (cpus <= size->cpus_per_node && cpus > first->cpus)
            return TRUE;
    }
    return FALSE;
}

/* A job with several partitions cannot move to an account for which the owner has a separate association in
 * each partition. */
static gboolean
account_takes_no_list(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *changed)
{
    for (const QbotAssociation *own = qbot_snapshot_user(snapshot, changed->uid)->first_association;
         own != NULL && change->account != NULL && changed->partitions->len > 1; own = own->next_of_user) {
        if (own->account == change->account && own->partition != NULL)
            return TRUE;
    }
    return FALSE;
}

/* Where a constraint counts nodes and the job is not a simple one, qbot cannot tell which nodes Slurm would
 * end up with. It then offers only a release, which does no harm if it fails. */
static gboolean
cannot_be_foreseen(const QbotChange *change, const QbotJob *changed)
{
    const QbotSize *size = &changed->size;
    gboolean intricate = changed->is_component || changed->extras->gres_count > 0 ||
                         changed->extras->named != NULL ||
                         (size->tasks_per_node == 0 && size->tasks > size->min_nodes);

    return qbot_features_count_nodes(changed->extras->features) && intricate &&
           (!qbot_change_keeps_request(change) || moves(change));
}

/* A QOS with RequiresReservation refuses an update that brings a job in without one, or takes its
 * own away. */
static gboolean
qos_lacks_reservation(const QbotChange *change, const QbotJob *job, const QbotJob *changed)
{
    const QbotQos *qos = changed->qos->len > 0 ? changed->qos->pdata[0] : NULL;

    return qos != NULL && qos->needs_reservation && changed->extras->reservation == NULL &&
           (change->qos != NULL || job->extras->reservation != NULL);
}

static gboolean
strands_default_cpus(const QbotSnapshot *snapshot, const QbotJob *job, const QbotJob *changed)
{
    gboolean stranded_by_gpus = changed->extras->gres != job->extras->gres &&
                                !qbot_has_quirk(&snapshot->settings, QBOT_QUIRK_FEWER_GPUS_KEEP_THEIR_CPUS);

    return (stranded_by_gpus || changed->size.cpus_per_task != job->size.cpus_per_task) &&
           qbot_has_quirk(&snapshot->settings, QBOT_QUIRK_RESIZE_KEEPS_DEFAULT_GPU_CPUS) &&
           qbot_default_cpus_per_gpu(job) > 0;
}

/* The search starts from a change that is empty, which is no update. */
static gboolean
drops_tasks_per_gpu(const QbotSettings *settings, const QbotChange *change, const QbotJob *job,
                    const QbotJob *changed)
{
    const QbotGresRequest *gpus = qbot_main_gres(job->extras);
    gboolean updates = change->partition != NULL || change->qos != NULL || change->account != NULL ||
                       change->reservation != NULL || change->adjustments != 0;

    return updates && gpus != NULL && gpus->tasks_each > 0 && changed->extras->gres == job->extras->gres &&
           qbot_has_quirk(settings, QBOT_QUIRK_UPDATE_DROPS_TASKS_PER_GPU);
}

gboolean
qbot_change_is_refused(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job,
                       const QbotJob *changed)
{
    const QbotSettings *settings = &snapshot->settings;

    return job->is_cron || drops_tasks_per_gpu(settings, change, job, changed) ||
           strands_default_cpus(snapshot, job, changed) || !may_change_nodes(snapshot, job, changed) ||
           qos_lacks_reservation(change, job, changed) || account_takes_no_list(snapshot, change, changed) ||
           (qbot_has_quirk(settings, QBOT_QUIRK_FIRST_NODE_STANDS_FOR_ALL) &&
            has_too_much_memory_for_first_node(changed)) ||
           (qbot_has_quirk(settings, QBOT_QUIRK_UPDATE_STRANDS_GRES) &&
            has_spare_cpus_with_gres(job, changed)) ||
           (qbot_has_quirk(settings, QBOT_QUIRK_UPDATE_TESTS_OLD_TOTALS) &&
            !passes_with_old_totals(snapshot, change, job, changed)) ||
           (qbot_has_quirk(settings, QBOT_QUIRK_COUNTED_FEATURES_PLACED_ALONE) &&
            cannot_be_foreseen(change, changed));
}
