/* What `scontrol update` would make of a job. */
#include "bot/diagnose/change.h"

#include "bot/diagnose/access.h"
#include "bot/diagnose/terms.h"
#include "bot/diagnose/timeless.h"

#define PULLS(change, lever) (((change)->levers & QBOT_BY(lever)) != 0)
#define VALUE(change, lever) ((change)->values[QBOT_LEVER_##lever])

/* The one for this partition, else the one for all. */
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

static gboolean
move(const QbotDiagnoser *diagnoser, const QbotChange *change, QbotJob *job)
{
    const QbotSettings *settings = &diagnoser->snapshot->settings;

    if (change->partition != NULL) {
        job->partition = change->partition->name;
        job->partitions = g_hash_table_lookup(diagnoser->lists_of_one, change->partition);
    }
    if (change->account != NULL)
        job->account = change->account;
    if ((change->partition != NULL && job->association != NULL) || change->account != NULL) {
        job->association = find_association(diagnoser->snapshot, job);
        if (job->association == NULL && settings->enforces_associations)
            return FALSE;
    }
    if (change->qos == NULL)
        return TRUE;
    job->qos_name = change->qos->name;
    job->qos = g_hash_table_lookup(diagnoser->lists_of_one, change->qos);
    return !settings->enforces_qos ||
           (job->association != NULL && qbot_association_has_qos(job->association, change->qos));
}

/* Whether the term also waits on a job that is going to end by itself. */
static gboolean
has_live_members(const QbotDiagnoser *diagnoser, const QbotJob *job, const QbotTerm *term)
{
    const QbotFamily *family = qbot_term_target(diagnoser->snapshot, job, term).family;

    if (family != NULL)
        return family->running > 0 ||
               family->pending_records >
                   (qbot_term_stuck_on(diagnoser, job, term, QBOT_VERDICT_NEVER) != NULL);
    if (term->type != QBOT_SINGLETON || job->is_component)
        return FALSE;
    for (const QbotJob *other = qbot_snapshot_user(diagnoser->snapshot, job->uid)->first_job; other != NULL;
         other = other->next_of_user) {
        if (other->name == job->name && (other->state == QBOT_JOB_RUNNING ||
                                         (other->state == QBOT_JOB_PENDING &&
                                          qbot_standing(diagnoser, other)->verdict != QBOT_VERDICT_NEVER)))
            return TRUE;
    }
    return job->is_array;
}

/* FALSE where that would also stop the job waiting for one that is alive. */
static gboolean
drop_dead_terms(const QbotDiagnoser *diagnoser, const QbotChange *change, const QbotJob *job,
                QbotArena *arena, QbotDependency *dependency)
{
    QbotTerm *kept = qbot_arena_new(arena, QbotTerm, job->dependency.count);
    gboolean any_dead = FALSE;

    *dependency = (QbotDependency){.terms = kept, .any = job->dependency.any};
    for (guint i = 0; i < job->dependency.count; i++) {
        const QbotTerm *term = &job->dependency.terms[i];
        gboolean stuck = qbot_term_stuck_on(diagnoser, job, term, QBOT_VERDICT_NEVER) != NULL;
        gboolean dead =
            qbot_term_has_failed(diagnoser->snapshot, job, term) || (change->drops_stuck_terms && stuck);

        any_dead |= dead;
        if (!dead)
            kept[dependency->count++] = *term;
        else if (has_live_members(diagnoser, job, term) && stuck)
            return FALSE;
        else if (has_live_members(diagnoser, job, term))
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

static void
resize(const QbotChange *change, QbotSize *size)
{
    QbotSize before = *size;

    for (QbotLever lever = QBOT_LEVER_NODES; lever <= QBOT_LEVER_NODES_AND_TASKS; lever++) {
        gint64 most = change->levers & (1U << lever) ? change->values[lever] : QBOT_UNLIMITED;

        if (lever == QBOT_LEVER_TASKS) {
            size->tasks = (gint32)MIN(size->tasks, MAX(most, size->min_nodes));
        } else if (most < MAX(size->min_nodes, size->max_nodes)) {
            size->max_nodes = (gint32)most;
            if (most < size->min_nodes)
                set_nodes(size, most, lever == QBOT_LEVER_NODES_AND_TASKS);
        }
    }
    if (PULLS(change, MORE_NODES) && VALUE(change, MORE_NODES) > size->min_nodes) {
        set_nodes(size, VALUE(change, MORE_NODES), FALSE);
        size->max_nodes = MAX(size->max_nodes, size->min_nodes);
    }
    if (PULLS(change, CPUS_PER_TASK))
        size->cpus_per_task = (gint32)MIN(size->cpus_per_task, VALUE(change, CPUS_PER_TASK));
    if (PULLS(change, MORE_CPUS))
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

    if (PULLS(change, MEMORY) && (wanted == 0 || wanted > VALUE(change, MEMORY)))
        wanted = VALUE(change, MEMORY);
    if (PULLS(change, MORE_MEMORY))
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

    if (PULLS(change, GRES))
        *count = MIN(*count, VALUE(change, GRES));
    if (PULLS(change, MORE_GRES))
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
    extras->named = PULLS(change, NAMED_NODES) ? NULL : extras->named;
    extras->excluded = PULLS(change, EXCLUDED_NODES) ? NULL : extras->excluded;
    extras->features = PULLS(change, FEATURES) ? NULL : extras->features;
    extras->reservation = PULLS(change, RESERVATION) ? NULL : extras->reservation;
    if (change->reservation != NULL)
        extras->reservation = change->reservation->name;
    if (PULLS(change, DISK))
        extras->disk = MIN(extras->disk, VALUE(change, DISK));
    if (PULLS(change, LICENCES))
        change_licences(VALUE(change, LICENCES), arena, extras);
    if (PULLS(change, GRES) || PULLS(change, MORE_GRES))
        change_gres(snapshot, change, arena, extras);
}

/* A job with no time takes all that its new partition allows, which may run into a reservation. */
static gboolean
would_grow(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job)
{
    return change->partition != NULL && change->partition->max_time > job->time_limit &&
           snapshot->reservations->len > 0 && qbot_shows_most_time(job);
}

gboolean
qbot_change_apply(const QbotDiagnoser *diagnoser, const QbotChange *change, const QbotJob *job,
                  QbotArena *arena, QbotJob *changed)
{
    const guint plain = QBOT_BY(RELEASE) | QBOT_BY(FAILED_DEPENDENCIES) | QBOT_BY(TIME);
    const guint of_extras = QBOT_BY(NAMED_NODES) | QBOT_BY(EXCLUDED_NODES) | QBOT_BY(FEATURES) |
                            QBOT_BY(RESERVATION) | QBOT_BY(DISK) | QBOT_BY(LICENCES) | QBOT_BY(GRES) |
                            QBOT_BY(MORE_GRES);

    *changed = *job;

    if (!move(diagnoser, change, changed))
        return FALSE;
    if (PULLS(change, FAILED_DEPENDENCIES) &&
        !drop_dead_terms(diagnoser, change, job, arena, &changed->dependency))
        return FALSE;
    if (PULLS(change, TIME)) {
        changed->time_limit = MIN(job->time_limit, VALUE(change, TIME));
        changed->time_min = MIN(job->time_min, changed->time_limit);
    }
    changed->time_given = would_grow(diagnoser->snapshot, change, job) ||
                          (job->time_limit != QBOT_UNLIMITED && qbot_may_have_no_time(job) &&
                           qbot_job_has_limit(diagnoser->snapshot, changed, qbot_limit_counts_minutes));
    if (job->size.nodes_lost && PULLS(change, RELEASE)) {
        changed->size.nodes_lost = FALSE;
        changed->size.max_nodes = changed->size.min_nodes;
    }
    if (change->levers & ~plain) {
        resize(change, &changed->size);
        change_memory(change, changed);
    }
    if (change->levers & of_extras || change->reservation != NULL)
        change_extras(diagnoser->snapshot, change, arena, changed);
    if (job->priority == 0 && PULLS(change, RELEASE) &&
        qbot_reason_in(job->reason, "JobHeldUser,ReservationDeleted,BadConstraints"))
        changed->priority = 1;
    if (PULLS(change, RELEASE) && qbot_reason_in(job->reason, "InvalidQOS,InvalidAccount"))
        changed->reason = "None";
    if (g_str_equal(job->reason, "ReservationInvalid") &&
        changed->extras->reservation != job->extras->reservation) {
        changed->priority = MAX(changed->priority, 1);
        changed->reason = "None";
    }
    return !qbot_change_is_refused(diagnoser->snapshot, change, job, changed);
}
