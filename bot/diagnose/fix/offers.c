#include "bot/diagnose/fix/offers.h"

#include "bot/diagnose/fix/apply.h"
#include "bot/diagnose/fix/batches.h"
#include "bot/diagnose/fix/cancel.h"
#include "bot/diagnose/fix/rerun.h"
#include "bot/diagnose/fix/search.h"
#include "bot/diagnose/fix/sooner.h"
#include "bot/diagnose/fix/trial.h"
#include "bot/diagnose/queue/roots.h"
#include "bot/diagnose/quirks/node_selection.h"

/* A job that passes at the optimistic bound may fail at the pessimistic one, and then the fix must change it
 * too. */
static void
add_if_in_doubt(QbotPlanner *planner, const QbotJob *job)
{
    QbotJob tried;

    if (job->state != QBOT_JOB_PENDING || g_ptr_array_find(planner->needed, job, NULL))
        return;
    /* A hetjob's component is needed also if its list of partitions must be narrowed to one that works. */
    if (!qbot_change_works(planner->context, &(QbotChange){0}, job, QBOT_VERDICT_BLOCKED,
                           planner->target->arena, &tried, NULL) ||
        (job->is_component && tried.partition != job->partition &&
         qbot_has_quirk(&planner->context->snapshot->settings, QBOT_QUIRK_HETJOB_TRIES_ONE_PARTITION)))
        g_ptr_array_add(planner->needed, (gpointer)job);
}

/* Fills in planner->needed. Returns FALSE if the owner cannot put all of those jobs right. */
static gboolean
find_needed(QbotPlanner *planner, gboolean upstream)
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
add_partial(const QbotPlanner *planner, const QbotChanges *full)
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
    qbot_offer_change(planner, QBOT_EFFECT_PARTIAL, &partial.items[0], 0);
    return partial.items[0].harm.kept;
}

/* A change that keeps one job whole is still a cut if another job that is needed must be cut to go with it.
 * So there may be several cuts, of which the first is the smallest. */
static void
drop_larger_cuts(GPtrArray *fixes)
{
    gboolean seen = FALSE;

    for (guint i = 0; i < fixes->len;) {
        const QbotFix *fix = fixes->pdata[i];
        gboolean cuts = fix->rank == QBOT_RANK_CUT && fix->effect != QBOT_EFFECT_PARTIAL;

        if (cuts && seen)
            g_ptr_array_remove_index(fixes, i);
        else
            i++;
        seen |= cuts;
    }
}

static void
add_unblocking(QbotPlanner *planner)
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
            qbot_offer_change(planner, only_sooner ? QBOT_EFFECT_SOONER : QBOT_EFFECT_UNBLOCKS, change,
                              with_patience * QBOT_LEAST_KEPT_FOR_SOONER);
    }
    drop_larger_cuts(planner->fixes);
}

/* Offers to stop waiting for the stuck jobs, for an owner who cannot or would rather not put them right. */
static void
add_dropping_dependency(QbotPlanner *planner)
{
    const QbotFixTarget *target = planner->target;
    QbotChanges changes = qbot_find_changes(planner->context, target->job, QBOT_ACTION_UPDATE,
                                            QBOT_VERDICT_BLOCKED, target->arena);

    if (changes.count == 0 || !find_needed(planner, FALSE))
        return;
    changes.items[0].adjustments |= QBOT_BY(FAILED_DEPENDENCIES);
    changes.items[0].drops_stuck_terms = TRUE;
    changes.items[0].harm.drops_dependency = TRUE;
    qbot_offer_change(planner, QBOT_EFFECT_UNBLOCKS, &changes.items[0], 0);
}

/* That there is space for one job does not mean that there is for others like it, so these fixes change only
 * the one that was asked about. */
static void
add_sooner(const QbotPlanner *planner)
{
    const QbotFixTarget *target = planner->target;
    const QbotJob *job = target->job;
    QbotChanges changes = qbot_find_sooner_changes(planner->context, job, target->arena);
    QbotJob changed;

    for (guint i = 0; i < changes.count && qbot_change_apply(planner->context, &changes.items[i], job,
                                                             QBOT_ACTION_UPDATE, target->arena, &changed);
         i++) {
        QbotFix *fix = qbot_fix_new(target, QBOT_EFFECT_SOONER, job);
        QbotScript script = qbot_fix_script(planner, fix);
        QbotUpdate update =
            qbot_update_between(script.snapshot, &changes.items[i], job, &changed, target->arena, fix->steps);

        fix->harm = changes.items[i].harm;
        g_ptr_array_set_size(planner->needed, 0);
        g_ptr_array_add(planner->needed, (gpointer)job);
        qbot_script_update(&script, planner->needed, &update);

        qbot_fix_offer(planner, fix);
    }
}

/* Whether the job waits for its turn, and the command has done without the count of the jobs ahead. */
static gboolean
lacks_count_ahead(const QbotPlanner *planner)
{
    const QbotSnapshot *snapshot = planner->context->snapshot;

    return snapshot->one_owner && !(snapshot->hidden & QBOT_HIDDEN_JOBS) &&
           qbot_job_status(planner->context->queue, planner->target->job)->key.cause == QBOT_CAUSE_QUEUE;
}

static void
add_for_waiting_job(QbotPlanner *planner)
{
    const QbotFixTarget *target = planner->target;
    gboolean at_risk = qbot_findings_find(target->findings, QBOT_CAUSE_LIMIT_ON_SOME_NODES) != NULL ||
                       qbot_findings_find(target->findings, QBOT_CAUSE_MAYBE_NO_TIME_LIMIT) != NULL;

    /* Free nodes elsewhere are no help to a job that Slurm may be holding at a limit, nor if others would
     * get them first. */
    if (qbot_findings_find(target->findings, QBOT_CAUSE_LIMIT_NOT_REACHED) == NULL &&
        !lacks_count_ahead(planner))
        add_sooner(planner);
    if (!at_risk || target->job->is_component)
        return;
    g_ptr_array_set_size(planner->needed, 0);
    g_ptr_array_add(planner->needed, (gpointer)target->job);
    add_unblocking(planner);
}

/* This comes before every fix that drops the dependency, and each other fix of such a job does. */
static void
add_rerun(const QbotPlanner *planner)
{
    const QbotFixTarget *target = planner->target;
    const QbotFinding *failed = qbot_findings_find(target->findings, QBOT_CAUSE_DEPENDENCY_FAILED);

    if (failed == NULL || planner->context->site->never_change & QBOT_CHANGE_DEPENDENCY)
        return;

    QbotFix *fix = qbot_fix_new(target, QBOT_EFFECT_RERUN, failed->job);
    QbotScript script = qbot_fix_script(planner, fix);
    g_autoptr(GPtrArray) others = g_ptr_array_copy(target->own, NULL, NULL);

    g_ptr_array_extend(others, target->similar, NULL, NULL);
    fix->rank = QBOT_RANK_RERUN;
    fix->tasks = qbot_script_repoint(&script, failed->job, others);
    if (fix->tasks > 0)
        g_ptr_array_insert(planner->fixes, 0, fix);
}

static void
add_for_stuck_job(QbotPlanner *planner)
{
    if (find_needed(planner, TRUE))
        add_unblocking(planner);
    if (planner->target->verdict != QBOT_VERDICT_NEVER)
        return;
    if (qbot_findings_find(planner->target->findings, QBOT_CAUSE_DEPENDENCY_STUCK) != NULL)
        add_dropping_dependency(planner);
    add_rerun(planner);
    qbot_offer_cancelling(planner);
}

/* The owner chose the throttle, so this only doubles it. Slurm keeps it with the tasks that have no record of
 * their own yet. An update of the whole array works too, but complains of each task that has ended.
 * From 23.11 that is the only way that Slurm allows (slurmctld/job_mgr.c: update_job_str). */
static void
add_higher_throttle(const QbotPlanner *planner)
{
    const QbotFixTarget *target = planner->target;
    const QbotSnapshot *snapshot = planner->context->snapshot;
    const QbotJob *job = target->job;
    const QbotFamily *family = qbot_snapshot_family(snapshot, job->family);

    if (target->findings->items[0].key.cause != QBOT_CAUSE_ARRAY_THROTTLE || family->unsplit == NULL)
        return;

    QbotFix *fix = qbot_fix_new(target, QBOT_EFFECT_SOONER, job);
    QbotStep *step = qbot_arena_new(target->arena, QbotStep, 1);
    gboolean has_ended_tasks = family->records > family->pending_records + family->running;
    gboolean whole = !has_ended_tasks || snapshot->settings.release >= QBOT_RELEASE(23, 11);
    g_autofree char *id = whole ? g_strdup_printf("%u", job->family) : qbot_job_label(family->unsplit);
    GString *command = g_string_new("scontrol update JobId=");

    qbot_append_quoted(command, id);
    g_string_append_printf(command, " ArrayTaskThrottle=%u", 2 * job->throttle);
    step->name = "throttle";
    qbot_fact_count(step, "tasks", 2 * (gint64)job->throttle);
    qbot_fact_flag(step, "complains", whole && has_ended_tasks);
    g_ptr_array_add(fix->steps, step);
    g_ptr_array_add(fix->commands, (gpointer)qbot_arena_take(target->arena, g_string_free(command, FALSE)));
    qbot_fix_offer(planner, fix);
}

GPtrArray *
qbot_plan_fixes(const QbotFixContext *context, const QbotFixTarget *target, gboolean for_shell)
{
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    QbotPlanner planner = {.context = context,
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
