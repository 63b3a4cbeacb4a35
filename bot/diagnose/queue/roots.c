#include "bot/diagnose/queue/roots.h"

#include "bot/diagnose/queue/chains.h"
#include "bot/diagnose/rules/dependency_terms.h"

typedef struct {
    const QbotQueue *queue;
    QbotVerdict level;
    GPtrArray *to_visit;
    GHashTable *seen; /* jobs, families, and names of singletons */
} Walk;

static void
push(Walk *walk, const QbotJob *job)
{
    if (job->state == QBOT_JOB_PENDING && qbot_job_status(walk->queue, job)->verdict >= walk->level &&
        g_hash_table_add(walk->seen, (gpointer)job))
        g_ptr_array_add(walk->to_visit, (gpointer)job);
}

static void
push_family(Walk *walk, const QbotJob *member)
{
    const QbotFamily *family = qbot_snapshot_family(walk->queue->snapshot, member->family);

    if (!g_hash_table_add(walk->seen, (gpointer)family))
        return;
    for (const QbotJob *record = family->first; record != NULL; record = record->next_of_family)
        push(walk, record);
}

/* A singleton waits for all of its owner's jobs that have the same name and a lower id. */
static void
push_namesakes(Walk *walk, const QbotJob *job)
{
    if (!g_hash_table_add(walk->seen, (gpointer)job->name))
        return;
    for (const QbotJob *other = qbot_snapshot_user(walk->queue->snapshot, job->uid)->first_job;
         other->id < job->id; other = other->next_of_user) {
        if (other->name == job->name)
            push(walk, other);
    }
}

/* Returns FALSE if the job's dependency cannot be met by putting its owner's jobs right. */
static gboolean
push_parents(Walk *walk, const QbotJob *job)
{
    const QbotSnapshot *snapshot = walk->queue->snapshot;
    const QbotDependency *dependency = &job->dependency;
    gboolean reached = qbot_job_stuck_on(walk->queue, job, walk->level, NULL) == NULL;

    for (guint i = 0; i < dependency->count && !(reached && dependency->any); i++) {
        const QbotTerm *term = &dependency->terms[i];
        const QbotJob *parent = qbot_term_stuck_on(walk->queue, job, term, walk->level);

        if (parent == NULL || qbot_term_has_failed(snapshot, job, term))
            continue;
        reached = parent->uid == job->uid && term->type != QBOT_AFTER_NOT_OK;
        if (!reached && !dependency->any)
            return FALSE;
        if (reached && term->type == QBOT_SINGLETON)
            push_namesakes(walk, job);
        else if (reached && qbot_term_target(snapshot, job, term).family != NULL)
            push_family(walk, parent);
        else if (reached)
            push(walk, parent);
    }
    return reached;
}

/* Whether the job would still wait on a blocked job once those that can never start are put right. Where any
 * one term is enough, putting one right makes the others irrelevant. */
static gboolean
waits_on_blocked(const Walk *walk, const QbotJob *job)
{
    const QbotQueue *queue = walk->queue;

    if (job->dependency.any)
        return qbot_job_stuck_on(queue, job, QBOT_VERDICT_BLOCKED, NULL) != NULL &&
               qbot_job_stuck_on(queue, job, QBOT_VERDICT_NEVER, NULL) == NULL;
    for (guint i = 0; i < job->dependency.count; i++) {
        const QbotJob *parent =
            qbot_term_stuck_on(queue, job, &job->dependency.terms[i], QBOT_VERDICT_BLOCKED);

        if (parent != NULL && qbot_job_status(queue, parent)->verdict == QBOT_VERDICT_BLOCKED)
            return TRUE;
    }
    return FALSE;
}

QbotRoots
qbot_find_roots(const QbotQueue *queue, const QbotJob *job, gboolean upstream, GPtrArray *roots)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) to_visit = g_ptr_array_new();
    Walk walk = {
        .queue = queue, .level = qbot_job_status(queue, job)->verdict, .to_visit = to_visit, .seen = seen};
    QbotRoots result = QBOT_ROOTS_FOUND;

    push(&walk, job);
    for (guint i = 0; i < to_visit->len; i++) {
        const QbotJob *next = to_visit->pdata[i];

        if (qbot_job_status(queue, next)->own_verdict >= QBOT_VERDICT_BLOCKED ||
            (!upstream && next->dependency.count > 0))
            g_ptr_array_add(roots, (gpointer)next);
        if (next->is_component)
            push_family(&walk, next);
        if (upstream && !push_parents(&walk, next))
            return QBOT_ROOTS_OUT_OF_REACH;
        if (walk.level == QBOT_VERDICT_NEVER && waits_on_blocked(&walk, next))
            result = QBOT_ROOTS_ALSO_BLOCKED;
    }
    return roots->len > 0 ? result : QBOT_ROOTS_OUT_OF_REACH;
}
