#include "bot/diagnose/fix/batches.h"

#include "bot/diagnose/fix/search.h"
#include "bot/diagnose/fix/trial.h"

#include <string.h>

/* One fix holds at most this many different changes and commands. Jobs that would need more are left out. */
enum {
    MOST_CHANGES = 5,
    MOST_BATCHES = 12
};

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
batch_for(const QbotPlanner *planner, Plan *plan, const QbotUpdate *update)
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

static Batch *
try_changes(const QbotPlanner *planner, Plan *plan, const QbotJob *job, guint from, GPtrArray *steps)
{
    QbotArena *arena = planner->target->arena;
    QbotJob changed;

    for (guint i = from; i < plan->change_count; i++) {
        const QbotChange *change = &plan->changes[i];
        /* The same move can cost one job nothing and another a lot, as where memory is charged for. */
        gboolean has_own_price = steps == NULL && (change->partition != NULL || change->qos != NULL);
        double cost = 1;

        if (!qbot_change_works(planner->context, change, job, plan->blocker, arena, &changed,
                               has_own_price ? &cost : NULL) ||
            qbot_share_kept(job, &changed) < plan->least_kept)
            continue;

        QbotUpdate update =
            qbot_update_between(planner->context->snapshot, change, job, &changed, arena, steps);

        plan->fix->varies |= i > 0;
        plan->fix->others.cost = MAX(plan->fix->others.cost, cost);
        if (i > 0)
            qbot_harm_add(steps != NULL ? &plan->fix->harm : &plan->fix->others, &change->harm);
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
    key->id = key->index = key->task = key->checksum = 0;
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
add_change_for(const QbotPlanner *planner, Plan *plan, const QbotJob *job)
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
find_batch(const QbotPlanner *planner, Plan *plan, const QbotJob *job)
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
add_job(const QbotPlanner *planner, Plan *plan, const QbotJob *job)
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

static void
add_other_jobs(const QbotPlanner *planner, Plan *plan, const GPtrArray *jobs, GHashTable *covered)
{
    QBOT_EACH (const QbotJob, job, jobs) {
        gboolean has_trouble =
            qbot_job_status(planner->context->queue, job)->own_verdict >= QBOT_VERDICT_BLOCKED ||
            (plan->changes[0].drops_stuck_terms && !job->is_component);

        if (has_trouble && !g_hash_table_contains(covered, job) && !add_job(planner, plan, job))
            plan->fix->left_out += job->tasks;
    }
}

void
qbot_offer_change(const QbotPlanner *planner, QbotEffect effect, const QbotChange *change, double least_kept)
{
    const QbotFixTarget *target = planner->target;
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) batches = g_ptr_array_new();
    g_autoptr(GPtrArray) released = g_ptr_array_new();
    Plan plan = {
        .fix = qbot_fix_new(target, planner->also_blocked ? QBOT_EFFECT_PARTIAL : effect,
                            planner->needed->pdata[0]),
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

    QbotScript script = qbot_fix_script(planner, plan.fix);

    QBOT_EACH (Batch, batch, batches) {
        if (batch->update.keys[0] != '\0')
            qbot_script_update(&script, batch->jobs, &batch->update);
    }
    qbot_script_release(&script, released);
    if (plan.fix->steps->len > 0)
        qbot_fix_offer(planner, plan.fix);
}
