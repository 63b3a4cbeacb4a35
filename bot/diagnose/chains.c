/* A job that waits on one that can never start, or is blocked, is no better off. Slurm says so only of a job
 * whose parent has ended, so this works outwards from the stuck jobs, and visits each link once. */
#include "bot/diagnose/diagnoser.h"
#include "bot/diagnose/terms.h"

/* One owner's pending jobs of one name, where some of them are singletons. */
typedef struct {
    guint32 uid;
    const char *name;
    GPtrArray *singletons; /* by id; those not yet known to be stuck */
} Namesakes;

typedef struct {
    QbotDiagnoser *diagnoser;
    QbotArena *scratch;
    GHashTable *waiters;   /* QbotJob or QbotFamily → GSList of the jobs that wait on it */
    GHashTable *namesakes; /* set of Namesakes */
    GHashTable *live_ways; /* a job that needs any one term → how many may yet be met */
    GHashTable *told_arrays;
    QbotVerdict level; /* the verdict that is being passed on */
    GQueue stuck;
} Spread;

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
is_stuck(const QbotDiagnoser *diagnoser, const QbotJob *job, QbotVerdict level)
{
    return job != NULL && job->state == QBOT_JOB_PENDING && qbot_standing(diagnoser, job)->verdict >= level;
}

const QbotJob *
qbot_term_stuck_on(const QbotDiagnoser *diagnoser, const QbotJob *job, const QbotTerm *term,
                   QbotVerdict level)
{
    QbotTarget target = qbot_term_target(diagnoser->snapshot, job, term);
    const QbotJob *parent = term->type == QBOT_SINGLETON ? g_hash_table_lookup(diagnoser->singletons, job)
                            : target.family != NULL
                                ? g_hash_table_lookup(diagnoser->stuck_arrays, target.family)
                                : target.record;

    return is_stuck(diagnoser, parent, level) ? parent : NULL;
}

const QbotJob *
qbot_job_stuck_on(const QbotDiagnoser *diagnoser, const QbotJob *job, QbotVerdict level,
                  const QbotTerm **term)
{
    const QbotJob *found = NULL;

    for (guint i = job->dependency.count; i-- > 0;) {
        const QbotTerm *each = &job->dependency.terms[i];
        const QbotJob *parent = qbot_term_stuck_on(diagnoser, job, each, level);

        if (qbot_term_has_failed(diagnoser->snapshot, job, each))
            continue;
        if (parent == NULL && job->dependency.any)
            return NULL;
        if (parent != NULL && term != NULL)
            *term = each;
        found = parent != NULL ? parent : found;
    }
    return found;
}

static void
follow(QbotDiagnoser *diagnoser, const QbotJob *job, const QbotJob *leader)
{
    QbotStanding *standing = qbot_standing(diagnoser, job), *ahead = qbot_standing(diagnoser, leader);

    standing->verdict = ahead->verdict;
    standing->behind = leader;
    if (job->uid != leader->uid)
        return;
    standing->root = ahead->root;
    standing->in_maintenance = ahead->in_maintenance;
    standing->next_follower = ahead->first_follower;
    ahead->first_follower = job;
}

static void
mark_stuck(Spread *spread, const QbotJob *job, const QbotJob *leader)
{
    if (is_stuck(spread->diagnoser, job, spread->level))
        return;
    follow(spread->diagnoser, job, leader);
    g_queue_push_tail(&spread->stuck, (gpointer)job);
}

/* One term of the job's has turned out to wait on leader. */
static void
lose_term(Spread *spread, const QbotJob *job, const QbotJob *leader)
{
    guint ways = job->dependency.any ? GPOINTER_TO_UINT(g_hash_table_lookup(spread->live_ways, job)) : 1;

    if (ways > 1)
        g_hash_table_insert(spread->live_ways, (gpointer)job, GUINT_TO_POINTER(ways - 1));
    else
        mark_stuck(spread, job, leader);
}

static void
index_term(Spread *spread, const QbotJob *job, const QbotTerm *term)
{
    QbotTarget target = qbot_term_target(spread->diagnoser->snapshot, job, term);
    gpointer awaited = target.family != NULL ? (gpointer)target.family : (gpointer)target.record;

    if (term->type == QBOT_SINGLETON) {
        Namesakes wanted = {.uid = job->uid, .name = job->name};
        Namesakes *namesakes = g_hash_table_lookup(spread->namesakes, &wanted);

        if (namesakes == NULL) {
            wanted.singletons = qbot_arena_list(spread->scratch);
            namesakes = qbot_arena_copy(spread->scratch, &wanted, sizeof wanted);
            g_hash_table_add(spread->namesakes, namesakes);
        }
        g_ptr_array_add(namesakes->singletons, (gpointer)job);
    } else if (awaited != NULL) {
        GSList *link = qbot_arena_new(spread->scratch, GSList, 1);

        *link = (GSList){.data = (gpointer)job, .next = g_hash_table_lookup(spread->waiters, awaited)};
        g_hash_table_insert(spread->waiters, awaited, link);
    }
}

static void
index_job(Spread *spread, const QbotJob *job)
{
    guint ways = 0;

    for (guint i = 0; i < job->dependency.count; i++) {
        if (!qbot_term_has_failed(spread->diagnoser->snapshot, job, &job->dependency.terms[i]) &&
            (spread->level == QBOT_VERDICT_NEVER ||
             qbot_term_stuck_on(spread->diagnoser, job, &job->dependency.terms[i], QBOT_VERDICT_NEVER) ==
                 NULL)) {
            index_term(spread, job, &job->dependency.terms[i]);
            ways++;
        }
    }
    if (job->dependency.any)
        g_hash_table_insert(spread->live_ways, (gpointer)job, GUINT_TO_POINTER(ways));
}

static void
tell_waiters(Spread *spread, gconstpointer awaited, const QbotJob *leader)
{
    for (const GSList *link = g_hash_table_lookup(spread->waiters, awaited); link != NULL; link = link->next)
        lose_term(spread, link->data, leader);
}

/* A singleton waits for each namesake with a lower id. */
static void
tell_namesakes(Spread *spread, const QbotJob *leader)
{
    const Namesakes *namesakes =
        g_hash_table_lookup(spread->namesakes, &(Namesakes){.uid = leader->uid, .name = leader->name});

    while (namesakes != NULL && namesakes->singletons->len > 0) {
        const QbotJob *last = namesakes->singletons->pdata[namesakes->singletons->len - 1];

        if (last->id <= leader->id || (last->is_component && last->family == leader->family))
            return;
        g_ptr_array_remove_index(namesakes->singletons, namesakes->singletons->len - 1);
        g_hash_table_insert(spread->diagnoser->singletons, (gpointer)last, (gpointer)leader);
        lose_term(spread, last, leader);
    }
}

static void
pass_on(Spread *spread, const QbotJob *leader)
{
    QbotDiagnoser *diagnoser = spread->diagnoser;
    const QbotFamily *family = leader->is_array || leader->is_component
                                   ? qbot_snapshot_family(diagnoser->snapshot, leader->family)
                                   : NULL;

    tell_waiters(spread, leader, leader);
    tell_namesakes(spread, leader);
    if (family == NULL)
        return;
    if (leader->is_array && g_hash_table_add(spread->told_arrays, (gpointer)family)) {
        if (!g_hash_table_contains(diagnoser->stuck_arrays, family))
            g_hash_table_insert(diagnoser->stuck_arrays, (gpointer)family, (gpointer)leader);
        tell_waiters(spread, family, leader);
    }
    for (const QbotJob *part = leader->is_component ? family->first : NULL; part != NULL;
         part = part->next_of_family) {
        if (part->state == QBOT_JOB_PENDING)
            mark_stuck(spread, part, leader);
    }
}

/* A part that waits as it asked to holds back those that wait only for nodes. */
static void
settle_parts(G_GNUC_UNUSED gpointer id, gpointer family, gpointer diagnoser)
{
    const QbotJob *first = ((const QbotFamily *)family)->first, *leader = first;

    for (const QbotJob *part = first; part != NULL; part = part->next_of_family) {
        if (!part->is_component || part->state != QBOT_JOB_PENDING ||
            is_stuck(diagnoser, part, QBOT_VERDICT_BLOCKED))
            return;
        if (qbot_standing(diagnoser, part)->verdict < qbot_standing(diagnoser, leader)->verdict)
            leader = part;
    }
    for (const QbotJob *part = first; part != NULL; part = part->next_of_family) {
        if (part != leader)
            follow(diagnoser, part, leader);
    }
}

static void
spread_verdict(QbotDiagnoser *diagnoser, QbotVerdict level)
{
    const GPtrArray *jobs = diagnoser->snapshot->jobs;
    g_autoptr(QbotArena) scratch = qbot_arena_create();
    Spread spread = {
        .diagnoser = diagnoser,
        .scratch = scratch,
        .waiters = qbot_arena_table(scratch, NULL, NULL),
        .namesakes = qbot_arena_table(scratch, hash_namesakes, same_namesakes),
        .live_ways = qbot_arena_table(scratch, NULL, NULL),
        .told_arrays = qbot_arena_table(scratch, NULL, NULL),
        .level = level,
        .stuck = G_QUEUE_INIT,
    };

    for (guint i = 0; i < jobs->len; i++) {
        if (diagnoser->standings[i].verdict == level)
            g_queue_push_tail(&spread.stuck, jobs->pdata[i]);
    }
    if (g_queue_is_empty(&spread.stuck))
        return;
    for (guint i = 0; i < jobs->len; i++) {
        if (diagnoser->standings[i].has_dependency)
            index_job(&spread, jobs->pdata[i]);
    }
    while (!g_queue_is_empty(&spread.stuck))
        pass_on(&spread, g_queue_pop_head(&spread.stuck));
}

void
qbot_chains_resolve(QbotDiagnoser *diagnoser)
{
    diagnoser->stuck_arrays = qbot_arena_table(diagnoser->arena, NULL, NULL);
    diagnoser->singletons = qbot_arena_table(diagnoser->arena, NULL, NULL);
    spread_verdict(diagnoser, QBOT_VERDICT_NEVER);
    spread_verdict(diagnoser, QBOT_VERDICT_BLOCKED);
    g_hash_table_foreach(diagnoser->snapshot->families, settle_parts, diagnoser);
}
