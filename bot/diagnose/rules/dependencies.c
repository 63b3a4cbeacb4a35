#include "bot/diagnose/rules/dependencies.h"

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/rules/dependency_terms.h"

enum {
    MOST_LISTED = 5
};

static void
describe_failure(const QbotRuleContext *c, QbotFinding *finding, const QbotTerm *term)
{
    QbotTarget target = qbot_term_target(c->snapshot, c->job, term);
    const QbotJob *parent = target.family != NULL ? target.family->failed : target.record;

    qbot_fact_text(finding, "parent", qbot_term_label(c->details, term));
    qbot_fact_text(finding, "type", qbot_term_type_name(term->type));
    qbot_fact_flag(finding, "wanted_failure", term->type == QBOT_AFTER_NOT_OK);
    /* A job that has been requeued since no longer shows how it ended. */
    if (parent == NULL || parent->uid != c->job->uid || parent->state != QBOT_JOB_ENDED)
        return;
    qbot_fact_text(finding, "parent_name", parent->name);
    qbot_fact_text(finding, "parent_state", parent->state_name);
    qbot_fact_flag(finding, "cancelled", g_str_equal(parent->state_name, "CANCELLED"));
    qbot_fact_flag(finding, "timed_out", g_str_equal(parent->state_name, "TIMEOUT"));
    qbot_fact_flag(finding, "out_of_memory", g_str_equal(parent->state_name, "OUT_OF_MEMORY"));
    qbot_fact_count(finding, "exit_code", parent->exit_code);
    qbot_fact_count(finding, "signal", parent->exit_signal);
    if (parent->is_array && term->task >= QBOT_EVERY_TASK)
        qbot_fact_text(finding, "failed_task", qbot_arena_take(c->details, qbot_job_label(parent)));
}

/* Names the jobs that ended the wrong way, where they are more than the one that is described. */
static void
list_failures(const QbotRuleContext *c, QbotFinding *finding)
{
    const QbotDependency *dependency = &c->job->dependency;
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    guint count = 0;

    for (const QbotTerm *term = dependency->terms; term < dependency->terms + dependency->count; term++) {
        const char *label = qbot_term_label(c->details, term);

        if (term->type != QBOT_SINGLETON && qbot_term_has_failed(c->snapshot, c->job, term) &&
            !g_ptr_array_find_with_equal_func(labels, label, g_str_equal, NULL) && count++ < MOST_LISTED)
            g_ptr_array_add(labels, (gpointer)label);
    }
    if (count < 2)
        return;
    g_ptr_array_add(labels, NULL);
    qbot_fact_text(finding, "parents", qbot_arena_take(c->details, g_strjoinv(", ", (GStrv)labels->pdata)));
    qbot_fact_text(finding, "other_parents",
                   qbot_arena_take(c->details, g_strjoinv(",", (GStrv)labels->pdata + 1)));
    qbot_fact_count(finding, "more", count - MIN(count, MOST_LISTED));
    qbot_fact_flag(finding, "any", dependency->any);
}

/* A job with --dependency=singleton waits for its owner's jobs of the same name that run or were submitted
 * earlier. */
static const QbotJob *
find_namesake(const QbotSnapshot *snapshot, const QbotJob *job)
{
    for (const QbotJob *other = qbot_snapshot_user(snapshot, job->uid)->first_job; other != NULL;
         other = other->next_of_user) {
        if (other->name == job->name && !(job->is_component && other->family == job->family) &&
            (other->state == QBOT_JOB_RUNNING || (other->state == QBOT_JOB_PENDING && other->id < job->id)))
            return other;
    }
    return NULL;
}

static void
describe_wait(const QbotRuleContext *c, QbotFinding *finding)
{
    const QbotDependency *dependency = &c->job->dependency;
    const QbotTerm *first = NULL;
    GString *parents = g_string_new(NULL);
    guint count = 0;

    for (guint i = 0; i < dependency->count; i++) {
        const QbotTerm *term = &dependency->terms[i];
        const QbotJob *namesake = term->type == QBOT_SINGLETON ? find_namesake(c->snapshot, c->job) : NULL;

        if (qbot_term_has_failed(c->snapshot, c->job, term) ||
            (term->type == QBOT_SINGLETON && namesake == NULL))
            continue;
        first = first != NULL ? first : term;
        if (count++ < MOST_LISTED)
            g_string_append_printf(parents, "%s%s", count > 1 ? ", " : "",
                                   namesake != NULL ? qbot_arena_take(c->details, qbot_job_label(namesake))
                                                    : qbot_term_label(c->details, term));
    }
    qbot_fact_text(finding, "parents", qbot_arena_take(c->details, g_string_free(parents, FALSE)));
    qbot_fact_count(finding, "more", count > MOST_LISTED ? count - MOST_LISTED : 0);
    qbot_fact_flag(finding, "several", count > 1);
    qbot_fact_flag(finding, "any", dependency->any && count > 1);
    if (first == NULL || count > 1)
        return;

    const QbotJob *parent = qbot_term_target(c->snapshot, c->job, first).record;

    qbot_fact_flag(finding, qbot_term_type_name(first->type), TRUE);
    if (first->delay_minutes > 0)
        qbot_fact_duration(finding, "delay", first->delay_minutes * QBOT_MINUTE);
    if (parent != NULL && parent->uid == c->job->uid) {
        qbot_fact_flag(finding, "parent_runs", parent->state == QBOT_JOB_RUNNING);
        qbot_fact_flag(finding, "parent_waits", parent->state == QBOT_JOB_PENDING);
    }
}

void
qbot_check_dependency(QbotRuleContext *c)
{
    const QbotDependency *dependency = &c->job->dependency;
    const QbotTerm *failed = NULL;
    guint failures = 0;

    if (dependency->count == 0)
        return;
    for (guint i = dependency->count; i-- > 0;) {
        if (qbot_term_has_failed(c->snapshot, c->job, &dependency->terms[i])) {
            failed = &dependency->terms[i];
            failures++;
        }
    }
    if (failures == 0 || (dependency->any && failures < dependency->count)) {
        QbotFinding *finding = qbot_report(c, QBOT_CAUSE_DEPENDENCY_ALIVE, QBOT_VERDICT_SCHEDULED, NULL);

        if (c->details != NULL)
            describe_wait(c, finding);
        return;
    }

    QbotFinding *finding = qbot_report(
        c, failed->type == QBOT_SINGLETON ? QBOT_CAUSE_SINGLETON_PARTS : QBOT_CAUSE_DEPENDENCY_FAILED,
        QBOT_VERDICT_NEVER, NULL);

    finding->key.detail = failed->job;
    finding->adjustments = QBOT_BY(FAILED_DEPENDENCIES);
    qbot_fact_count(finding, "more_failed", failures - 1);
    if (c->details != NULL && failed->type != QBOT_SINGLETON) {
        describe_failure(c, finding, failed);
        list_failures(c, finding);
    }
}
