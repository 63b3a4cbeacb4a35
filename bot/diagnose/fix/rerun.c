#include "bot/diagnose/fix/rerun.h"

#include "bot/diagnose/rules/dependency_terms.h"

/* Running a job again is no help to one that waited for it to fail. */
static gboolean
needs_rerun(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term)
{
    return (term->type == QBOT_AFTER_OK || term->type == QBOT_AFTER_CORRESPONDING) &&
           qbot_term_has_failed(snapshot, job, term);
}

/* The owner may run only the failed tasks of an array again, so the job must go on waiting for the others. */
static gboolean
has_unfinished_tasks(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term)
{
    const QbotFamily *family = qbot_term_target(snapshot, job, term).family;

    return family != NULL && family->running + family->pending_records > 0;
}

/* Dependency= replaces the whole list, so the live terms are written again. */
static char *
repointed(const QbotSnapshot *snapshot, const QbotJob *job, guint *reruns)
{
    const QbotDependency *dependency = &job->dependency;
    g_autoptr(GPtrArray) terms = g_ptr_array_new_with_free_func(g_free);

    *reruns = 0;
    for (const QbotTerm *term = dependency->terms; term < dependency->terms + dependency->count; term++) {
        if (!qbot_term_has_failed(snapshot, job, term)) {
            g_ptr_array_add(terms, qbot_dependency_format(&(QbotDependency){.terms = term, .count = 1}));
        } else if (needs_rerun(snapshot, job, term) && !(dependency->any && *reruns > 0)) {
            const char *type = qbot_term_type_name(term->type);

            g_ptr_array_add(terms, ++*reruns == 1 ? g_strdup_printf("%s:NEW", type)
                                                  : g_strdup_printf("%s:NEW%u", type, *reruns));
            if (!dependency->any && has_unfinished_tasks(snapshot, job, term))
                g_ptr_array_add(terms, g_strdup_printf("afterany:%u", term->job));
        }
    }
    g_ptr_array_add(terms, NULL);
    return g_strjoinv(dependency->any ? "?" : ",", (GStrv)terms->pdata);
}

guint
qbot_script_repoint(QbotScript *script, const QbotJob *job, const GPtrArray *similar)
{
    guint reruns = 0;
    g_autofree char *value = repointed(script->snapshot, job, &reruns);
    g_autofree char *present = qbot_dependency_format(&job->dependency);
    g_autoptr(GString) keys = g_string_new("Dependency=");
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();

    if (reruns == 0)
        return 0;
    g_ptr_array_add(jobs, (gpointer)job);
    QBOT_EACH (QbotJob, other, similar) {
        g_autofree char *theirs = qbot_dependency_format(&other->dependency);

        if (other != job && g_str_equal(theirs, present))
            g_ptr_array_add(jobs, other);
    }
    qbot_append_quoted(keys, value);
    qbot_script_update(script, jobs, &(QbotUpdate){.keys = keys->str});
    return reruns;
}
