/* Walks the limits that apply to a job, in Slurm's order: the two QOS, then the accounts from the user up. */
#include "bot/diagnose/limits.h"

#include "bot/diagnose/judge.h"
#include "bot/diagnose/memo.h"
#include "bot/diagnose/timeless.h"

/* What Slurm counts for a job with no time limit. */
#define UNLIMITED_MINUTES ((gint64)G_MAXUINT32)

typedef struct {
    const QbotCase *c;
    const QbotQos *qos[2]; /* nullable; the first outranks the second */
    gboolean allocated;    /* not until a limit needs it */
    gboolean allocated_per_node;
    guint in_doubt; /* limits whose amount depends on the nodes given */
    QbotAllocation allocation;
    QbotLimitCase
        by_minutes; /* the first limit that counts the job's minutes; its case is NULL if none does */
} Walk;

static gboolean
sets(const QbotQos *qos, QbotLimitKind kind, int tres)
{
    for (guint i = 0; qos != NULL && i < qos->limits.count; i++) {
        if (qos->limits.items[i].kind == kind && qos->limits.items[i].tres == tres)
            return TRUE;
    }
    return FALSE;
}

/* The first to set a limit wins, even if it is the looser. */
static gboolean
is_outranked(const Walk *walk, const QbotLimitCase *l)
{
    for (guint i = 0; i < 2 && (l->qos == NULL || walk->qos[i] != l->qos); i++) {
        if (sets(walk->qos[i], l->limit.kind, l->limit.tres) ||
            (l->qos == NULL && l->limit.kind == QBOT_LIMIT_USER_JOBS &&
             sets(walk->qos[i], QBOT_LIMIT_ACCOUNT_JOBS, QBOT_TRES_NONE)))
            return TRUE;
    }
    return FALSE;
}

static const QbotUsage *
usage_under(const QbotLimitCase *l)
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
widest(const QbotCase *c)
{
    gint64 pieces = c->shape.tasks;

    for (guint i = 0; i < c->shape.extras->gres_count; i++)
        pieces = MAX(pieces, c->shape.extras->gres[i].per_job);

    return MIN(MIN(c->shape.max_nodes, pieces), (gint64)c->partition->nodes->nodes->len);
}

static gint64
amount_of(Walk *walk, const QbotLimit *limit, gboolean doubt_counts_against)
{
    const QbotCase *c = walk->c;
    if (limit->tres == QBOT_TRES_NONE)
        return 1;
    if (!walk->allocated || (limit->kind == QBOT_LIMIT_PER_NODE && !walk->allocated_per_node)) {
        walk->allocated_per_node = limit->kind == QBOT_LIMIT_PER_NODE;
        walk->allocated = TRUE;
        qbot_case_allocate(c, &c->view, walk->allocated_per_node, &walk->allocation);
    }

    const QbotAllocation *allocation = &walk->allocation;

    gboolean high = doubt_counts_against != (limit->kind == QBOT_LIMIT_LEAST_PER_JOB);

    /* Slurm keeps a range of nodes within the limits by itself, but leaves no room for other parts. */
    if (limit->tres == QBOT_TRES_NODE && !(c->job->is_component && c->original != NULL) &&
        (limit->kind == QBOT_LIMIT_PER_JOB || limit->kind == QBOT_LIMIT_USER_TRES ||
         limit->kind == QBOT_LIMIT_ACCOUNT_TRES || limit->kind == QBOT_LIMIT_GROUP_TRES))
        high = FALSE;
    if (limit->tres == QBOT_TRES_NODE && high && c->original != NULL &&
        limit->kind != QBOT_LIMIT_LEAST_PER_JOB)
        return MAX(allocation->most[limit->tres], widest(c));
    if (limit->kind != QBOT_LIMIT_PER_NODE)
        return high ? allocation->most[limit->tres] : allocation->least[limit->tres];
    return high ? allocation->most_per_node[limit->tres] : allocation->least_per_node[limit->tres];
}

/* The parts of a heterogeneous job start together, so they must fit a shared limit together. The blame goes
 * to the part that tips it over, but a fix must leave room for all. */
static void
add_other_parts(QbotLimitCase *l)
{
    const QbotCase *c = l->c;
    const QbotFamily *family = qbot_snapshot_family(c->snapshot, c->job->family);

    for (const QbotJob *part = family->first; part != NULL; part = part->next_of_family) {
        const QbotPartition *partition = part->partitions->len > 0 ? part->partitions->pdata[0] : NULL;
        const QbotQos *qos = part->qos->len > 0 ? part->qos->pdata[0] : NULL;
        gboolean counts = c->original != NULL ? part->task != c->job->task : part->task < c->job->task;

        if (!counts || partition == NULL ||
            (c->original == NULL && (part->partitions->len > 1 || !qbot_limit_counts(l, part))))
            continue;

        QbotShape shape = qbot_shape_of(c->snapshot, part, partition, qos);
        QbotAllocation allocation;

        qbot_allocate(c->snapshot, &shape, &(QbotView){0}, FALSE, &allocation);

        const gint64 *amounts = c->original != NULL ? allocation.most : allocation.least;
        gint64 amount = l->limit.tres == QBOT_TRES_NONE ? 1 : MIN(amounts[l->limit.tres], G_MAXINT32);
        l->others_amount += amount;
        l->others_minutes += amount * MIN(part->time_limit / QBOT_MINUTE, 1 << 24);
    }
}

static void
time_job(QbotLimitCase *l)
{
    const QbotCase *c = l->c;
    /* The wall limits are tested before backfill shortens a job. */
    gboolean wall = l->limit.kind == QBOT_LIMIT_WALL || l->limit.kind == QBOT_LIMIT_GROUP_WALL;
    /* And backfill leaves the time alone where --time-min is all that the partition allows. */
    gboolean shortened = !wall && c->original == NULL && qbot_least_time(c) < c->partition->max_time;
    /* In a count of minutes it gets the partition's default, or where there is none, a time without end. */
    gboolean trimmed =
        ((wall || c->partition->has_default_time) && c->original == NULL && qbot_may_have_no_time(c->job)) ||
        (!wall && qbot_may_have_lost_its_time(c));
    /* Unlimited time wraps around to nothing once Slurm adds it to a minute that is spent of GrpWall. */
    gboolean wraps =
        l->limit.kind == QBOT_LIMIT_GROUP_WALL && c->job->time_limit == QBOT_UNLIMITED && c->original == NULL;
    gint64 time = trimmed || wraps ? QBOT_MINUTE : shortened ? qbot_least_time(c) : c->job->time_limit;

    l->time_factor = c->qos != NULL && c->qos->scales_time ? c->qos->usage_factor : 1;
    l->minutes = time == QBOT_UNLIMITED ? UNLIMITED_MINUTES : time / QBOT_MINUTE;
    if (time != QBOT_UNLIMITED || l->time_factor < 1)
        l->minutes = (gint64)((double)l->minutes * l->time_factor);
}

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
check_holder(Walk *walk, const QbotQos *qos, const QbotAssociation *association)
{
    const QbotLimits *limits = qos != NULL ? &qos->limits : &association->limits;

    for (guint i = 0; i < limits->count; i++) {
        QbotLimitCase l = {.c = walk->c, .qos = qos, .association = association, .limit = limits->items[i]};
        QbotLimitKind kind = l.limit.kind;

        if (is_outranked(walk, &l))
            continue;
        if (qos == NULL && (kind == QBOT_LIMIT_GROUP_TRES || kind == QBOT_LIMIT_PER_JOB))
            l.limit.value = (gint64)MIN((double)l.limit.value * limit_factor(walk), 1e18);
        l.usage = usage_under(&l);
        l.amount = amount_of(walk, &l.limit, walk->c->original != NULL);
        l.most_amount = amount_of(walk, &l.limit, TRUE);
        walk->in_doubt += l.most_amount != l.amount;
        time_job(&l);
        if (walk->c->job->is_component)
            add_other_parts(&l);
        if (kind == QBOT_LIMIT_GROUP_MINUTES || kind == QBOT_LIMIT_GROUP_WALL)
            qbot_check_budget(&l);
        else
            qbot_check_cap(&l);
        if (walk->by_minutes.c == NULL && l.amount > 0 &&
            qbot_limit_counts_minutes(walk->c->snapshot, &l.limit))
            walk->by_minutes = l;
    }
}

/* Returns how many limits were in doubt. */
static guint
walk_limits(const QbotCase *c)
{
    gboolean own_first = c->qos != NULL && c->qos->overrides_partition;
    Walk walk;

    walk.c = c;
    walk.in_doubt = 0;
    walk.by_minutes.c = NULL;
    walk.allocated = FALSE;
    walk.allocated_per_node = FALSE;
    walk.qos[0] = own_first ? c->qos : c->partition->qos;
    walk.qos[1] = c->qos == c->partition->qos ? NULL : own_first ? c->partition->qos : c->qos;
    for (guint i = 0; i < 2; i++) {
        if (walk.qos[i] != NULL)
            check_holder(&walk, walk.qos[i], NULL);
    }
    for (const QbotAssociation *level = c->job->association; level != NULL; level = level->parent)
        check_holder(&walk, NULL, level);
    if (walk.by_minutes.c != NULL)
        qbot_check_timeless(&walk.by_minutes);
    return walk.in_doubt;
}

/* For a job of one node: each limit may leave it some kind of node, and yet all together leave it none. */
static void
check_each_kind(const QbotCase *c)
{
    QbotFindings findings, refusals;
    QbotCase attempt = *c;

    refusals.count = 0;
    attempt.findings = &findings;
    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups) {
        attempt.view = (QbotView){.within = c->view.within, .like = group->sample};
        findings.count = 0;
        if (!qbot_case_place(&attempt, &attempt.view).fits)
            continue;
        walk_limits(&attempt);
        if (qbot_case_verdict(&attempt) != QBOT_VERDICT_NEVER)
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
qbot_check_limits(QbotCase *c)
{
    const QbotShape *shape = &c->shape;
    gboolean one_node = shape->max_nodes == 1 ||
                        (shape->tasks == 1 && shape->wanted_nodes == 1 && shape->extras->gres_count == 0);

    if (!c->snapshot->settings.enforces_limits || walk_limits(c) < 2)
        return;
    if (one_node && shape->whole_nodes && c->original == NULL && c->partition->nodes->unseen == 0 &&
        qbot_case_verdict(c) != QBOT_VERDICT_NEVER)
        check_each_kind(c);
}

static gboolean
any_passes(const QbotSnapshot *snapshot, const QbotLimits *limits, QbotLimitTest *test)
{
    for (guint i = 0; i < limits->count; i++) {
        if (test(snapshot, &limits->items[i]))
            return TRUE;
    }
    return FALSE;
}

gboolean
qbot_job_has_limit(const QbotSnapshot *snapshot, const QbotJob *job, QbotLimitTest *test)
{
    gboolean found = FALSE;

    QBOT_EACH (const QbotQos, qos, job->qos)
        found |= any_passes(snapshot, &qos->limits, test);
    QBOT_EACH (const QbotPartition, partition, job->partitions)
        found |= partition->qos != NULL && any_passes(snapshot, &partition->qos->limits, test);
    for (const QbotAssociation *level = job->association; level != NULL; level = level->parent)
        found |= any_passes(snapshot, &level->limits, test);
    return found;
}
