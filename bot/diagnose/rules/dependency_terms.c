#include "bot/diagnose/rules/dependency_terms.h"

#include "bot/diagnose/quirks/job_states.h"

QbotTarget
qbot_term_target(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term)
{
    const QbotFamily *family = qbot_snapshot_family(snapshot, term->job);

    if (term->type == QBOT_SINGLETON)
        return (QbotTarget){0};
    if (family == NULL || !family->first->is_array)
        return (QbotTarget){.record = qbot_snapshot_job(snapshot, term->job)};
    if (term->task < QBOT_EVERY_TASK)
        return (QbotTarget){.record = qbot_snapshot_task(snapshot, term->job, term->task)};
    if (term->type == QBOT_AFTER_CORRESPONDING && job->is_array)
        return (QbotTarget){.record = job->task_list != NULL
                                          ? family->unsplit
                                          : qbot_snapshot_task(snapshot, term->job, job->task)};
    return (QbotTarget){.family = family};
}

gboolean
qbot_term_has_failed(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term)
{
    if (term->type == QBOT_SINGLETON)
        return job->is_component && job->task > 0 &&
               qbot_has_quirk(&snapshot->settings, QBOT_QUIRK_HETJOB_WAITS_FOR_ITSELF) &&
               qbot_first_of_family(snapshot, job)->name == job->name;
    if (term->failed || (term->type != QBOT_AFTER_OK && term->type != QBOT_AFTER_NOT_OK))
        return term->failed;

    QbotTarget target = qbot_term_target(snapshot, job, term);

    /* Slurm decides only when the array's last task ends, but one task that has failed already settles an
     * afterok. */
    if (target.family != NULL)
        return term->type == QBOT_AFTER_OK && target.family->failed != NULL;
    return target.record != NULL && target.record->state == QBOT_JOB_ENDED &&
           target.record->succeeded == (term->type == QBOT_AFTER_NOT_OK);
}

/* A whole array gets no new chance, because Slurm keeps the worst exit code of its tasks. */
gboolean
qbot_term_has_new_chance(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term)
{
    const QbotJob *parent = term->failed ? qbot_term_target(snapshot, job, term).record : NULL;

    if (parent == NULL || parent->uid != job->uid || parent->restarts == 0 || term->type != QBOT_AFTER_OK)
        return FALSE;
    return parent->state == QBOT_JOB_ENDED ? parent->succeeded : parent->priority != 0;
}

const char *
qbot_term_label(QbotArena *arena, const QbotTerm *term)
{
    return qbot_arena_take(arena, term->task < QBOT_EVERY_TASK
                                      ? g_strdup_printf("%u_%u", term->job, term->task)
                                      : g_strdup_printf("%u", term->job));
}
