#include "bot/submit/fixes.h"

#include "bot/diagnose/fix/apply.h"
#include "bot/diagnose/fix/search.h"
#include "bot/diagnose/fix/sooner.h"
#include "bot/submit/acceptance.h"
#include "bot/submit/alternatives.h"
#include "bot/submit/job_options.h"

#include <string.h>

enum {
    MOST_FIXES = 3,
    MOST_SEARCHES = 6 /* each of which starts from one of the alternatives */
};

typedef struct {
    const QbotPlan *plan;
    QbotVerdict blocker; /* a fix leaves nothing as bad as this */
    GPtrArray *fixes;
} Finder;

static QbotSubmitFix *
new_fix(const Finder *finder, const GPtrArray *changes)
{
    QbotArena *arena = finder->plan->arena;
    QbotSubmitFix *fix = qbot_arena_new(arena, QbotSubmitFix, 1);

    *fix = (QbotSubmitFix){.effect = finder->blocker == QBOT_VERDICT_NEVER ? QBOT_EFFECT_PARTIAL
                                                                           : QBOT_EFFECT_UNBLOCKS,
                           .harm = QBOT_NO_HARM,
                           .changes = qbot_arena_list(arena),
                           .steps = qbot_arena_list(arena)};
    g_ptr_array_extend(fix->changes, finder->plan->corrections, NULL, NULL);
    for (guint i = 0; changes != NULL && i < changes->len; i++) {
        const QbotOptionChange *change = changes->pdata[i];

        *qbot_option_change(arena, fix->changes, change->component, change->name, change->value) = *change;
    }
    QBOT_EACH (const QbotOptionChange, change, fix->changes) {
        fix->harm.kept *= change->kept;
        fix->harm.drops_dependency |=
            change->step != NULL && g_str_equal(change->step->name, "forgotten-dependency");
    }
    return fix;
}

/* sbatch refuses these pairs itself, wherever each of the two is written. */
static gboolean
has_clashing_options(const QbotOptions *options)
{
    return (qbot_option(options, "mem-per-gpu") != NULL &&
            (qbot_option(options, "mem") != NULL || qbot_option(options, "mem-per-cpu") != NULL)) ||
           (qbot_option(options, "cpus-per-gpu") != NULL && qbot_option(options, "cpus-per-task") != NULL);
}

/* *best is the partition to keep if the job has others that would not do, and else NULL. */
static gboolean
starts(const Finder *finder, const GPtrArray *changes, guint component, const QbotPartition **best)
{
    const QbotPlan *plan = finder->plan;
    const QbotOptions *options = qbot_plan_options(plan, component, changes);
    const QbotJob *job = qbot_plan_job(plan, component, changes);
    QbotFindings findings;
    QbotRuleContext c = qbot_plan_judge(plan, job, QBOT_OPTIMISTIC, &findings);

    *best = NULL;
    if (qbot_verdict_so_far(&c) >= finder->blocker || has_clashing_options(options))
        return FALSE;
    c = qbot_plan_judge(plan, job, QBOT_PESSIMISTIC, &findings);
    if (qbot_verdict_so_far(&c) >= finder->blocker)
        return FALSE;

    gboolean refused = qbot_would_refuse(plan, job, options);

    if (job->partitions->len > 1 && (refused || c.some_partition_fails))
        *best = c.partition;
    return *best == NULL && !refused;
}

static gboolean
has_change(const GPtrArray *changes, guint component, const char *name)
{
    QBOT_EACH (const QbotOptionChange, change, changes) {
        if (change->component == component && strcmp(change->name, name) == 0)
            return TRUE;
    }
    return FALSE;
}

/* Tries the fix for one component, and narrows a list of partitions where that is all that it lacks. */
static gboolean
settle(const Finder *finder, QbotSubmitFix *fix, guint component)
{
    QbotArena *arena = finder->plan->arena;
    const QbotPartition *best = NULL;

    if (starts(finder, fix->changes, component, &best))
        return TRUE;
    if (best == NULL)
        return FALSE;
    qbot_fact_text(
        qbot_change_step(arena, qbot_option_change(arena, fix->changes, component, "partition", best->name),
                         "only-partition"),
        "partition", best->name);
    return starts(finder, fix->changes, component, &best);
}

/* A new partition or account brings its own default time and QOS, where the search has assumed the old ones.
 */
static void
pin_defaults(const Finder *finder, QbotSubmitFix *fix, guint component, const QbotJob *changed)
{
    const QbotPlan *plan = finder->plan;
    const QbotJob *job = qbot_plan_job(plan, component, fix->changes);

    if (job->qos_name != changed->qos_name)
        qbot_option_change(plan->arena, fix->changes, component, "qos", changed->qos_name);
    if (qbot_option(plan->options->pdata[component], "time") == NULL &&
        changed->time_limit != QBOT_UNLIMITED && !has_change(fix->changes, component, "time")) {
        g_autofree char *time = qbot_slurm_time(changed->time_limit);

        qbot_fact_duration(
            qbot_change_step(plan->arena,
                             qbot_option_change(plan->arena, fix->changes, component, "time", time),
                             "time-limit"),
            "time", changed->time_limit);
    }
}

/* A job with no time at all is listed with the most that its partition allows. It has not asked for that
 * much, so unless its time is the trouble, the search is not to rule out partitions that allow less. */
static const QbotJob *
job_to_search(const QbotPlan *plan, guint component, const GPtrArray *changes)
{
    QbotJob *job = qbot_plan_job(plan, component, changes);
    QbotFindings findings;

    if (!job->lacks_time)
        return job;
    qbot_plan_judge(plan, job, QBOT_OPTIMISTIC, &findings);
    for (guint i = 0; i < findings.count; i++) {
        if (findings.items[i].adjustments & QBOT_BY(TIME) ||
            findings.items[i].key.cause == QBOT_CAUSE_NO_TIME_LIMIT)
            return job;
    }
    job->lacks_time = FALSE;
    job->time_limit = MIN(job->time_limit, MAX(job->time_min, QBOT_HOUR));
    return job;
}

static gboolean
add_change(const Finder *finder, QbotSubmitFix *fix, guint component, const QbotChange *change)
{
    const QbotPlan *plan = finder->plan;
    const QbotOptions *options = qbot_plan_options(plan, component, fix->changes);
    const QbotJob *job = job_to_search(plan, component, fix->changes);
    guint first_step = fix->steps->len;
    QbotJob changed;

    /* A site that has overruled the job's own partition would overrule another. */
    if ((change->partition != NULL && plan->overruled) ||
        !qbot_change_apply(plan->survey->fix_context, change, job, QBOT_ACTION_SUBMIT, plan->arena, &changed))
        return FALSE;
    /* More tasks with fewer CPUs each are another job, and not a smaller one. */
    if (changed.size.tasks > job->size.tasks && changed.size.cpus_per_task < job->size.cpus_per_task)
        return FALSE;
    fix->harm.kept *= change->harm.kept;
    fix->harm.cost = MAX(fix->harm.cost, change->harm.cost);
    fix->harm.drops_dependency |= change->harm.drops_dependency;
    fix->harm.takes_scarce_nodes |= change->harm.takes_scarce_nodes;
    qbot_update_between(plan->snapshot, change, job, &changed, plan->arena, fix->steps);
    if (job->is_component && fix->steps->len > first_step)
        qbot_fact_count((QbotStep *)fix->steps->pdata[first_step], "part", component + 1);
    if (change->keeps_partition)
        changed.partition =
            qbot_arena_take(plan->arena, g_strconcat(changed.partition, ",", job->partition, NULL));
    qbot_options_between(plan->arena, options, job, &changed, fix->changes);
    if (settle(finder, fix, component))
        return TRUE;
    pin_defaults(finder, fix, component, &changed);
    return settle(finder, fix, component);
}

static gboolean
same_changes(const GPtrArray *first, const GPtrArray *second)
{
    guint shared = 0;

    QBOT_EACH (const QbotOptionChange, one, first) {
        QBOT_EACH (const QbotOptionChange, other, second)
            shared += one->component == other->component && g_str_equal(one->name, other->name) &&
                      one->value == other->value;
    }
    return shared == first->len && shared == second->len;
}

static void
insert_by_harm(GPtrArray *fixes, QbotSubmitFix *fix)
{
    guint place = 0;

    while (place < fixes->len &&
           !qbot_harm_is_less(&fix->harm, &((const QbotSubmitFix *)fixes->pdata[place])->harm))
        place++;
    g_ptr_array_insert(fixes, (gint)place, fix);
}

static gboolean
keep(const Finder *finder, QbotSubmitFix *fix)
{
    guint place = 0;

    QBOT_EACH (const QbotSubmitFix, other, finder->fixes) {
        if (same_changes(other->changes, fix->changes))
            return FALSE;
    }
    QBOT_EACH (const QbotOptionChange, change, fix->changes) {
        if (change->step == NULL)
            continue;
        if (finder->plan->jobs->len > 1 && qbot_find_fact(&change->step->facts, "part") == NULL)
            qbot_fact_count(change->step, "part", change->component + 1);
        g_ptr_array_insert(fix->steps, (gint)place++, change->step);
    }
    insert_by_harm(finder->fixes, fix);
    g_ptr_array_set_size(finder->fixes, (gint)MIN(finder->fixes->len, (guint)MOST_FIXES));
    return TRUE;
}

static QbotChanges
search(const Finder *finder, const GPtrArray *changes, guint component)
{
    const QbotPlan *plan = finder->plan;

    return qbot_find_changes(plan->survey->fix_context, job_to_search(plan, component, changes),
                             QBOT_ACTION_SUBMIT, finder->blocker, plan->arena);
}

/* Every other component that is in trouble gets the best change that works for it. */
static gboolean
settle_the_others(const Finder *finder, QbotSubmitFix *fix, guint done)
{
    for (guint i = 0; i < finder->plan->jobs->len; i++) {
        if (i == done || settle(finder, fix, i))
            continue;

        QbotChanges changes = search(finder, fix->changes, i);

        if (changes.count == 0 || !add_change(finder, fix, i, &changes.items[0]))
            return FALSE;
    }
    return TRUE;
}

/* The rules judge a changed component beside the others as they were typed. But each needs nodes of its own,
 * so those that the fix brings to one partition must fit there together. */
static gboolean
leaves_each_its_nodes(const QbotPlan *plan, const QbotSubmitFix *fix)
{
    g_autofree gint64 *taken = g_new0(gint64, plan->snapshot->partitions->len);

    for (guint i = 0; plan->jobs->len > 1 && i < plan->jobs->len; i++) {
        const QbotJob *job = qbot_plan_job(plan, i, fix->changes);
        QbotFindings findings;
        QbotRuleContext c = qbot_plan_judge(plan, job, QBOT_PESSIMISTIC, &findings);
        QbotAllocation allocation;

        if (c.partition == NULL || c.partition->nodes->unseen > 0 || c.snapshot->hidden & QBOT_HIDDEN_NODES)
            continue;
        qbot_rule_allocate(&c, &c.filter, FALSE, &allocation);
        taken[c.partition->index] += allocation.most[QBOT_TRES_NODE];
        if (taken[c.partition->index] > c.partition->nodes->nodes->len)
            return FALSE;
    }
    return TRUE;
}

static double
cost_of(const QbotPlan *plan, guint component, const GPtrArray *changes)
{
    QbotFindings old_findings, findings;
    QbotRuleContext before =
        qbot_plan_judge(plan, plan->jobs->pdata[component], QBOT_OPTIMISTIC, &old_findings);
    QbotRuleContext after =
        qbot_plan_judge(plan, qbot_plan_job(plan, component, changes), QBOT_OPTIMISTIC, &findings);

    return qbot_harm_of(&before, &after).cost;
}

/* start and change may each be NULL. */
static gboolean
try_fix(const Finder *finder, guint component, const GPtrArray *start, const QbotChange *change)
{
    QbotSubmitFix *fix = new_fix(finder, start);

    if (start != NULL)
        fix->harm.cost = cost_of(finder->plan, component, fix->changes);
    return (change != NULL ? add_change(finder, fix, component, change) : settle(finder, fix, component)) &&
           settle_the_others(finder, fix, component) && leaves_each_its_nodes(finder->plan, fix) &&
           keep(finder, fix);
}

static const char *
kind_of(const GPtrArray *alternative)
{
    return ((const QbotOptionChange *)alternative->pdata[0])->step->name;
}

/* Of each kind, the first that works is enough. */
static void
try_alternatives(const Finder *finder, guint component, const GPtrArray *alternatives)
{
    const char *found = NULL;

    QBOT_EACH (const GPtrArray, alternative, alternatives) {
        if (g_strcmp0(kind_of(alternative), found) != 0 && try_fix(finder, component, alternative, NULL))
            found = kind_of(alternative);
    }
}

static guint
first_in_trouble(const Finder *finder)
{
    for (guint i = 0; i < finder->plan->jobs->len; i++) {
        if (!settle(finder, new_fix(finder, NULL), i))
            return i;
    }
    return finder->plan->jobs->len;
}

static void
find_all(const Finder *finder)
{
    const QbotPlan *plan = finder->plan;
    guint component = first_in_trouble(finder);
    QbotFindings findings;

    if (component == plan->jobs->len) {
        try_fix(finder, 0, NULL, NULL);
        return;
    }
    qbot_plan_judge(plan, plan->jobs->pdata[component], QBOT_OPTIMISTIC, &findings);

    const GPtrArray *alternatives = qbot_list_alternatives(plan, component, &findings);
    QbotChanges changes = search(finder, plan->corrections, component);

    for (guint i = 0; i < changes.count; i++)
        try_fix(finder, component, NULL, &changes.items[i]);
    try_alternatives(finder, component, alternatives);
    for (guint i = 0; i < MIN(alternatives->len, (guint)MOST_SEARCHES) && finder->fixes->len == 0; i++) {
        changes = search(finder, alternatives->pdata[i], component);
        if (changes.count > 0)
            try_fix(finder, component, alternatives->pdata[i], &changes.items[0]);
    }
}

GPtrArray *
qbot_find_submit_fixes(const QbotPlan *plan)
{
    Finder finder = {.plan = plan, .blocker = QBOT_VERDICT_BLOCKED, .fixes = qbot_arena_list(plan->arena)};
    Finder partial = {.plan = plan, .blocker = QBOT_VERDICT_NEVER, .fixes = qbot_arena_list(plan->arena)};

    find_all(&finder);
    /* Where what the job needs is away for a while, the best may be to put it right and let it wait. */
    if (finder.fixes->len == 0)
        find_all(&partial);
    else if (first_in_trouble(&finder) < plan->jobs->len && first_in_trouble(&partial) == plan->jobs->len)
        try_fix(&partial, 0, NULL, NULL);
    if (partial.fixes->len > 0)
        insert_by_harm(finder.fixes, partial.fixes->pdata[0]);
    return finder.fixes;
}

GPtrArray *
qbot_find_sooner_submit_fixes(const QbotPlan *plan)
{
    Finder finder = {.plan = plan, .blocker = QBOT_VERDICT_BLOCKED, .fixes = qbot_arena_list(plan->arena)};
    QbotChanges changes =
        qbot_find_sooner_changes(plan->survey->fix_context, plan->jobs->pdata[0], plan->arena);

    for (guint i = 0; i < changes.count; i++)
        try_fix(&finder, 0, NULL, &changes.items[i]);
    QBOT_EACH (QbotSubmitFix, fix, finder.fixes)
        fix->effect = QBOT_EFFECT_SOONER;
    return finder.fixes;
}
