/* Turns the cures of one job into fixes for all that stands between its owner and a start. */
#include "bot/diagnose/commands.h"
#include "bot/diagnose/cures.h"
#include "bot/diagnose/diagnosis.h"
#include "bot/diagnose/roots.h"

#include <string.h>

/* A fix holds so many different changes at most; the jobs that would need more are left out. */
enum {
    MOST_CHANGES = 5,
    MOST_BATCHES = 12
};

typedef struct {
    const QbotDiagnoser *diagnoser;
    QbotDiagnosis *diagnosis;
    gboolean for_shell;
    gboolean also_blocked; /* by a job that it waits on */
    GPtrArray *needed;     /* jobs that must all be put right before the one explained can start */
} Planner;

/* Jobs that take the same keys. */
typedef struct {
    QbotUpdate update;
    GPtrArray *jobs;
} Batch;

typedef struct {
    QbotFix *fix;
    QbotVerdict blocker;
    QbotChange changes[MOST_CHANGES];
    guint change_count, searches;
    GPtrArray *batches, *released;
    const QbotJob *last_job; /* the last that was tried, and what came of it */
    Batch *last_batch;
} Plan;

static Batch *
batch_for(const Planner *planner, Plan *plan, const QbotUpdate *update)
{
    QBOT_EACH (Batch, batch, plan->batches) {
        if (batch->update.release == update->release && strcmp(batch->update.keys, update->keys) == 0)
            return batch;
    }
    if (plan->batches->len == MOST_BATCHES)
        return NULL;

    Batch *batch = qbot_arena_new(planner->diagnosis->arena, Batch, 1);

    *batch = (Batch){.update = *update, .jobs = qbot_arena_list(planner->diagnosis->arena)};
    g_ptr_array_add(plan->batches, batch);
    return batch;
}

static Batch *
try_changes(const Planner *planner, Plan *plan, const QbotJob *job, guint from)
{
    QbotArena *arena = planner->diagnosis->arena;
    QbotJob changed;

    for (guint i = from; i < plan->change_count; i++) {
        if (!qbot_change_cures(planner->diagnoser, &plan->changes[i], job, plan->blocker, arena, &changed))
            continue;

        QbotUpdate update =
            qbot_update_between(planner->diagnoser->snapshot, &plan->changes[i], job, &changed, arena,
                                job == plan->fix->job ? plan->fix->steps : NULL);

        plan->fix->varies |= i > 0;
        return batch_for(planner, plan, &update);
    }
    return NULL;
}

/* Hundreds of twins need one trial between them. */
static gboolean
are_twins(const QbotJob *a, const QbotJob *b)
{
    return a->time_limit == b->time_limit && a->time_min == b->time_min && a->partitions == b->partitions &&
           a->qos == b->qos && a->association == b->association && a->extras == b->extras &&
           a->reason == b->reason && (a->priority == 0) == (b->priority == 0) &&
           a->begin_time == b->begin_time &&
           a->dependency.count + b->dependency.count + a->is_component + b->is_component + a->is_cron +
                   b->is_cron ==
               0 &&
           a->task_list == b->task_list &&
           // NOLINTNEXTLINE(*-memory-comparison,cert-*): a miss only costs a trial
           memcmp(&a->size, &b->size, sizeof a->size) == 0;
}

static gboolean
cover(const Planner *planner, Plan *plan, const QbotJob *job)
{
    Batch *batch = plan->last_batch;

    if (plan->last_job == NULL || !are_twins(plan->last_job, job)) {
        batch = try_changes(planner, plan, job, 0);
        if (batch == NULL && plan->change_count < MOST_CHANGES && plan->searches++ < 2 * MOST_CHANGES) {
            QbotCures cures =
                qbot_find_cures(planner->diagnoser, job, plan->blocker, planner->diagnosis->arena);

            if (cures.count > 0) {
                cures.items[0].drops_stuck_terms = plan->changes[0].drops_stuck_terms;
                cures.items[0].levers |= plan->changes[0].levers & QBOT_BY(FAILED_DEPENDENCIES);
                plan->changes[plan->change_count++] = cures.items[0];
                batch = try_changes(planner, plan, job, plan->change_count - 1);
            }
        }
    }
    plan->last_job = job;
    plan->last_batch = batch;
    if (batch == NULL)
        return FALSE;
    g_ptr_array_add(batch->jobs, (gpointer)job);
    if (batch->update.release)
        g_ptr_array_add(plan->released, (gpointer)job);
    plan->fix->several |= job->family != plan->fix->job->family;
    return TRUE;
}

static QbotFix *
new_fix(QbotDiagnosis *diagnosis, QbotEffect effect, const QbotJob *job)
{
    QbotFix *fix = qbot_arena_new(diagnosis->arena, QbotFix, 1);

    *fix = (QbotFix){.effect = effect,
                     .job = job,
                     .steps = qbot_arena_list(diagnosis->arena),
                     .commands = qbot_arena_list(diagnosis->arena)};
    return fix;
}

static QbotScript
script_for(const Planner *planner, QbotFix *fix)
{
    return (QbotScript){.snapshot = planner->diagnoser->snapshot,
                        .arena = planner->diagnosis->arena,
                        .for_shell = planner->for_shell,
                        .lines = fix->commands};
}

static void
cover_the_rest(const Planner *planner, Plan *plan, const GPtrArray *jobs, GHashTable *covered)
{
    QBOT_EACH (const QbotJob, job, jobs) {
        gboolean has_trouble = qbot_standing(planner->diagnoser, job)->own_verdict >= QBOT_VERDICT_BLOCKED ||
                               (plan->changes[0].drops_stuck_terms && !job->is_component);

        if (has_trouble && !g_hash_table_contains(covered, job) && !cover(planner, plan, job))
            plan->fix->left_out += job->tasks;
    }
}

static void
add_fix(const Planner *planner, QbotEffect effect, const QbotChange *change)
{
    QbotDiagnosis *diagnosis = planner->diagnosis;
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) batches = g_ptr_array_new();
    g_autoptr(GPtrArray) released = g_ptr_array_new();
    Plan plan = {
        .fix = new_fix(diagnosis, planner->also_blocked ? QBOT_EFFECT_PARTIAL : effect,
                       planner->needed->pdata[0]),
        .blocker = effect == QBOT_EFFECT_PARTIAL ? QBOT_VERDICT_NEVER : QBOT_VERDICT_BLOCKED,
        .changes = {*change},
        .change_count = 1,
        .batches = batches,
        .released = released,
    };

    QBOT_EACH (const QbotJob, job, planner->needed) {
        if ((effect != QBOT_EFFECT_PARTIAL ||
             qbot_standing(planner->diagnoser, job)->own_verdict == QBOT_VERDICT_NEVER) &&
            !cover(planner, &plan, job))
            return;
        g_hash_table_add(covered, (gpointer)job);
    }
    cover_the_rest(planner, &plan, diagnosis->own, covered);
    cover_the_rest(planner, &plan, diagnosis->twins, covered);

    QbotScript script = script_for(planner, plan.fix);

    QBOT_EACH (Batch, batch, batches) {
        if (batch->update.keys[0] != '\0')
            qbot_script_update(&script, batch->jobs, &batch->update);
    }
    qbot_script_release(&script, released);
    if (plan.fix->steps->len > 0)
        g_ptr_array_add(diagnosis->fixes, plan.fix);
}

/* What has the benefit of the doubt in a verdict does not have it in a fix. */
static void
add_if_in_doubt(Planner *planner, const QbotJob *job)
{
    QbotJob tried;

    if (job->state != QBOT_JOB_PENDING || g_ptr_array_find(planner->needed, job, NULL))
        return;
    /* Backfill tries a part in just one partition of its list, so the list must be narrowed to one that does.
     */
    if (!qbot_change_cures(planner->diagnoser, &(QbotChange){0}, job, QBOT_VERDICT_BLOCKED,
                           planner->diagnosis->arena, &tried) ||
        (job->is_component && tried.partition != job->partition))
        g_ptr_array_add(planner->needed, (gpointer)job);
}

static gboolean
find_needed(Planner *planner, gboolean upstream)
{
    g_ptr_array_set_size(planner->needed, 0);

    QbotRoots roots = qbot_find_roots(planner->diagnoser, planner->diagnosis->job, upstream, planner->needed);

    const QbotJob *job = planner->diagnosis->job;

    if (!job->is_component)
        add_if_in_doubt(planner, job);
    for (const QbotJob *part = job->is_component
                                   ? qbot_snapshot_family(planner->diagnoser->snapshot, job->family)->first
                                   : NULL;
         part != NULL; part = part->next_of_family)
        add_if_in_doubt(planner, part);
    planner->also_blocked = roots == QBOT_ROOTS_ALSO_BLOCKED;
    return roots != QBOT_ROOTS_OUT_OF_REACH;
}

/* Whether a cure that leaves the job blocked gives up less than one that does not. */
static gboolean
gives_up_less(const QbotChange *partial, const QbotCures *cures)
{
    const QbotChange *full = &cures->items[0];

    return cures->count == 0 || qbot_change_is_whole(partial) ||
           (partial->levers == full->levers &&
            partial->values[QBOT_LEVER_TIME] > full->values[QBOT_LEVER_TIME]);
}

static gboolean
has_finding(const QbotDiagnosis *diagnosis, QbotVerdict verdict)
{
    for (guint i = 0; i < diagnosis->findings.count; i++) {
        if (diagnosis->findings.items[i].verdict == verdict)
            return TRUE;
    }
    return FALSE;
}

static void
add_cures(Planner *planner)
{
    QbotDiagnosis *diagnosis = planner->diagnosis;
    const QbotJob *lead = planner->needed->pdata[0];
    QbotCures cures = qbot_find_cures(planner->diagnoser, lead, QBOT_VERDICT_BLOCKED, diagnosis->arena);
    QbotCause cause = qbot_standing(planner->diagnoser, lead)->key.cause;

    /* With maintenance ahead, the best for a job may be to stay whole and start afterwards. */
    if (diagnosis->verdict == QBOT_VERDICT_NEVER &&
        (cures.count == 0 || !qbot_change_is_whole(&cures.items[0])) &&
        (has_finding(diagnosis, QBOT_VERDICT_BLOCKED) ||
         planner->diagnoser->snapshot->reservations->len > 0)) {
        QbotCures partial = qbot_find_cures(planner->diagnoser, lead, QBOT_VERDICT_NEVER, diagnosis->arena);

        if (partial.count > 0 && gives_up_less(&partial.items[0], &cures))
            add_fix(planner, QBOT_EFFECT_PARTIAL, &partial.items[0]);
    }
    for (guint i = 0; i < cures.count; i++) {
        gboolean beats_the_clock = diagnosis->verdict == QBOT_VERDICT_BLOCKED &&
                                   (cause == QBOT_CAUSE_MAINTENANCE || cause == QBOT_CAUSE_NODES_RESERVED) &&
                                   (cures.items[i].levers & QBOT_BY(TIME)) != 0;

        add_fix(planner, beats_the_clock ? QBOT_EFFECT_SOONER : QBOT_EFFECT_UNBLOCKS, &cures.items[i]);
    }
}

/* To stop waiting for the stuck jobs, where the owner cannot or would rather not put them right. */
static void
add_cutting_loose(Planner *planner)
{
    QbotDiagnosis *diagnosis = planner->diagnosis;
    QbotCures cures =
        qbot_find_cures(planner->diagnoser, diagnosis->job, QBOT_VERDICT_BLOCKED, diagnosis->arena);

    if (cures.count == 0 || !find_needed(planner, FALSE))
        return;
    cures.items[0].levers |= QBOT_BY(FAILED_DEPENDENCIES);
    cures.items[0].drops_stuck_terms = TRUE;
    add_fix(planner, QBOT_EFFECT_UNBLOCKS, &cures.items[0]);
}

static gboolean
needs_success_of(const QbotJob *job, const QbotJob *leader)
{
    for (guint i = 0; i < job->dependency.count; i++) {
        const QbotTerm *term = &job->dependency.terms[i];

        if ((term->type == QBOT_AFTER_OK || term->type == QBOT_AFTER_CORRESPONDING) &&
            (term->job == leader->id || term->job == leader->family))
            return TRUE;
    }
    return job->family == leader->family;
}

/* A follower that only waits for these to end, such as a clean-up, is freed by cancelling them, and stays. */
static void
add_doomed(const QbotDiagnoser *diagnoser, GPtrArray *jobs)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    QBOT_EACH (QbotJob, job, jobs)
        g_hash_table_add(seen, job);
    for (guint i = 0; i < jobs->len; i++) {
        const QbotJob *leader = jobs->pdata[i];

        for (const QbotJob *follower = qbot_standing(diagnoser, leader)->first_follower; follower != NULL;
             follower = qbot_standing(diagnoser, follower)->next_follower) {
            if (needs_success_of(follower, leader) && g_hash_table_add(seen, (gpointer)follower))
                g_ptr_array_add(jobs, (gpointer)follower);
        }
    }
}

static void
add_cancelling(const Planner *planner)
{
    QbotDiagnosis *diagnosis = planner->diagnosis;
    QbotFix *fix = new_fix(diagnosis, QBOT_EFFECT_CANCELS, diagnosis->job);
    QbotScript script = script_for(planner, fix);
    g_autoptr(GPtrArray) all = g_ptr_array_new();

    g_ptr_array_extend(all, diagnosis->own, NULL, NULL);
    g_ptr_array_extend(all, diagnosis->twins, NULL, NULL);
    guint64 leaders = qbot_count_tasks(all);

    add_doomed(planner->diagnoser, all);
    qbot_script_cancel(&script, all);
    fix->tasks = qbot_count_tasks(all);
    fix->followers = fix->tasks - MIN(leaders, fix->tasks);
    g_ptr_array_add(diagnosis->fixes, fix);
}

/* Room for one job is no promise of room for its twins, so these act on the one explained. */
static void
add_shortcuts(const Planner *planner)
{
    QbotDiagnosis *diagnosis = planner->diagnosis;
    const QbotJob *job = diagnosis->job;
    QbotCures cures = qbot_find_shortcuts(planner->diagnoser, job, diagnosis->arena);
    QbotJob changed;

    for (guint i = 0; i < cures.count &&
                      qbot_change_apply(planner->diagnoser, &cures.items[i], job, diagnosis->arena, &changed);
         i++) {
        QbotFix *fix = new_fix(diagnosis, QBOT_EFFECT_SOONER, job);
        QbotScript script = script_for(planner, fix);
        QbotUpdate update = qbot_update_between(script.snapshot, &cures.items[i], job, &changed,
                                                diagnosis->arena, fix->steps);

        g_ptr_array_set_size(planner->needed, 0);
        g_ptr_array_add(planner->needed, (gpointer)job);
        qbot_script_update(&script, planner->needed, &update);

        g_ptr_array_add(diagnosis->fixes, fix);
    }
}

void
qbot_add_fixes(const QbotDiagnoser *diagnoser, QbotDiagnosis *diagnosis, gboolean for_shell)
{
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    Planner planner = {
        .diagnoser = diagnoser, .diagnosis = diagnosis, .for_shell = for_shell, .needed = needed};

    /* Slurm refuses every change to a job of scrontab's. */
    if (diagnosis->job->is_cron || diagnosis->verdict == QBOT_VERDICT_SCHEDULED)
        return;
    if (diagnosis->verdict == QBOT_VERDICT_WAITING) {
        add_shortcuts(&planner);
        if ((qbot_findings_find(&diagnosis->findings, QBOT_CAUSE_LIMIT_ON_SOME_NODES) != NULL ||
             qbot_findings_find(&diagnosis->findings, QBOT_CAUSE_MAYBE_NO_TIME_LIMIT) != NULL) &&
            !diagnosis->job->is_component) {
            g_ptr_array_set_size(needed, 0);
            g_ptr_array_add(needed, (gpointer)diagnosis->job);
            add_cures(&planner);
        }
        return;
    }
    if (find_needed(&planner, TRUE))
        add_cures(&planner);
    if (diagnosis->verdict != QBOT_VERDICT_NEVER)
        return;
    if (qbot_findings_find(&diagnosis->findings, QBOT_CAUSE_DEPENDENCY_STUCK) != NULL)
        add_cutting_loose(&planner);
    add_cancelling(&planner);
}
