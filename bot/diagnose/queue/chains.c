#include "bot/diagnose/queue/chains.h"

#include "bot/diagnose/rules/dependency_terms.h"

/* One owner's pending jobs that have the same name and --dependency=singleton. */
typedef struct {
    guint32 uid;
    const char *name;
    GPtrArray *singletons; /* by id; those not yet known to be stuck */
} Namesakes;

typedef struct {
    QbotQueue *queue;
    QbotArena *scratch;
    GHashTable *waiters;        /* QbotJob or QbotFamily → GSList of the jobs that wait on it */
    GHashTable *namesakes;      /* set of Namesakes */
    GHashTable *open_terms;     /* a job that needs any one term → how many can still be met */
    GHashTable *visited_arrays; /* set of QbotFamily */
    QbotVerdict level;          /* the verdict that is being passed on */
    GQueue stuck;               /* jobs whose dependents have yet to be visited */
} Propagation;

static guint
hash_namesakes(gconstpointer key)
{
    return g_direct_hash(((const Namesakes *)key)->name) + ((const Namesakes *)key)->uid;
}

static gboolean
same_namesakes(gconstpointer a, gconstpointer b)
{
    const Namesakes *first = a, *second = b;

    return first->uid == second->uid && first->name == second->name;
}

static gboolean
is_stuck(const QbotQueue *queue, const QbotJob *job, QbotVerdict level)
{
    return job != NULL && job->state == QBOT_JOB_PENDING && qbot_job_status(queue, job)->verdict >= level;
}

const QbotJob *
qbot_term_stuck_on(const QbotQueue *queue, const QbotJob *job, const QbotTerm *term, QbotVerdict level)
{
    QbotTarget target = qbot_term_target(queue->snapshot, job, term);
    const QbotJob *parent = term->type == QBOT_SINGLETON ? g_hash_table_lookup(queue->singletons, job)
                            : target.family != NULL ? g_hash_table_lookup(queue->stuck_arrays, target.family)
                                                    : target.record;

    return is_stuck(queue, parent, level) ? parent : NULL;
}

const QbotJob *
qbot_job_stuck_on(const QbotQueue *queue, const QbotJob *job, QbotVerdict level, const QbotTerm **term)
{
    const QbotJob *found = NULL;

    for (guint i = job->dependency.count; i-- > 0;) {
        const QbotTerm *each = &job->dependency.terms[i];
        const QbotJob *parent = qbot_term_stuck_on(queue, job, each, level);

        if (qbot_term_has_failed(queue->snapshot, job, each))
            continue;
        if (parent == NULL && job->dependency.any)
            return NULL;
        if (parent != NULL && term != NULL)
            *term = each;
        found = parent != NULL ? parent : found;
    }
    return found;
}

/* The chain ends at someone else's job, because people hear only of their own. */
static void
inherit_verdict(QbotQueue *queue, const QbotJob *job, const QbotJob *parent)
{
    QbotJobStatus *status = qbot_job_status(queue, job), *ahead = qbot_job_status(queue, parent);

    status->verdict = ahead->verdict;
    status->behind = parent;
    if (job->uid != parent->uid)
        return;
    status->root = ahead->root;
    status->in_maintenance = ahead->in_maintenance;
    status->next_dependent = ahead->first_dependent;
    ahead->first_dependent = job;
}

static void
mark_stuck(Propagation *propagation, const QbotJob *job, const QbotJob *parent)
{
    if (is_stuck(propagation->queue, job, propagation->level))
        return;
    inherit_verdict(propagation->queue, job, parent);
    g_queue_push_tail(&propagation->stuck, (gpointer)job);
}

/* One of the job's terms has turned out to wait on a stuck parent. The job is stuck too, unless any one term
 * is enough and another remains. */
static void
lose_term(Propagation *propagation, const QbotJob *job, const QbotJob *parent)
{
    guint open_count =
        job->dependency.any ? GPOINTER_TO_UINT(g_hash_table_lookup(propagation->open_terms, job)) : 1;

    if (open_count > 1)
        g_hash_table_insert(propagation->open_terms, (gpointer)job, GUINT_TO_POINTER(open_count - 1));
    else
        mark_stuck(propagation, job, parent);
}

static void
index_term(Propagation *propagation, const QbotJob *job, const QbotTerm *term)
{
    QbotTarget target = qbot_term_target(propagation->queue->snapshot, job, term);
    gpointer awaited = target.family != NULL ? (gpointer)target.family : (gpointer)target.record;

    if (term->type == QBOT_SINGLETON) {
        Namesakes wanted = {.uid = job->uid, .name = job->name};
        Namesakes *namesakes = g_hash_table_lookup(propagation->namesakes, &wanted);

        if (namesakes == NULL) {
            wanted.singletons = qbot_arena_list(propagation->scratch);
            namesakes = qbot_arena_copy(propagation->scratch, &wanted, sizeof wanted);
            g_hash_table_add(propagation->namesakes, namesakes);
        }
        g_ptr_array_add(namesakes->singletons, (gpointer)job);
    } else if (awaited != NULL) {
        GSList *link = qbot_arena_new(propagation->scratch, GSList, 1);

        *link = (GSList){.data = (gpointer)job, .next = g_hash_table_lookup(propagation->waiters, awaited)};
        g_hash_table_insert(propagation->waiters, awaited, link);
    }
}

static void
index_job(Propagation *propagation, const QbotJob *job)
{
    guint open_count = 0;

    for (guint i = 0; i < job->dependency.count; i++) {
        if (!qbot_term_has_failed(propagation->queue->snapshot, job, &job->dependency.terms[i]) &&
            (propagation->level == QBOT_VERDICT_NEVER ||
             qbot_term_stuck_on(propagation->queue, job, &job->dependency.terms[i], QBOT_VERDICT_NEVER) ==
                 NULL)) {
            index_term(propagation, job, &job->dependency.terms[i]);
            open_count++;
        }
    }
    if (job->dependency.any)
        g_hash_table_insert(propagation->open_terms, (gpointer)job, GUINT_TO_POINTER(open_count));
}

static void
pass_to_waiters(Propagation *propagation, gconstpointer awaited, const QbotJob *parent)
{
    for (const GSList *link = g_hash_table_lookup(propagation->waiters, awaited); link != NULL;
         link = link->next)
        lose_term(propagation, link->data, parent);
}

/* A singleton waits for each of its owner's jobs that has the same name and a lower id. */
static void
pass_to_singletons(Propagation *propagation, const QbotJob *parent)
{
    const Namesakes *namesakes =
        g_hash_table_lookup(propagation->namesakes, &(Namesakes){.uid = parent->uid, .name = parent->name});

    while (namesakes != NULL && namesakes->singletons->len > 0) {
        const QbotJob *last = namesakes->singletons->pdata[namesakes->singletons->len - 1];

        if (last->id <= parent->id || (last->is_component && last->family == parent->family))
            return;
        g_ptr_array_remove_index(namesakes->singletons, namesakes->singletons->len - 1);
        g_hash_table_insert(propagation->queue->singletons, (gpointer)last, (gpointer)parent);
        lose_term(propagation, last, parent);
    }
}

static void
pass_on(Propagation *propagation, const QbotJob *parent)
{
    QbotQueue *queue = propagation->queue;
    const QbotFamily *family = parent->is_array || parent->is_component
                                   ? qbot_snapshot_family(queue->snapshot, parent->family)
                                   : NULL;

    pass_to_waiters(propagation, parent, parent);
    pass_to_singletons(propagation, parent);
    if (family == NULL)
        return;
    if (parent->is_array && g_hash_table_add(propagation->visited_arrays, (gpointer)family)) {
        if (!g_hash_table_contains(queue->stuck_arrays, family))
            g_hash_table_insert(queue->stuck_arrays, (gpointer)family, (gpointer)parent);
        pass_to_waiters(propagation, family, parent);
    }
    for (const QbotJob *component = parent->is_component ? family->first : NULL; component != NULL;
         component = component->next_of_family) {
        if (component->state == QBOT_JOB_PENDING)
            mark_stuck(propagation, component, parent);
    }
}

/* The components of a hetjob start together. So one that waits as its owner asked, as for a begin time, holds
 * back those that wait only for nodes. */
static void
align_hetjob(G_GNUC_UNUSED gpointer id, gpointer family, gpointer queue)
{
    const QbotJob *first = ((const QbotFamily *)family)->first, *latest = first;

    for (const QbotJob *component = first; component != NULL; component = component->next_of_family) {
        if (!component->is_component || component->state != QBOT_JOB_PENDING ||
            is_stuck(queue, component, QBOT_VERDICT_BLOCKED))
            return;
        if (qbot_job_status(queue, component)->verdict < qbot_job_status(queue, latest)->verdict)
            latest = component;
    }
    for (const QbotJob *component = first; component != NULL; component = component->next_of_family) {
        if (component != latest)
            inherit_verdict(queue, component, latest);
    }
}

static void
propagate_verdict(QbotQueue *queue, QbotVerdict level)
{
    const GPtrArray *jobs = queue->snapshot->jobs;
    g_autoptr(QbotArena) scratch = qbot_arena_create();
    Propagation propagation = {
        .queue = queue,
        .scratch = scratch,
        .waiters = qbot_arena_table(scratch, NULL, NULL),
        .namesakes = qbot_arena_table(scratch, hash_namesakes, same_namesakes),
        .open_terms = qbot_arena_table(scratch, NULL, NULL),
        .visited_arrays = qbot_arena_table(scratch, NULL, NULL),
        .level = level,
        .stuck = G_QUEUE_INIT,
    };

    for (guint i = 0; i < jobs->len; i++) {
        if (queue->statuses[i].verdict == level)
            g_queue_push_tail(&propagation.stuck, jobs->pdata[i]);
    }
    if (g_queue_is_empty(&propagation.stuck))
        return;
    for (guint i = 0; i < jobs->len; i++) {
        if (queue->statuses[i].has_dependency)
            index_job(&propagation, jobs->pdata[i]);
    }
    while (!g_queue_is_empty(&propagation.stuck))
        pass_on(&propagation, g_queue_pop_head(&propagation.stuck));
}

void
qbot_chains_resolve(QbotQueue *queue)
{
    queue->stuck_arrays = qbot_arena_table(queue->arena, NULL, NULL);
    queue->singletons = qbot_arena_table(queue->arena, NULL, NULL);
    propagate_verdict(queue, QBOT_VERDICT_NEVER);
    propagate_verdict(queue, QBOT_VERDICT_BLOCKED);
    g_hash_table_foreach(queue->snapshot->families, align_hetjob, queue);
}
