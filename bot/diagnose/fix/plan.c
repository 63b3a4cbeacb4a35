#include "bot/diagnose/fix/plan.h"

#include "bot/diagnose/fix/apply.h"
#include "bot/diagnose/fix/commands.h"
#include "bot/diagnose/fix/rerun.h"
#include "bot/diagnose/fix/search.h"
#include "bot/diagnose/fix/sooner.h"
#include "bot/diagnose/fix/trial.h"
#include "bot/diagnose/queue/problems.h"
#include "bot/diagnose/queue/roots.h"
#include "bot/diagnose/quirks/node_selection.h"

#include <string.h>

/* One fix holds at most this many different changes and commands. Jobs that would need more are left out. */
enum {
    MOST_CHANGES = 5,
    MOST_BATCHES = 12
};

typedef struct {
    const QbotFixContext *context;
    const QbotFixTarget *target;
    GPtrArray *fixes;
    gboolean for_shell;
    gboolean also_blocked; /* even when put right, the job would wait on a blocked job */
    GPtrArray *needed;     /* jobs that must all be put right before the one explained can start */
} Planner;

/* Jobs that one `scontrol update` can change together. */
typedef struct {
    QbotUpdate update;
    GPtrArray *jobs;
} Batch;

typedef struct {
    QbotFix *fix;
    QbotVerdict blocker;
    double least_kept; /* a job that would lose more than this is left out */
    gboolean optional; /* the jobs that are being added are only similar ones */
    QbotChange changes[MOST_CHANGES];
    guint change_count, searches;
    GPtrArray *batches, *released;
    QbotJob last_key;  /* the key of the job that was tried last */
    Batch *last_batch; /* nullable: what came of that */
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

    Batch *batch = qbot_arena_new(planner->target->arena, Batch, 1);

    *batch = (Batch){.update = *update, .jobs = qbot_arena_list(planner->target->arena)};
    g_ptr_array_add(plan->batches, batch);
    return batch;
}

static void
add_harm(QbotHarm *sum, const QbotHarm *harm)
{
    sum->kept = MIN(sum->kept, harm->kept);
    sum->cost = MAX(sum->cost, harm->cost);
    sum->drops_dependency |= harm->drops_dependency;
}

static Batch *
try_changes(const Planner *planner, Plan *plan, const QbotJob *job, guint from, GPtrArray *steps)
{
    QbotArena *arena = planner->target->arena;
    QbotJob changed;

    for (guint i = from; i < plan->change_count; i++) {
        if (!qbot_change_works(planner->context, &plan->changes[i], job, plan->blocker, arena, &changed) ||
            qbot_share_kept(job, &changed) < plan->least_kept)
            continue;

        QbotUpdate update =
            qbot_update_between(planner->context->snapshot, &plan->changes[i], job, &changed, arena, steps);

        plan->fix->varies |= i > 0;
        if (i > 0)
            add_harm(steps != NULL ? &plan->fix->harm : &plan->fix->others, &plan->changes[i].harm);
        return batch_for(planner, plan, &update);
    }
    return NULL;
}

/* The key is the whole job, less what merely tells one copy of a script from the next. The trials read the
 * key in place of the job, so they cannot depend on what is cleared here, and a new member is included by
 * itself. */
static void
make_key(const QbotSnapshot *snapshot, const QbotJob *job, QbotJob *key)
{
    memcpy(key, job, sizeof *key);
    key->id = key->index = key->task = 0;
    key->family = job->is_array ? job->family : 0;
    key->name = "";
    key->submit_time = key->waiting_since = key->end_time = 0;
    key->next_of_family = key->next_of_user = NULL;
    /* Of these two, the rules ask only whether the job is held and whether Slurm has planned its start. */
    key->priority = job->priority != 0;
    key->start_time = job->start_time > snapshot->now ? snapshot->now + 1 : 0;
}

/* Looks for a change of the job's own, where none of the plan's helps it. */
static gboolean
add_change_for(const Planner *planner, Plan *plan, const QbotJob *job)
{
    if (plan->change_count == MOST_CHANGES || plan->searches++ >= 2 * MOST_CHANGES)
        return FALSE;

    QbotChanges found =
        qbot_find_changes(planner->context, job, QBOT_ACTION_UPDATE, plan->blocker, planner->target->arena);

    /* A fix that reads as harmless must not cut some other job on the side. */
    if (found.count == 0 ||
        (plan->optional && qbot_harm_rank(&found.items[0].harm) > qbot_harm_rank(&plan->fix->harm)))
        return FALSE;
    found.items[0].drops_stuck_terms = plan->changes[0].drops_stuck_terms;
    found.items[0].adjustments |= plan->changes[0].adjustments & QBOT_BY(FAILED_DEPENDENCIES);
    plan->changes[plan->change_count++] = found.items[0];
    return TRUE;
}

/* Returns: (nullable): the batch whose update helps the job. A run of like jobs needs only one trial. */
static Batch *
find_batch(const Planner *planner, Plan *plan, const QbotJob *job)
{
    GPtrArray *steps = job == plan->fix->job ? plan->fix->steps : NULL;
    /* What becomes of these depends on which job they are, so they share no trial. */
    gboolean unique = job->dependency.count > 0 || job->is_component || job->is_cron;
    gboolean caching = planner->context->queue->caches != NULL && !unique;
    QbotJob key;

    make_key(planner->context->snapshot, job, &key);

    // NOLINTNEXTLINE(*-memory-comparison,cert-*): stray padding would only cost a trial
    gboolean repeats = !unique && memcmp(&key, &plan->last_key, sizeof key) == 0;
    const QbotJob *tried = caching ? &key : job;

    if (repeats && caching)
        return plan->last_batch;
    memcpy(&plan->last_key, &key, sizeof key);
    plan->last_batch = try_changes(planner, plan, tried, 0, steps);
    if (plan->last_batch == NULL && !repeats && add_change_for(planner, plan, tried))
        plan->last_batch = try_changes(planner, plan, tried, plan->change_count - 1, steps);
    return plan->last_batch;
}

static gboolean
add_job(const Planner *planner, Plan *plan, const QbotJob *job)
{
    Batch *batch = find_batch(planner, plan, job);

    if (batch == NULL)
        return FALSE;
    g_ptr_array_add(batch->jobs, (gpointer)job);
    if (batch->update.release)
        g_ptr_array_add(plan->released, (gpointer)job);
    plan->fix->several |= job->family != plan->fix->job->family;
    return TRUE;
}

static QbotFix *
new_fix(const QbotFixTarget *target, QbotEffect effect, const QbotJob *job)
{
    QbotFix *fix = qbot_arena_new(target->arena, QbotFix, 1);

    *fix = (QbotFix){.effect = effect,
                     .job = job,
                     .harm = QBOT_NO_HARM,
                     .others = QBOT_NO_HARM,
                     .steps = qbot_arena_list(target->arena),
                     .commands = qbot_arena_list(target->arena)};
    return fix;
}

static QbotScript
script_for(const Planner *planner, QbotFix *fix)
{
    return (QbotScript){.snapshot = planner->context->snapshot,
                        .arena = planner->target->arena,
                        .for_shell = planner->for_shell,
                        .lines = fix->commands};
}

/* Ranks the fix by the worst that it does to any job, and puts it after those that do no more harm. */
static void
offer(const Planner *planner, QbotFix *fix)
{
    QbotFix *const *fixes = (QbotFix *const *)planner->fixes->pdata;
    guint place = planner->fixes->len;

    fix->worst = fix->others;
    add_harm(&fix->worst, &fix->harm);
    fix->rank = fix->effect == QBOT_EFFECT_CANCELS ? QBOT_RANK_CANCEL : qbot_harm_rank(&fix->worst);
    while (place > 0 && fix->rank != QBOT_RANK_CANCEL &&
           qbot_harm_is_less(&fix->worst, &fixes[place - 1]->worst))
        place--;
    g_ptr_array_insert(planner->fixes, (gint)place, fix);
}

static void
add_other_jobs(const Planner *planner, Plan *plan, const GPtrArray *jobs, GHashTable *covered)
{
    QBOT_EACH (const QbotJob, job, jobs) {
        gboolean has_trouble =
            qbot_job_status(planner->context->queue, job)->own_verdict >= QBOT_VERDICT_BLOCKED ||
            (plan->changes[0].drops_stuck_terms && !job->is_component);

        if (has_trouble && !g_hash_table_contains(covered, job) && !add_job(planner, plan, job))
            plan->fix->left_out += job->tasks;
    }
}

/* Builds a fix from a change. It is dropped unless it helps all the jobs that are needed, and it covers as
 * many of the similar jobs as it can. */
static void
add_fix(const Planner *planner, QbotEffect effect, const QbotChange *change, double least_kept)
{
    const QbotFixTarget *target = planner->target;
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) batches = g_ptr_array_new();
    g_autoptr(GPtrArray) released = g_ptr_array_new();
    Plan plan = {
        .fix =
            new_fix(target, planner->also_blocked ? QBOT_EFFECT_PARTIAL : effect, planner->needed->pdata[0]),
        .blocker = effect == QBOT_EFFECT_PARTIAL ? QBOT_VERDICT_NEVER : QBOT_VERDICT_BLOCKED,
        .least_kept = least_kept,
        .changes = {*change},
        .change_count = 1,
        .batches = batches,
        .released = released,
    };

    plan.fix->harm = change->harm;
    QBOT_EACH (const QbotJob, job, planner->needed) {
        if ((effect != QBOT_EFFECT_PARTIAL ||
             qbot_job_status(planner->context->queue, job)->own_verdict == QBOT_VERDICT_NEVER) &&
            !add_job(planner, &plan, job))
            return;
        g_hash_table_add(covered, (gpointer)job);
    }
    plan.optional = TRUE;
    add_other_jobs(planner, &plan, target->own, covered);
    add_other_jobs(planner, &plan, target->similar, covered);

    QbotScript script = script_for(planner, plan.fix);

    QBOT_EACH (Batch, batch, batches) {
        if (batch->update.keys[0] != '\0')
            qbot_script_update(&script, batch->jobs, &batch->update);
    }
    qbot_script_release(&script, released);
    if (plan.fix->steps->len > 0)
        offer(planner, plan.fix);
}

/* A job that passes at the optimistic bound may fail at the pessimistic one, and then the fix must change it
 * too. */
static void
add_if_in_doubt(Planner *planner, const QbotJob *job)
{
    QbotJob tried;

    if (job->state != QBOT_JOB_PENDING || g_ptr_array_find(planner->needed, job, NULL))
        return;
    /* A hetjob's component is needed also if its list of partitions must be narrowed to one that works. */
    if (!qbot_change_works(planner->context, &(QbotChange){0}, job, QBOT_VERDICT_BLOCKED,
                           planner->target->arena, &tried) ||
        (job->is_component && tried.partition != job->partition &&
         qbot_has_quirk(&planner->context->snapshot->settings, QBOT_QUIRK_HETJOB_TRIES_ONE_PARTITION)))
        g_ptr_array_add(planner->needed, (gpointer)job);
}

/* Fills in planner->needed. Returns FALSE if the owner cannot put all of those jobs right. */
static gboolean
find_needed(Planner *planner, gboolean upstream)
{
    g_ptr_array_set_size(planner->needed, 0);

    QbotRoots roots =
        qbot_find_roots(planner->context->queue, planner->target->job, upstream, planner->needed);

    const QbotJob *job = planner->target->job;

    if (!job->is_component)
        add_if_in_doubt(planner, job);
    for (const QbotJob *component = job->is_component ? qbot_first_of_family(planner->context->snapshot, job)
                                                      : NULL;
         component != NULL; component = component->next_of_family)
        add_if_in_doubt(planner, component);
    planner->also_blocked = roots == QBOT_ROOTS_ALSO_BLOCKED;
    return roots != QBOT_ROOTS_OUT_OF_REACH;
}

gint64
qbot_blocked_until(const QbotFindings *findings)
{
    gint64 until = 0;

    for (const QbotFinding *finding = findings->items; finding < findings->items + findings->count;
         finding++) {
        /* The root of a chain is among the findings too, and speaks for the chain. */
        if (finding->verdict < QBOT_VERDICT_BLOCKED || finding->key.cause == QBOT_CAUSE_DEPENDENCY_STUCK ||
            finding->key.cause >= QBOT_CAUSE_FIRST_NOTE)
            continue;
        if (finding->until == 0 || finding->verdict == QBOT_VERDICT_NEVER)
            return 0;
        until = MAX(until, finding->until);
    }
    return until;
}

static gboolean
has_finding(const QbotFixTarget *target, QbotVerdict verdict)
{
    for (guint i = 0; i < target->findings->count; i++) {
        if (target->findings->items[i].verdict == verdict)
            return TRUE;
    }
    return FALSE;
}

/* With maintenance ahead, it may be best for a job to keep more of its request and start afterwards. Returns
 * the share that it then keeps, or 0 if there is no such change. */
static double
add_partial(const Planner *planner, const QbotChanges *full)
{
    const QbotFixTarget *target = planner->target;

    if (target->verdict != QBOT_VERDICT_NEVER ||
        (full->count > 0 && qbot_harm_is_none(&full->items[0].harm)) ||
        (!has_finding(target, QBOT_VERDICT_BLOCKED) && planner->context->snapshot->reservations->len == 0))
        return 0;

    QbotChanges partial = qbot_find_changes(planner->context, planner->needed->pdata[0], QBOT_ACTION_UPDATE,
                                            QBOT_VERDICT_NEVER, target->arena);

    if (partial.count == 0 ||
        (full->count > 0 && !qbot_harm_is_less(&partial.items[0].harm, &full->items[0].harm)))
        return 0;
    add_fix(planner, QBOT_EFFECT_PARTIAL, &partial.items[0], 0);
    return partial.items[0].harm.kept;
}

static void
add_unblocking(Planner *planner)
{
    const QbotFixTarget *target = planner->target;
    QbotChanges changes = qbot_find_changes(planner->context, planner->needed->pdata[0], QBOT_ACTION_UPDATE,
                                            QBOT_VERDICT_BLOCKED, target->arena);
    /* What the job keeps if its owner is patient. A change that only saves the wait must keep half of that.
     */
    double with_patience = qbot_blocked_until(target->findings) > 0 ? 1 : add_partial(planner, &changes);

    for (const QbotChange *change = changes.items; change < changes.items + changes.count; change++) {
        gboolean only_sooner =
            target->verdict == QBOT_VERDICT_BLOCKED && with_patience > 0 && change->harm.kept < 1;

        if (with_patience == 0 || !change->harm.takes_scarce_nodes)
            add_fix(planner, only_sooner ? QBOT_EFFECT_SOONER : QBOT_EFFECT_UNBLOCKS, change,
                    with_patience * QBOT_LEAST_KEPT_FOR_SOONER);
    }
}

/* Offers to stop waiting for the stuck jobs, for an owner who cannot or would rather not put them right. */
static void
add_dropping_dependency(Planner *planner)
{
    const QbotFixTarget *target = planner->target;
    QbotChanges changes = qbot_find_changes(planner->context, target->job, QBOT_ACTION_UPDATE,
                                            QBOT_VERDICT_BLOCKED, target->arena);

    if (changes.count == 0 || !find_needed(planner, FALSE))
        return;
    changes.items[0].adjustments |= QBOT_BY(FAILED_DEPENDENCIES);
    changes.items[0].drops_stuck_terms = TRUE;
    changes.items[0].harm.drops_dependency = TRUE;
    add_fix(planner, QBOT_EFFECT_UNBLOCKS, &changes.items[0], 0);
}

static gboolean
needs_success_of(const QbotJob *job, const QbotJob *parent)
{
    for (guint i = 0; i < job->dependency.count; i++) {
        const QbotTerm *term = &job->dependency.terms[i];

        if ((term->type == QBOT_AFTER_OK || term->type == QBOT_AFTER_CORRESPONDING) &&
            (term->job == parent->id || term->job == parent->family))
            return TRUE;
    }
    return job->family == parent->family;
}

/* Adds the dependents that need these jobs to succeed. One that only waits for them to end, such as a
 * clean-up, can start once they are cancelled, so it is spared. */
static void
add_dependents_that_would_fail(const QbotFixContext *context, GPtrArray *jobs)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    QBOT_EACH (QbotJob, job, jobs)
        g_hash_table_add(seen, job);
    for (guint i = 0; i < jobs->len; i++) {
        const QbotJob *parent = jobs->pdata[i];

        for (const QbotJob *dependent = qbot_job_status(context->queue, parent)->first_dependent;
             dependent != NULL; dependent = qbot_job_status(context->queue, dependent)->next_dependent) {
            if (needs_success_of(dependent, parent) && g_hash_table_add(seen, (gpointer)dependent))
                g_ptr_array_add(jobs, (gpointer)dependent);
        }
    }
}

static void
add_cancelling(const Planner *planner)
{
    const QbotFixTarget *target = planner->target;
    QbotFix *fix = new_fix(target, QBOT_EFFECT_CANCELS, target->job);
    QbotScript script = script_for(planner, fix);
    g_autoptr(GPtrArray) all = g_ptr_array_new();

    g_ptr_array_extend(all, target->own, NULL, NULL);
    g_ptr_array_extend(all, target->similar, NULL, NULL);
    guint64 own_tasks = qbot_count_tasks(all);

    add_dependents_that_would_fail(planner->context, all);
    qbot_script_cancel(&script, all);
    fix->tasks = qbot_count_tasks(all);
    fix->dependents = fix->tasks - MIN(own_tasks, fix->tasks);
    offer(planner, fix);
}

/* That there is space for one job does not mean that there is for others like it, so these fixes change only
 * the one that was asked about. */
static void
add_sooner(const Planner *planner)
{
    const QbotFixTarget *target = planner->target;
    const QbotJob *job = target->job;
    QbotChanges changes = qbot_find_sooner_changes(planner->context, job, target->arena);
    QbotJob changed;

    for (guint i = 0; i < changes.count && qbot_change_apply(planner->context, &changes.items[i], job,
                                                             QBOT_ACTION_UPDATE, target->arena, &changed);
         i++) {
        QbotFix *fix = new_fix(target, QBOT_EFFECT_SOONER, job);
        QbotScript script = script_for(planner, fix);
        QbotUpdate update =
            qbot_update_between(script.snapshot, &changes.items[i], job, &changed, target->arena, fix->steps);

        fix->harm = changes.items[i].harm;
        g_ptr_array_set_size(planner->needed, 0);
        g_ptr_array_add(planner->needed, (gpointer)job);
        qbot_script_update(&script, planner->needed, &update);

        offer(planner, fix);
    }
}

static void
add_for_waiting_job(Planner *planner)
{
    const QbotFixTarget *target = planner->target;
    gboolean at_risk = qbot_findings_find(target->findings, QBOT_CAUSE_LIMIT_ON_SOME_NODES) != NULL ||
                       qbot_findings_find(target->findings, QBOT_CAUSE_MAYBE_NO_TIME_LIMIT) != NULL;

    add_sooner(planner);
    if (!at_risk || target->job->is_component)
        return;
    g_ptr_array_set_size(planner->needed, 0);
    g_ptr_array_add(planner->needed, (gpointer)target->job);
    add_unblocking(planner);
}

/* This comes before every fix that drops the dependency, and each other fix of such a job does. */
static void
add_rerun(const Planner *planner)
{
    const QbotFixTarget *target = planner->target;
    const QbotFinding *failed = qbot_findings_find(target->findings, QBOT_CAUSE_DEPENDENCY_FAILED);

    if (failed == NULL || planner->context->site->never_change & QBOT_CHANGE_DEPENDENCY)
        return;

    QbotFix *fix = new_fix(target, QBOT_EFFECT_RERUN, failed->job);
    QbotScript script = script_for(planner, fix);
    g_autoptr(GPtrArray) others = g_ptr_array_copy(target->own, NULL, NULL);

    g_ptr_array_extend(others, target->similar, NULL, NULL);
    fix->rank = QBOT_RANK_RERUN;
    fix->tasks = qbot_script_repoint(&script, failed->job, others);
    if (fix->tasks > 0)
        g_ptr_array_insert(planner->fixes, 0, fix);
}

static void
add_for_stuck_job(Planner *planner)
{
    if (find_needed(planner, TRUE))
        add_unblocking(planner);
    if (planner->target->verdict != QBOT_VERDICT_NEVER)
        return;
    if (qbot_findings_find(planner->target->findings, QBOT_CAUSE_DEPENDENCY_STUCK) != NULL)
        add_dropping_dependency(planner);
    add_rerun(planner);
    add_cancelling(planner);
}

/* The owner chose the throttle, so this only doubles it. Slurm keeps it with the tasks that have no record of
 * their own yet, and an update of the whole array would fail on those that have ended. */
static void
add_higher_throttle(const Planner *planner)
{
    const QbotFixTarget *target = planner->target;
    const QbotJob *job = target->job;

    if (target->findings->items[0].key.cause != QBOT_CAUSE_ARRAY_THROTTLE)
        return;

    const QbotJob *unsplit = qbot_snapshot_family(planner->context->snapshot, job->family)->unsplit;

    if (unsplit == NULL)
        return;

    QbotFix *fix = new_fix(target, QBOT_EFFECT_SOONER, job);
    QbotStep *step = qbot_arena_new(target->arena, QbotStep, 1);
    QbotScript script = script_for(planner, fix);
    g_autofree char *keys = g_strdup_printf("ArrayTaskThrottle=%u", 2 * job->throttle);

    step->name = "throttle";
    qbot_fact_count(step, "tasks", 2 * (gint64)job->throttle);
    g_ptr_array_add(fix->steps, step);
    g_ptr_array_add(planner->needed, (gpointer)unsplit);
    qbot_script_update(&script, planner->needed, &(QbotUpdate){.keys = keys});
    offer(planner, fix);
}

GPtrArray *
qbot_plan_fixes(const QbotFixContext *context, const QbotFixTarget *target, gboolean for_shell)
{
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    Planner planner = {.context = context,
                       .target = target,
                       .fixes = qbot_arena_list(target->arena),
                       .for_shell = for_shell,
                       .needed = needed};

    /* Slurm refuses every change to a job that scrontab has submitted. */
    if (target->job->is_cron)
        return planner.fixes;
    if (target->verdict == QBOT_VERDICT_WAITING)
        add_for_waiting_job(&planner);
    else if (target->verdict == QBOT_VERDICT_SCHEDULED)
        add_higher_throttle(&planner);
    else
        add_for_stuck_job(&planner);
    return planner.fixes;
}
