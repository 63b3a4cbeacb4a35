#include "bot/diagnose/rules/limits/hierarchy.h"

#include "bot/diagnose/quirks/limit_checks.h"
#include "bot/diagnose/quirks/missing_time_limit.h"
#include "bot/diagnose/rules/limits/budgets.h"
#include "bot/diagnose/rules/limits/caps.h"
#include "bot/diagnose/rules/limits/no_time_limit.h"

/* Slurm counts a job with unlimited time as lasting this many minutes. */
#define UNLIMITED_MINUTES ((gint64)G_MAXUINT32)

typedef struct {
    const QbotRuleContext *c;
    const QbotQos *qos[2]; /* each nullable; the first overrides the second */
    gboolean allocated;    /* the allocation is worked out only when a limit needs it */
    gboolean allocated_per_node;
    QbotLimitVisitor *visit;
    gpointer data;
    QbotAllocation allocation;
} Walk;

/* What the checking of one job's limits has come across. */
typedef struct {
    guint in_doubt;            /* how many limits' amounts depend on the nodes that are picked */
    QbotLimitCheck by_minutes; /* the first limit on TRES-minutes; its context is NULL if there is none */
} Seen;

static gboolean
sets(const QbotQos *qos, QbotLimitKind kind, int tres)
{
    for (guint i = 0; qos != NULL && i < qos->limits.count; i++) {
        if (qos->limits.items[i].kind == kind && qos->limits.items[i].tres == tres)
            return TRUE;
    }
    return FALSE;
}

/* For each kind of limit, the first QOS that sets it overrides all that follow, even if theirs
 * is stricter. */
static gboolean
is_outranked(const Walk *walk, const QbotLimitCheck *l)
{
    for (guint i = 0; i < 2 && (l->qos == NULL || walk->qos[i] != l->qos); i++) {
        if (sets(walk->qos[i], l->limit.kind, l->limit.tres) ||
            (l->qos == NULL && l->limit.kind == QBOT_LIMIT_USER_JOBS &&
             sets(walk->qos[i], QBOT_LIMIT_ACCOUNT_JOBS, QBOT_TRES_NONE) &&
             qbot_has_quirk(&l->c->snapshot->settings, QBOT_QUIRK_ACCOUNT_JOBS_REPLACE_MAX_JOBS)))
            return TRUE;
    }
    return FALSE;
}

static const QbotUsage *
usage_under(const QbotLimitCheck *l)
{
    static const QbotUsage nothing;
    const QbotJob *job = l->c->job;
    const QbotUsage *usage = NULL;

    if (l->qos == NULL)
        return &l->association->usage;
    switch (l->limit.kind) {
    case QBOT_LIMIT_USER_JOBS:
    case QBOT_LIMIT_USER_TRES:
    case QBOT_LIMIT_USER_RUN_MINUTES:
    case QBOT_LIMIT_USER_SUBMITTED:
        usage =
            l->qos->user_usage ? g_hash_table_lookup(l->qos->user_usage, GUINT_TO_POINTER(job->uid)) : NULL;
        break;
    case QBOT_LIMIT_ACCOUNT_JOBS:
    case QBOT_LIMIT_ACCOUNT_TRES:
    case QBOT_LIMIT_ACCOUNT_RUN_MINUTES:
    case QBOT_LIMIT_ACCOUNT_SUBMITTED:
        usage = l->qos->account_usage && job->account
                    ? g_hash_table_lookup(l->qos->account_usage, job->account)
                    : NULL;
        break;
    default:
        usage = &l->qos->usage;
    }
    return usage != NULL ? usage : &nothing;
}

/* The most nodes that a busy cluster could spread the job over. */
static gint64
most_nodes(const QbotRuleContext *c)
{
    gint64 pieces = c->request.tasks;

    for (guint i = 0; i < c->request.extras->gres_count; i++)
        pieces = MAX(pieces, c->request.extras->gres[i].per_job);

    return MIN(MIN(c->request.max_nodes, pieces), (gint64)c->partition->nodes->nodes->len);
}

static gint64
amount_of(Walk *walk, const QbotLimit *limit, QbotBound bound)
{
    const QbotRuleContext *c = walk->c;
    if (limit->tres == QBOT_TRES_NONE)
        return 1;
    if (!walk->allocated || (limit->kind == QBOT_LIMIT_PER_NODE && !walk->allocated_per_node)) {
        walk->allocated_per_node = limit->kind == QBOT_LIMIT_PER_NODE;
        walk->allocated = TRUE;
        qbot_rule_allocate(c, &c->filter, walk->allocated_per_node, &walk->allocation);
    }

    const QbotAllocation *allocation = &walk->allocation;

    /* For a minimum, it is the lower amount that counts against the job. */
    gboolean high = (bound == QBOT_PESSIMISTIC) != (limit->kind == QBOT_LIMIT_LEAST_PER_JOB);

    /* Given a range of nodes, Slurm stays within these limits by itself. But it leaves none over for a
     * hetjob's other components. */
    if (limit->tres == QBOT_TRES_NODE && !(c->job->is_component && c->bound == QBOT_PESSIMISTIC) &&
        (limit->kind == QBOT_LIMIT_PER_JOB || limit->kind == QBOT_LIMIT_USER_TRES ||
         limit->kind == QBOT_LIMIT_ACCOUNT_TRES || limit->kind == QBOT_LIMIT_GROUP_TRES))
        high = FALSE;
    if (limit->tres == QBOT_TRES_NODE && high && c->bound == QBOT_PESSIMISTIC &&
        limit->kind != QBOT_LIMIT_LEAST_PER_JOB)
        return MAX(allocation->most[limit->tres], most_nodes(c));
    if (limit->kind != QBOT_LIMIT_PER_NODE)
        return high ? allocation->most[limit->tres] : allocation->least[limit->tres];
    return high ? allocation->most_per_node[limit->tres] : allocation->least_per_node[limit->tres];
}

/* The components of a hetjob start together, so they must fit a shared limit together. Optimistically only
 * the earlier ones count, which blames the component that tips the sum over. Pessimistically all do. */
static void
add_other_components(QbotLimitCheck *l)
{
    const QbotRuleContext *c = l->c;

    for (const QbotJob *component = qbot_first_of_family(c->snapshot, c->job); component != NULL;
         component = component->next_of_family) {
        const QbotPartition *partition =
            component->partitions->len > 0 ? component->partitions->pdata[0] : NULL;
        const QbotQos *qos = component->qos->len > 0 ? component->qos->pdata[0] : NULL;
        gboolean counts =
            c->bound == QBOT_PESSIMISTIC ? component->task != c->job->task : component->task < c->job->task;

        if (!counts || partition == NULL ||
            (c->bound == QBOT_OPTIMISTIC &&
             (component->partitions->len > 1 || !qbot_limit_counts(l, component))))
            continue;

        QbotJobRequest request = qbot_job_request(c->snapshot, component, partition, qos, QBOT_OPTIMISTIC);
        QbotAllocation allocation;

        qbot_allocate(c->snapshot, &request, &(QbotNodeFilter){0}, FALSE, &allocation);

        const gint64 *amounts = c->bound == QBOT_PESSIMISTIC ? allocation.most : allocation.least;
        gint64 amount = l->limit.tres == QBOT_TRES_NONE ? 1 : MIN(amounts[l->limit.tres], G_MAXINT32);
        l->others_amount += amount;
        l->others_minutes += amount * MIN(component->time_limit / QBOT_MINUTE, 1 << 24);
    }
}

/* Works out how many minutes the job counts as under this limit. */
static void
time_job(QbotLimitCheck *l)
{
    const QbotRuleContext *c = l->c;
    /* Slurm tests MaxWall and GrpWall before the backfill scheduler shortens a job to its --time-min. */
    gboolean wall = l->limit.kind == QBOT_LIMIT_WALL || l->limit.kind == QBOT_LIMIT_GROUP_WALL;
    /* Nor is a job shortened if its --time-min is all that the partition allows. */
    gboolean shortened = !wall && c->bound == QBOT_OPTIMISTIC && qbot_least_time(c) < c->partition->max_time;
    /* A job that may have no time limit of its own gets one that Slurm chooses, so the time that it shows
     * proves nothing. Where Slurm would count it as endless, no_time_limit.c says so. */
    gboolean trimmed = ((wall || c->partition->has_default_time) && c->bound == QBOT_OPTIMISTIC &&
                        qbot_may_have_no_time(c->job)) ||
                       (!wall && qbot_may_have_lost_its_time(c));
    gboolean wraps = l->limit.kind == QBOT_LIMIT_GROUP_WALL && c->job->time_limit == QBOT_UNLIMITED &&
                     c->bound == QBOT_OPTIMISTIC &&
                     qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_GRP_WALL_OVERFLOWS);
    gint64 time = trimmed || wraps ? QBOT_MINUTE : shortened ? qbot_least_time(c) : c->job->time_limit;

    l->time_factor = c->qos != NULL && c->qos->scales_time ? c->qos->usage_factor : 1;
    l->minutes = time == QBOT_UNLIMITED ? UNLIMITED_MINUTES : time / QBOT_MINUTE;
    if (time != QBOT_UNLIMITED || l->time_factor < 1)
        l->minutes = (gint64)((double)l->minutes * l->time_factor);
}

/* A QOS's LimitFactor scales an association's GrpTRES and MaxTRES. */
static double
limit_factor(const Walk *walk)
{
    for (guint i = 0; i < 2; i++) {
        if (walk->qos[i] != NULL && walk->qos[i]->limit_factor > 0)
            return walk->qos[i]->limit_factor;
    }
    return 1;
}

static void
visit_holder(Walk *walk, const QbotQos *qos, const QbotAssociation *association)
{
    const QbotLimits *limits = qos != NULL ? &qos->limits : &association->limits;

    for (guint i = 0; i < limits->count; i++) {
        QbotLimitCheck l = {.c = walk->c, .qos = qos, .association = association, .limit = limits->items[i]};
        QbotLimitKind kind = l.limit.kind;

        if (is_outranked(walk, &l))
            continue;
        if (qos == NULL && (kind == QBOT_LIMIT_GROUP_TRES || kind == QBOT_LIMIT_PER_JOB))
            l.limit.value = (gint64)MIN((double)l.limit.value * limit_factor(walk), 1e18);
        l.usage = usage_under(&l);
        l.amount = amount_of(walk, &l.limit, walk->c->bound);
        l.most_amount = amount_of(walk, &l.limit, QBOT_PESSIMISTIC);
        time_job(&l);
        if (walk->c->job->is_component)
            add_other_components(&l);
        walk->visit(&l, walk->data);
    }
}

void
qbot_visit_limits(const QbotRuleContext *c, QbotLimitVisitor *visit, gpointer data)
{
    gboolean own_first = c->qos != NULL && c->qos->overrides_partition;
    Walk walk;

    walk.c = c;
    walk.visit = visit;
    walk.data = data;
    walk.allocated = FALSE;
    walk.allocated_per_node = FALSE;
    walk.qos[0] = own_first ? c->qos : c->partition->qos;
    walk.qos[1] = c->qos == c->partition->qos ? NULL : own_first ? c->partition->qos : c->qos;
    for (guint i = 0; i < 2; i++) {
        if (walk.qos[i] != NULL)
            visit_holder(&walk, walk.qos[i], NULL);
    }
    for (const QbotAssociation *level = c->job->association; level != NULL; level = level->parent)
        visit_holder(&walk, NULL, level);
}

static void
check_limit(const QbotLimitCheck *l, gpointer data)
{
    Seen *seen = data;

    seen->in_doubt += l->most_amount != l->amount;
    if (l->limit.kind == QBOT_LIMIT_GROUP_MINUTES || l->limit.kind == QBOT_LIMIT_GROUP_WALL)
        qbot_check_budget(l);
    else
        qbot_check_cap(l);
    if (seen->by_minutes.c == NULL && l->amount > 0 && qbot_limit_counts_minutes(l->c->snapshot, &l->limit))
        seen->by_minutes = *l;
}

/* Checks every limit, and returns how many of them depend on the nodes that Slurm picks. */
static guint
walk_limits(const QbotRuleContext *c)
{
    Seen seen = {0};

    qbot_visit_limits(c, check_limit, &seen);
    if (seen.by_minutes.c != NULL)
        qbot_check_no_time_limit(&seen.by_minutes);
    return seen.in_doubt;
}

/* For a job on one node, each limit alone may leave it some node group, and yet all of them together leave it
 * none. So this checks the limits on each group in turn. */
static void
check_each_kind(const QbotRuleContext *c)
{
    QbotFindings findings, refusals;
    QbotRuleContext attempt = *c;

    refusals.count = 0;
    attempt.findings = &findings;
    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups) {
        attempt.filter = (QbotNodeFilter){.within = c->filter.within, .like = group->sample};
        findings.count = 0;
        if (!qbot_rule_place(&attempt, &attempt.filter).fits)
            continue;
        walk_limits(&attempt);
        if (qbot_verdict_so_far(&attempt) != QBOT_VERDICT_NEVER)
            return;

        const QbotFinding *worst = qbot_findings_worst(&findings);

        if (refusals.count == 0 ||
            (refusals.count == 1 && !qbot_key_equal(&refusals.items[0].key, &worst->key)))
            qbot_fact_flag(qbot_findings_copy_in(&refusals, worst), "on_some_nodes", TRUE);
    }
    for (guint i = 0; i < refusals.count; i++)
        qbot_findings_copy_in(c->findings, &refusals.items[i]);
}

void
qbot_check_limits(QbotRuleContext *c)
{
    const QbotJobRequest *request = &c->request;
    gboolean one_node = request->max_nodes == 1 || (request->tasks == 1 && request->wanted_nodes == 1 &&
                                                    request->extras->gres_count == 0);

    if (!c->snapshot->settings.enforces_limits || walk_limits(c) < 2)
        return;
    if (one_node && request->whole_nodes && c->bound == QBOT_OPTIMISTIC && c->partition->nodes->unseen == 0 &&
        qbot_verdict_so_far(c) != QBOT_VERDICT_NEVER)
        check_each_kind(c);
}
