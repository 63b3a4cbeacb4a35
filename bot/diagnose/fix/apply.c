#include "bot/diagnose/fix/apply.h"

#include "bot/diagnose/fix/refusals.h"
#include "bot/diagnose/queue/chains.h"
#include "bot/diagnose/quirks/missing_time_limit.h"
#include "bot/diagnose/rules/access.h"
#include "bot/diagnose/rules/dependency_terms.h"
#include "bot/diagnose/rules/limits/no_time_limit.h"

#define ADJUSTS(change, adjustment) (((change)->adjustments & QBOT_BY(adjustment)) != 0)
#define VALUE(change, adjustment) ((change)->values[QBOT_ADJUST_##adjustment])

/* The owner's association for the job's account and partition, or else the one for that account in all
 * partitions. */
static const QbotAssociation *
find_association(const QbotSnapshot *snapshot, const QbotJob *job)
{
    const QbotPartition *partition = job->partitions->len == 1 ? job->partitions->pdata[0] : NULL;
    const QbotAssociation *general = NULL;

    for (const QbotAssociation *own = qbot_snapshot_user(snapshot, job->uid)->first_association; own != NULL;
         own = own->next_of_user) {
        if (own->account == job->account && partition != NULL && own->partition == partition->name)
            return own;
        if (own->account == job->account && own->partition == NULL)
            general = own;
    }
    return general;
}

/* Changes the partition, account and QOS. Returns FALSE if the owner may not use them. */
static gboolean
move(const QbotFixContext *context, const QbotChange *change, QbotJob *job)
{
    const QbotSettings *settings = &context->snapshot->settings;

    if (change->partition != NULL) {
        job->partition = change->partition->name;
        job->partitions = g_hash_table_lookup(context->lists_of_one, change->partition);
    }
    if (change->account != NULL)
        job->account = change->account;
    if ((change->partition != NULL && job->association != NULL) || change->account != NULL) {
        job->association = find_association(context->snapshot, job);
        if (job->association == NULL && settings->enforces_associations)
            return FALSE;
    }
    if (change->qos == NULL)
        return TRUE;
    job->qos_name = change->qos->name;
    job->qos = g_hash_table_lookup(context->lists_of_one, change->qos);
    return !settings->enforces_qos ||
           (job->association != NULL && qbot_association_has_qos(job->association, change->qos));
}

/* Whether the term also waits on a job that is going to end by itself. */
static gboolean
has_live_members(const QbotFixContext *context, const QbotJob *job, const QbotTerm *term)
{
    const QbotFamily *family = qbot_term_target(context->snapshot, job, term).family;

    if (family != NULL)
        return family->running > 0 ||
               family->pending_records >
                   (qbot_term_stuck_on(context->queue, job, term, QBOT_VERDICT_NEVER) != NULL);
    if (term->type != QBOT_SINGLETON || job->is_component)
        return FALSE;
    for (const QbotJob *other = qbot_snapshot_user(context->snapshot, job->uid)->first_job; other != NULL;
         other = other->next_of_user) {
        if (other->name == job->name &&
            (other->state == QBOT_JOB_RUNNING ||
             (other->state == QBOT_JOB_PENDING &&
              qbot_job_status(context->queue, other)->verdict != QBOT_VERDICT_NEVER)))
            return TRUE;
    }
    return job->is_array;
}

/* Drops the terms that can never be met. A term on an array that still has live tasks becomes an afterany, so
 * that the job goes on waiting for those. Returns FALSE where there is no way to keep waiting for the live
 * ones. */
static gboolean
drop_dead_terms(const QbotFixContext *context, const QbotChange *change, const QbotJob *job, QbotArena *arena,
                QbotDependency *dependency)
{
    QbotTerm *kept = qbot_arena_new(arena, QbotTerm, job->dependency.count);
    gboolean any_dead = FALSE;

    *dependency = (QbotDependency){.terms = kept, .any = job->dependency.any};
    for (guint i = 0; i < job->dependency.count; i++) {
        const QbotTerm *term = &job->dependency.terms[i];
        gboolean stuck = qbot_term_stuck_on(context->queue, job, term, QBOT_VERDICT_NEVER) != NULL;
        gboolean dead =
            qbot_term_has_failed(context->snapshot, job, term) || (change->drops_stuck_terms && stuck);

        any_dead |= dead;
        if (qbot_term_has_new_chance(context->snapshot, job, term))
            kept[dependency->count++] = (QbotTerm){.type = term->type, .job = term->job, .task = term->task};
        else if (!dead)
            kept[dependency->count++] = *term;
        else if (has_live_members(context, job, term) && stuck)
            return FALSE;
        else if (has_live_members(context, job, term))
            kept[dependency->count++] =
                (QbotTerm){.type = QBOT_AFTER_ANY, .job = term->job, .task = term->task};
    }
    if (!any_dead)
        *dependency = job->dependency;
    return TRUE;
}

static void
set_nodes(QbotSize *size, gint64 nodes, gboolean with_tasks)
{
    if (size->tasks_per_node > 0)
        size->tasks =
            (gint32)MIN(nodes * size->tasks_per_node, nodes < size->min_nodes ? size->tasks : G_MAXINT32);
    else if (!size->tasks_asked || with_tasks)
        size->tasks = (gint32)(size->tasks * nodes / size->min_nodes);
    size->tasks = (gint32)MAX(size->tasks, nodes);
    size->min_nodes = (gint32)nodes;
}

/* Changes the nodes, tasks and CPUs, and keeps their totals consistent. */
static void
resize(const QbotChange *change, QbotSize *size)
{
    QbotSize before = *size;

    for (QbotAdjustment adjustment = QBOT_ADJUST_NODES; adjustment <= QBOT_ADJUST_NODES_AND_TASKS;
         adjustment++) {
        gint64 most = change->adjustments & (1U << adjustment) ? change->values[adjustment] : QBOT_UNLIMITED;

        if (adjustment == QBOT_ADJUST_TASKS) {
            size->tasks = (gint32)MIN(size->tasks, MAX(most, size->min_nodes));
        } else if (most < MAX(size->min_nodes, size->max_nodes)) {
            size->max_nodes = (gint32)most;
            if (most < size->min_nodes)
                set_nodes(size, most, adjustment == QBOT_ADJUST_NODES_AND_TASKS);
        }
    }
    if (ADJUSTS(change, MORE_NODES) && VALUE(change, MORE_NODES) > size->min_nodes) {
        set_nodes(size, VALUE(change, MORE_NODES), FALSE);
        size->max_nodes = MAX(size->max_nodes, size->min_nodes);
    }
    if (ADJUSTS(change, CPUS_PER_TASK))
        size->cpus_per_task = (gint32)MIN(size->cpus_per_task, VALUE(change, CPUS_PER_TASK));
    if (ADJUSTS(change, MORE_CPUS))
        size->cpus_per_task = (gint32)MAX(size->cpus_per_task, VALUE(change, MORE_CPUS));
    if (size->cpus_per_task != before.cpus_per_task)
        size->cpus_per_node = size->cpus_per_task * MAX(size->tasks_per_node, 1);
    if (size->cpus_per_task != before.cpus_per_task || size->tasks != before.tasks ||
        size->min_nodes != before.min_nodes) {
        size->cpus = (gint32)MIN(
            MAX((gint64)size->tasks * size->cpus_per_task, (gint64)size->min_nodes * size->cpus_per_node),
            G_MAXINT32);
        size->tasks_asked = TRUE;
    }
}

static void
change_memory(const QbotChange *change, QbotJob *job)
{
    QbotSize *size = &job->size;
    const QbotPartition *partition = job->partitions->len > 0 ? job->partitions->pdata[0] : NULL;
    QbotMemory memory = size->memory_asked || partition == NULL ? size->memory : partition->default_memory;
    gint64 wanted = memory.size;

    if (ADJUSTS(change, MEMORY) && (wanted == 0 || wanted > VALUE(change, MEMORY)))
        wanted = VALUE(change, MEMORY);
    if (ADJUSTS(change, MORE_MEMORY))
        wanted = MAX(wanted, VALUE(change, MORE_MEMORY));
    if (wanted != memory.size) {
        size->memory = (QbotMemory){.size = wanted, .per_cpu = memory.per_cpu && memory.size > 0};
        size->memory_asked = TRUE;
    }
}

static void
change_gres(const QbotSnapshot *snapshot, const QbotChange *change, QbotArena *arena, QbotExtras *extras)
{
    const QbotGresRequest *main = qbot_main_gres(extras);
    QbotGresRequest wanted = {.name = "gpu",
                              .tres = qbot_snapshot_tres(snapshot, "gres", "gpu", NULL),
                              .model_tres = QBOT_TRES_NONE};

    wanted = main != NULL ? *main : wanted;

    gint64 *count = wanted.per_job > 0 ? &wanted.per_job : &wanted.per_node, before = *count;

    if (ADJUSTS(change, GRES))
        *count = MIN(*count, VALUE(change, GRES));
    if (ADJUSTS(change, MORE_GRES))
        *count = MAX(*count, VALUE(change, MORE_GRES));
    if (*count == before)
        return;

    guint total = MAX(extras->gres_count, 1);
    QbotGresRequest *all =
        qbot_arena_copy(arena, main != NULL ? extras->gres : &wanted, total * sizeof wanted);

    all[main != NULL ? main - extras->gres : 0] = wanted;
    extras->gres = all;
    extras->gres_count = total;
}

/* With --ntasks-per-gpu, fewer GPUs mean fewer tasks. gpus is nullable. */
static void
follow_gpus(const QbotGresRequest *gpus, QbotSize *size)
{
    if (gpus == NULL || gpus->tasks_each == 0)
        return;
    size->tasks =
        (gint32)MIN(size->tasks, MAX(gpus->per_job, gpus->per_node * size->min_nodes) * gpus->tasks_each);
    size->cpus = MIN(size->cpus, size->tasks * size->cpus_per_task);
    size->tasks_asked = TRUE;
}

static void
change_licences(gint64 most, QbotArena *arena, QbotExtras *extras)
{
    QbotLicenceRequest *all = qbot_arena_copy(arena, extras->licences, extras->licence_count * sizeof *all);

    for (guint i = 0; i < extras->licence_count; i++) {
        if (all[i].count > most) {
            all[i].count = most;
            extras->licences = all;
        }
    }
}

static void
change_extras(const QbotSnapshot *snapshot, const QbotChange *change, QbotArena *arena, QbotJob *job)
{
    QbotExtras *extras = qbot_arena_copy(arena, job->extras, sizeof *extras);

    job->extras = extras;
    if (ADJUSTS(change, NETWORK)) {
        extras->contiguous = FALSE;
        extras->switches = 0;
    }
    extras->named = ADJUSTS(change, NAMED_NODES) ? NULL : extras->named;
    extras->excluded = ADJUSTS(change, EXCLUDED_NODES) ? NULL : extras->excluded;
    extras->features = ADJUSTS(change, FEATURES) ? NULL : extras->features;
    extras->reservation = ADJUSTS(change, RESERVATION) ? NULL : extras->reservation;
    if (change->reservation != NULL)
        extras->reservation = change->reservation->name;
    if (ADJUSTS(change, DISK))
        extras->disk = MIN(extras->disk, VALUE(change, DISK));
    if (ADJUSTS(change, LICENCES))
        change_licences(VALUE(change, LICENCES), arena, extras);
    if (ADJUSTS(change, GRES) || ADJUSTS(change, MORE_GRES))
        change_gres(snapshot, change, arena, extras);
    if (ADJUSTS(change, GRES))
        follow_gpus(qbot_main_gres(extras), &job->size);
}

/* A job without --time would take all the time that its new partition allows, and might then run into a
 * reservation. */
static gboolean
would_grow(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job)
{
    return change->partition != NULL && change->partition->max_time > job->time_limit &&
           snapshot->reservations->len > 0 && qbot_shows_max_time(job);
}

/* A new QOS resets the time limit on some releases of Slurm, so the update gives the time again. */
static gboolean
restates_time(const QbotFixContext *context, const QbotChange *change, const QbotJob *job, QbotAction action)
{
    return change->qos != NULL && action == QBOT_ACTION_UPDATE && job->time_limit != QBOT_UNLIMITED &&
           !(context->site->never_change & QBOT_CHANGE_TIME);
}

/* Which of the kinds that [site] never_change can name the change is of. */
static guint
kinds_of(const QbotChange *change, const QbotJob *job, const QbotJob *changed)
{
    const guint of_size = ~(QBOT_KEEPING_REQUEST | QBOT_BY(TIME) | QBOT_BY(NAMED_NODES) |
                            QBOT_BY(EXCLUDED_NODES) | QBOT_BY(RESERVATION) | QBOT_BY(FEATURES));

    return (change->partition != NULL ? QBOT_CHANGE_PARTITION : 0) |
           (change->qos != NULL ? QBOT_CHANGE_QOS : 0) | (change->account != NULL ? QBOT_CHANGE_ACCOUNT : 0) |
           (changed->dependency.terms != job->dependency.terms ? QBOT_CHANGE_DEPENDENCY : 0) |
           (change->adjustments & QBOT_BY(TIME) || changed->time_given != job->time_given ? QBOT_CHANGE_TIME
                                                                                          : 0) |
           (change->adjustments & of_size ? QBOT_CHANGE_SIZE : 0);
}

gboolean
qbot_change_apply(const QbotFixContext *context, const QbotChange *change, const QbotJob *job,
                  QbotAction action, QbotArena *arena, QbotJob *changed)
{
    const guint plain = QBOT_BY(RELEASE) | QBOT_BY(FAILED_DEPENDENCIES) | QBOT_BY(TIME);
    const guint of_extras = QBOT_BY(NETWORK) | QBOT_BY(NAMED_NODES) | QBOT_BY(EXCLUDED_NODES) |
                            QBOT_BY(FEATURES) | QBOT_BY(RESERVATION) | QBOT_BY(DISK) | QBOT_BY(LICENCES) |
                            QBOT_BY(GRES) | QBOT_BY(MORE_GRES);

    *changed = *job;

    if (!move(context, change, changed))
        return FALSE;
    if (ADJUSTS(change, FAILED_DEPENDENCIES) &&
        !drop_dead_terms(context, change, job, arena, &changed->dependency))
        return FALSE;
    if (ADJUSTS(change, TIME)) {
        changed->time_limit = MIN(job->time_limit, VALUE(change, TIME));
        changed->time_min = MIN(job->time_min, changed->time_limit);
    }
    /* Where the job may have no time limit of its own and that would hurt, the fix sets the time that it
     * shows. */
    changed->time_given = would_grow(context->snapshot, change, job) ||
                          (job->time_limit != QBOT_UNLIMITED && qbot_may_have_no_time(job) &&
                           qbot_job_has_limit(context->snapshot, changed, qbot_limit_counts_minutes));
    if (job->size.nodes_lost && ADJUSTS(change, RELEASE)) {
        changed->size.nodes_lost = FALSE;
        changed->size.max_nodes = changed->size.min_nodes;
    }
    if (change->adjustments & ~plain) {
        resize(change, &changed->size);
        change_memory(change, changed);
    }
    if (change->adjustments & of_extras || change->reservation != NULL)
        change_extras(context->snapshot, change, arena, changed);
    /* These are the holds that the owner can lift. */
    if (job->priority == 0 && ADJUSTS(change, RELEASE) &&
        qbot_reason_in(job->reason, "JobHeldUser,ReservationDeleted,BadConstraints"))
        changed->priority = 1;
    if (ADJUSTS(change, RELEASE) && qbot_reason_in(job->reason, "InvalidQOS,InvalidAccount"))
        changed->reason = "None";
    if (g_str_equal(job->reason, "ReservationInvalid") &&
        changed->extras->reservation != job->extras->reservation) {
        changed->priority = MAX(changed->priority, 1);
        changed->reason = "None";
    }
    changed->time_given |= restates_time(context, change, job, action);
    if (kinds_of(change, job, changed) & context->site->never_change)
        return FALSE;
    return action == QBOT_ACTION_SUBMIT || !qbot_change_is_refused(context->snapshot, change, job, changed);
}
