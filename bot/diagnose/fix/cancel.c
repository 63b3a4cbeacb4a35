#include "bot/diagnose/fix/cancel.h"

#include "bot/diagnose/queue/problems.h"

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

void
qbot_offer_cancelling(const QbotPlanner *planner)
{
    const QbotFixTarget *target = planner->target;
    QbotFix *fix = qbot_fix_new(target, QBOT_EFFECT_CANCELS, target->job);
    QbotScript script = qbot_fix_script(planner, fix);
    g_autoptr(GPtrArray) all = g_ptr_array_new();

    g_ptr_array_extend(all, target->own, NULL, NULL);
    g_ptr_array_extend(all, target->similar, NULL, NULL);
    guint64 own_tasks = qbot_count_tasks(all);

    add_dependents_that_would_fail(planner->context, all);
    qbot_script_cancel(&script, all);
    fix->tasks = qbot_count_tasks(all);
    fix->dependents = fix->tasks - MIN(own_tasks, fix->tasks);
    qbot_fix_offer(planner, fix);
}
