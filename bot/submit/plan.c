#include "bot/submit/plan.h"

#include "bot/diagnose/queue/queue.h"

#include <string.h>

QbotOptionChange *
qbot_option_change(QbotArena *arena, GPtrArray *changes, guint component, const char *name, const char *value)
{
    QbotOptionChange *change = qbot_arena_new(arena, QbotOptionChange, 1);

    /* The later of two changes to one option replaces the earlier. */
    for (guint i = changes->len; i-- > 0;) {
        const QbotOptionChange *earlier = changes->pdata[i];

        if (earlier->component == component && strcmp(earlier->name, name) == 0)
            g_ptr_array_remove_index(changes, i);
    }
    *change = (QbotOptionChange){
        .component = component, .name = name, .kept = 1, .value = qbot_arena_intern(arena, value)};
    g_ptr_array_add(changes, change);
    return change;
}

QbotStep *
qbot_change_step(QbotArena *arena, QbotOptionChange *change, const char *name)
{
    change->step = qbot_arena_new(arena, QbotStep, 1);
    change->step->name = name;
    return change->step;
}

QbotOptions *
qbot_plan_options(const QbotPlan *plan, guint component, const GPtrArray *changes)
{
    QbotOptions *options = qbot_arena_table(plan->arena, g_str_hash, g_str_equal);
    GHashTableIter walk;
    gpointer name = NULL, value = NULL;

    for (g_hash_table_iter_init(&walk, plan->options->pdata[component]);
         g_hash_table_iter_next(&walk, &name, &value);)
        g_hash_table_insert(options, name, value);
    QBOT_EACH (const QbotOptionChange, change, changes) {
        if (change->component == component && change->value != NULL)
            g_hash_table_insert(options, (gpointer)change->name, (gpointer)change->value);
        else if (change->component == component)
            g_hash_table_remove(options, change->name);
    }
    return options;
}

QbotJob *
qbot_plan_job(const QbotPlan *plan, guint component, const GPtrArray *changes)
{
    return qbot_planned_job(plan->snapshot, plan->submitter, qbot_plan_options(plan, component, changes),
                            component, plan->options->len);
}

QbotRuleContext
qbot_plan_judge(const QbotPlan *plan, const QbotJob *job, QbotBound bound, QbotFindings *findings)
{
    QbotRuleContext c = {.job = job,
                         .bound = bound,
                         .action = QBOT_ACTION_SUBMIT,
                         .details = plan->arena,
                         .findings = findings};

    qbot_queue_judge(plan->survey->queue, &c);
    return c;
}

const QbotFact *
qbot_find_fact(const QbotFacts *facts, const char *name)
{
    for (const QbotFact *fact = facts->items; fact < facts->items + facts->count; fact++) {
        if (strcmp(fact->name, name) == 0 && (fact->kind != QBOT_FACT_FLAG || fact->number != 0) &&
            (fact->kind != QBOT_FACT_TEXT || fact->text != NULL))
            return fact;
    }
    return NULL;
}
