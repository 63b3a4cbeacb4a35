#include "bot/diagnose/linked_jobs.h"

#include "bot/diagnose/queue/queue.h"

enum {
    MOST_LINKED = 8
};

typedef struct {
    const QbotSurvey *survey;
    const QbotJob *first;
    gboolean whole_owner;
    GPtrArray *linked;
} Walk;

static gboolean
is_read_anyway(const Walk *walk, const QbotJob *job)
{
    return walk->whole_owner ? job->uid == walk->first->uid : job->family == walk->first->family;
}

/* job may be NULL, for one that Slurm has forgotten. */
static gboolean
add_link(Walk *walk, const QbotJob *job)
{
    const QbotSnapshot *snapshot = walk->survey->snapshot;

    if (job == NULL || is_read_anyway(walk, job))
        return TRUE;
    /* To send an array, the controller searches its whole queue. */
    if (job->is_array || (job->uid != walk->first->uid && snapshot->hidden_from_users & QBOT_HIDDEN_JOBS))
        return FALSE;

    const QbotJob *first = qbot_first_of_family(snapshot, job);

    if (!g_ptr_array_find(walk->linked, first, NULL))
        g_ptr_array_add(walk->linked, (gpointer)first);
    return walk->linked->len <= MOST_LINKED;
}

static gboolean
add_term(Walk *walk, const QbotJob *job, const QbotTerm *term)
{
    /* A singleton waits for any of its owner's jobs that has the same name. */
    if (term->type == QBOT_SINGLETON)
        return walk->whole_owner && job->uid == walk->first->uid;
    return add_link(walk, qbot_snapshot_first_record(walk->survey->snapshot, term->job));
}

static gboolean
add_parents(Walk *walk, const QbotJob *job)
{
    for (guint i = 0; i < job->dependency.count; i++) {
        if (!add_term(walk, job, &job->dependency.terms[i]))
            return FALSE;
    }
    return TRUE;
}

static gboolean
add_dependents(Walk *walk, const QbotJob *job)
{
    const QbotQueue *queue = walk->survey->queue;

    for (const QbotJob *dependent = qbot_job_status(queue, job)->first_dependent; dependent != NULL;
         dependent = qbot_job_status(queue, dependent)->next_dependent) {
        if (!add_link(walk, dependent))
            return FALSE;
    }
    return TRUE;
}

static gboolean
add_links_of(Walk *walk, const QbotJob *first, gboolean whole_owner)
{
    for (const QbotJob *job = first; job != NULL;
         job = whole_owner ? job->next_of_user : job->next_of_family) {
        /* Nothing is said of what waits behind someone else's job. */
        if (job->state == QBOT_JOB_PENDING &&
            (!add_parents(walk, job) || (job->uid == walk->first->uid && !add_dependents(walk, job))))
            return FALSE;
    }
    return TRUE;
}

GPtrArray *
qbot_linked_jobs(const QbotSurvey *survey, const QbotJob *first, gboolean whole_owner)
{
    g_autoptr(GPtrArray) linked = g_ptr_array_new();
    Walk walk = {survey, first, whole_owner, linked};
    gboolean can_read = add_links_of(&walk, first, whole_owner);

    for (guint i = 0; can_read && i < linked->len; i++)
        can_read = add_links_of(&walk, linked->pdata[i], FALSE);
    return can_read ? g_steal_pointer(&linked) : NULL;
}
