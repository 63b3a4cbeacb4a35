/* A planned job's --dependency. Slurm lists only the terms of a real job that are not yet met. */
#include "bot/cluster/planned.h"

#include <string.h>

typedef enum {
    MET,
    UNMET,
    FAILED
} Fate;

QbotDependency
qbot_planned_terms(QbotArena *arena, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text != NULL ? text : "", -1);
    g_auto(GStrv) terms = g_strsplit_set(lower, ",?", -1);
    g_autoptr(GString) listed = g_string_new(NULL);
    const char *separator = strchr(lower, '?') != NULL ? "?" : ",";

    for (char **term = terms; *term != NULL; term++) {
        g_auto(GStrv) parts = g_strsplit(*term, ":", -1);

        /* An id by itself is the oldest form of afterany. */
        if (parts[0] != NULL && parts[1] == NULL)
            g_string_append_printf(listed, "%s%s%s", listed->len > 0 ? separator : "",
                                   g_ascii_isdigit(parts[0][0]) ? "afterany:" : "", parts[0]);
        for (guint i = 1; parts[0] != NULL && parts[i] != NULL; i++)
            g_string_append_printf(listed, "%s%s:%s", listed->len > 0 ? separator : "", parts[0], parts[i]);
    }
    return qbot_dependency_parse(arena, listed->str);
}

static Fate
fate_by(const QbotSnapshot *snapshot, const QbotTerm *term, const QbotJob *parent)
{
    if (term->type == QBOT_AFTER)
        return parent->state != QBOT_JOB_PENDING &&
                       parent->start_time + term->delay_minutes * QBOT_MINUTE <= snapshot->now
                   ? MET
                   : UNMET;
    if (parent->state != QBOT_JOB_ENDED)
        return term->type == QBOT_EXPAND ? MET : UNMET;
    if (term->type == QBOT_AFTER_NOT_OK)
        return parent->succeeded ? FAILED : MET;
    return parent->succeeded || (term->type != QBOT_AFTER_OK && term->type != QBOT_AFTER_CORRESPONDING)
               ? MET
               : FAILED;
}

static Fate
fate_by_array(const QbotSnapshot *snapshot, const QbotTerm *term, const QbotFamily *array)
{
    guint counts[3] = {0};

    for (const QbotJob *task = array->first; task != NULL; task = task->next_of_family)
        counts[fate_by(snapshot, term, task)]++;
    if (counts[UNMET] > 0)
        return UNMET;
    /* One failed task is enough for afternotok, and aftercorr goes task by task. */
    if (term->type == QBOT_AFTER_NOT_OK || term->type == QBOT_AFTER_CORRESPONDING)
        return counts[MET] > 0 ? MET : FAILED;
    return counts[FAILED] > 0 ? FAILED : MET;
}

static Fate
fate_of(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term)
{
    if (term->type == QBOT_SINGLETON) {
        for (const QbotJob *other = qbot_snapshot_user(snapshot, job->uid)->first_job; other != NULL;
             other = other->next_of_user) {
            if (other->name == job->name && other->state != QBOT_JOB_ENDED && !other->is_planned)
                return UNMET;
        }
        return job->is_component && job->task > 0 ? UNMET : MET;
    }

    const QbotFamily *family = qbot_snapshot_family(snapshot, term->job);
    gboolean is_array = family != NULL && family->first->is_array;

    if (is_array && term->task >= QBOT_EVERY_TASK)
        return fate_by_array(snapshot, term, family);

    const QbotJob *parent = is_array ? qbot_snapshot_task(snapshot, term->job, term->task)
                                     : qbot_snapshot_job(snapshot, term->job);

    /* Slurm counts a job that it has forgotten as met, but one that PrivateData hides may be alive. */
    if (parent == NULL)
        return snapshot->hidden & QBOT_HIDDEN_JOBS ? UNMET : MET;
    return fate_by(snapshot, term, parent);
}

QbotDependency
qbot_unmet_terms(const QbotSnapshot *snapshot, const QbotJob *job, QbotDependency terms)
{
    QbotTerm *kept = qbot_arena_new(snapshot->arena, QbotTerm, terms.count);
    QbotDependency unmet = {.terms = kept, .any = terms.any};

    for (guint i = 0; i < terms.count; i++) {
        Fate fate = fate_of(snapshot, job, &terms.terms[i]);

        if (fate == MET && terms.any)
            return (QbotDependency){0};
        if (fate != MET) {
            kept[unmet.count] = terms.terms[i];
            kept[unmet.count++].failed = fate == FAILED;
        }
    }
    return unmet;
}
